#include "launch/capture_folder.h"

#include <sys/random.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <list>
#include <map>

#include "base/error.h"
#include "base/files.h"
#include "base/job.h"
#include "base/text.h"
#include "base/units.h"
#include "base/variables.h"
#include "capture/capture.h"
#include "capture/clock.h"
#include "capture/part_name.h"
#include "capture/raw/part.h"
#include "formats/capture/symbolizer.h"
#include "launch/target.h"
#include "trace/link/linker.h"

namespace waveprof::launch {
namespace {

using capture::kLaunchSuffix;
using capture::stem_of;

// The launch files in `files` that cannot be from this launcher's fellow ranks. Rank 0 answers for
// the ranks that the job no longer has.
std::vector<std::string> earlier_claims(const std::vector<std::string>& files, JobPlace place) {
  std::vector<std::string> claims;
  for (const std::string& file : files) {
    if (!file.ends_with(kLaunchSuffix)) continue;
    const int64_t rank = capture::rank_of_launch(file);
    const bool is_surplus = place.rank == 0 && place.size > 1 && rank >= place.size;
    if (place.rank < 0 || rank < 0 || rank == place.rank || is_surplus) claims.push_back(file);
  }
  return claims;
}

// Takes only what that launch wrote, so other files in the folder are safe.
void remove_launch(const std::string& claim, const std::vector<std::string>& files) {
  capture::LaunchFile launch;
  try {
    launch = capture::LaunchFile::read(claim);
  } catch (const Error&) {
    if (!exists(claim)) return;  // a fellow rank was quicker
    throw;
  }
  for (const std::string& file : files) {
    if (launch.owns(file)) remove_tree(file);
  }
  remove_tree(claim);
}

std::string node_local_folder() {
  for (const std::string& folder :
       {environment(variable::kTmpdir), std::string("/tmp"), std::string("/dev/shm")}) {
    if (access(folder.c_str(), W_OK) == 0 && !is_network_folder(folder)) return folder;
  }
  fail(
      "the capture's folder is on a network file system, and no local one is writable; "
      "name one with --staging");
}

bool is_closed(const std::string& head_path) {
  constexpr uint32_t kEnded = capture::PartHeader::kClosed | capture::PartHeader::kSeenToEnd;
  return (capture::read_part_header(stem_of(head_path)).flags & kEnded) != 0;
}

bool may_still_write(const std::string& head_path) {
  if (is_closed(head_path)) return false;
  const std::string stem = stem_of(head_path);
  const auto name = capture::parse_part_name(stem);
  if (name && name->pid == 0) return false;  // the launcher's own
  const bool is_here = name && name->host == host_name();
  return (!is_here || is_running(name->pid)) && !capture::has_successor(stem);
}

// The part that is worth reading while it is finished, or "". It must be closed, since how another
// ended depends on the parts after it, and small enough to be finished in memory.
std::string largest_closed_part(const std::vector<std::string>& parts) {
  constexpr uint64_t kLargestLogBytes = 256 << 20;
  std::string largest;
  uint64_t largest_bytes = 0;
  for (const std::string& part : parts) {
    const std::string log = stem_of(part) + capture::kLogSuffix;
    const uint64_t bytes = exists(log) ? file_size(log) : 0;
    if (bytes <= largest_bytes || bytes > kLargestLogBytes || !is_closed(part)) continue;
    largest = part;
    largest_bytes = bytes;
  }
  return largest;
}

void finish_while_reading(const std::string& part, const std::string& folder,
                          capture::Symbolizer& symbolizer, const CaptureReader& reader) {
  try {
    capture::Capture capture(folder, formats::make_capture_symbolizer());
    capture::BackgroundFinish background(part, folder, symbolizer, trace::read_linked);
    capture.follow(background);
    reader(capture);
  } catch (const Error&) {
    return;  // whoever reads the capture next says why
  }
}

// Making the folder keeps runs that start together, as in a pipeline, from choosing the same one.
// It goes again at exit if nothing was recorded in it.
bool reserve_folder(const std::string& path) {
  struct Reservation {
    std::string path;
    ~Reservation() { rmdir(path.c_str()); }
  };
  static std::list<Reservation> reservations;
  if (mkdir(path.c_str(), 0777) != 0) return errno != EEXIST;
  reservations.emplace_back().path = path;
  return true;
}

}  // namespace

std::string default_folder(const std::string& program, bool reuse) {
  std::string name = "waveprof-" + file_name(program);
  if (job_place().rank >= 0) {
    const std::string job = environment(variable::kSlurmJobId);
    return job.empty() ? name : fmt::format("{}-{}.{}", name, job, environment("SLURM_STEP_ID"));
  }
  std::string free_name = name;
  for (int run = 2; !reuse && !reserve_folder(free_name); ++run)
    free_name = fmt::format("{}-{}", name, run);
  return free_name;
}

bool is_network_folder(const std::string& folder) {
  constexpr uint32_t kTypes[] = {
      0x00006969,  // NFS
      0x0bd00bd0,  // Lustre
      0x47504653,  // GPFS
      0x19830326,  // BeeGFS
      0x00c36400,  // Ceph
      0x18031977,  // WekaFS
      0xaad7aaea,  // PanFS
      0xff534d42,  // CIFS
      0xfe534d42,  // SMB 2
      0x5346414f,  // AFS
      0x01021997,  // 9p
      0x65735546,  // FUSE, which object stores and DAOS use
  };
  struct statfs system{};
  if (statfs(folder.c_str(), &system) != 0) return false;
  return std::count(std::begin(kTypes), std::end(kTypes), static_cast<uint32_t>(system.f_type)) > 0;
}

CaptureFolder::CaptureFolder(const Plan& plan) {
  try {
    make_folders(plan.folder);
    if (access(plan.folder.c_str(), W_OK) != 0) fail_errno("write in", plan.folder);
  } catch (const Error& error) {
    fail("{}; choose another folder for the output", error.what());
  }
  folder_ = absolute_path(plan.folder);
  getentropy(&launch_id_, 6);
  launch_file_.launch = fmt::format("{:012x}", launch_id_);
  launch_file_.host = host_name();
  launch_file_.realtime_offset = capture::read_clock(CLOCK_REALTIME) - capture::nanoseconds();
  if (!plan.staging.empty() || is_network_folder(folder_)) {
    const std::string base = plan.staging.empty() ? node_local_folder() : plan.staging;
    launch_file_.staging = join_path(absolute_path(base), "waveprof-" + launch_file_.launch);
  }
  try {
    make_folders(working_folder());
    claim(plan);
  } catch (const Error&) {
    rmdir(launch_file_.staging.c_str());
    throw;
  }
}

void CaptureFolder::claim(const Plan& plan) {
  const JobPlace place = job_place();
  std::string name = place.rank >= 0 ? fmt::format("rank{}", place.rank) : "main";
  if (plan.append) name += "-" + launch_file_.launch;
  launch_file_.path = join_path(folder_, name + kLaunchSuffix);
  bool is_taken = false;
  if (!plan.append) {
    const std::vector<std::string> files = list_folder(folder_);
    for (const std::string& claim : earlier_claims(files, place)) {
      if (plan.overwrite) remove_launch(claim, files);
      is_taken = !plan.overwrite;
    }
  }
  if (is_taken || !launch_file_.create()) {
    fail(
        "{} already holds a capture; choose another folder, or pass --overwrite to replace it "
        "or --append to add to it",
        plan.folder);
  }
}

const std::string& CaptureFolder::working_folder() const {
  return launch_file_.staging.empty() ? folder_ : launch_file_.staging;
}

std::string CaptureFolder::part_stem(std::string_view process, uint32_t number) const {
  const int rank = job_place().rank;
  const std::string place = rank >= 0 ? fmt::format("{}-rank{}", host_name(), rank) : host_name();
  return fmt::format("{}/{}-{}-{}-{}", working_folder(), place, process, launch_file_.launch,
                     number);
}

std::vector<std::string> CaptureFolder::raw_parts() const {
  std::multimap<model::Time, std::string> by_age;
  for (const std::string& file : list_folder(working_folder())) {
    if (!file.ends_with(capture::kHeadSuffix) || !launch_file_.owns(file)) continue;
    try {
      by_age.emplace(capture::read_part_header(stem_of(file)).opened.nanoseconds, file);
    } catch (const Error&) {
      // Its process died while making it, before it could hold a record.
      const auto name = capture::parse_part_name(stem_of(file));
      if (name && !is_running(name->pid)) remove_tree(file);
    }
  }
  std::vector<std::string> parts;
  parts.reserve(by_age.size());
  for (const auto& [opened, file] : by_age) parts.push_back(file);
  return parts;
}

void CaptureFolder::finish(const CaptureReader& reader) const {
  const std::shared_ptr<capture::Symbolizer> symbolizer = formats::make_capture_symbolizer();
  size_t running = 0;
  size_t failed = 0;
  const auto finish_part = [&](const std::string& part) {
    try {
      if (may_still_write(part)) {
        ++running;
      } else {
        capture::finish_part(part, folder_, *symbolizer, trace::read_linked);
      }
    } catch (const Error& error) {
      if (failed++ == 0) warn("{}; the capture stays raw, and can be read as it is", error.what());
    }
  };
  const std::vector<std::string> parts = raw_parts();
  const std::string largest = reader ? largest_closed_part(parts) : "";
  for (const std::string& part : parts) {
    if (part != largest) finish_part(part);
  }
  if (!largest.empty()) {
    finish_while_reading(largest, folder_, *symbolizer, reader);
    if (exists(largest)) finish_part(largest);
  }
  if (running > 0) {
    warn("the program left {} running, whose records stay raw in {}",
         format_counted(running, "process"), working_folder());
  }
  if (!launch_file_.staging.empty() && running + failed == 0) move_from_staging();
}

void CaptureFolder::move_from_staging() const {
  try {
    for (const std::string& file : list_folder(launch_file_.staging)) {
      move_file(file, join_path(folder_, file_name(file)));
    }
    rmdir(launch_file_.staging.c_str());
    launch_file_.mark_moved();
  } catch (const Error& error) {
    warn("{}; the rest of the capture stays in {}", error.what(), launch_file_.staging);
  }
}

void CaptureFolder::discard() const {
  if (!launch_file_.staging.empty()) remove_tree(launch_file_.staging);
  remove_launch(launch_file_.path, list_folder(folder_));
  rmdir(folder_.c_str());
}

}  // namespace waveprof::launch
