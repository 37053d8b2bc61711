#include "launch/capture_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <map>
#include <set>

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
#include "launch/host/tasks.h"
#include "launch/target.h"
#include "trace/link/linker.h"

namespace waveprof::launch {
namespace {

using capture::kLaunchSuffix;
using capture::stem_of;

constexpr char kIgnoreAll[] = "# Made by waveprof.\n*\n";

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

// Its launcher holds a lock. If that was killed, its processes may have gone on.
bool is_still_recorded(const std::string& claim, const std::vector<std::string>& files) {
  const int file = open(claim.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  const bool is_locked = flock(file, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  close(file);
  if (is_locked) return true;
  try {
    const capture::LaunchFile launch = capture::LaunchFile::read(claim);
    if (launch.host != host_name()) return false;
    const auto is_written = [&launch](const std::string& part) {
      const auto name = capture::parse_part_name(stem_of(part));
      if (!part.ends_with(capture::kHeadSuffix) || !launch.owns(part) || !name) return false;
      // The id alone may be another process's by now.
      return task_file({name->pid, name->pid}, "maps").find(file_name(part)) != std::string::npos;
    };
    return std::ranges::any_of(is_folder(launch.staging) ? list_folder(launch.staging) : files,
                               is_written);
  } catch (const Error&) {
    return false;  // a fellow rank has removed it
  }
}

void hide_from_git(const std::string& folder) {
  const int file =
      open(join_path(folder, kGitIgnore).c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (file < 0) return;
  dprintf(file, "%s", kIgnoreAll);
  close(file);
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
std::set<std::string>& reserved_folders() {
  static struct Reservations {
    std::set<std::string> paths;
    ~Reservations() {
      for (const std::string& path : paths) rmdir(path.c_str());
    }
  } reservations;
  return reservations.paths;
}

bool reserve_folder(const std::string& path) {
  if (mkdir(path.c_str(), 0777) != 0) return errno != EEXIST;
  reserved_folders().insert(path);
  return true;
}

}  // namespace

std::string default_folder(const std::string& program, bool reuse) {
  std::string name = "waveprof-" + file_name(program);
  if (job_place().rank >= 0) {
    const std::string job = environment(variable::kSlurmJobId);
    const std::string pals_job = environment("PALS_APID");
    if (!pals_job.empty()) return fmt::format("{}-{}", name, file_name(pals_job));
    return job.empty() ? name
                       : fmt::format("{}-{}.{}", name, job, environment(variable::kSlurmStepId));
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
    const bool is_new = !exists(plan.folder) || reserved_folders().contains(plan.folder);
    make_folders(plan.folder);
    if (is_new) hide_from_git(plan.folder);
    if (access(plan.folder.c_str(), W_OK) != 0) fail_errno("write in", plan.folder);
  } catch (const Error& error) {
    fail("{}; choose another folder for the output", error.what());
  }
  folder_ = absolute_path(plan.folder);
  getentropy(&launch_id_, 6);
  launch_file_.launch = fmt::format("{:012x}", launch_id_);
  launch_file_.host = host_name();
  launch_file_.realtime_offset = capture::read_realtime_offset();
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

CaptureFolder::~CaptureFolder() {
  close(lock_);
}

// The others are looked at after ours is made, so that of two launchers at least one sees the
// other.
void CaptureFolder::claim(const Plan& plan) {
  const JobPlace place = job_place();
  const bool is_taken = !earlier_claims(list_folder(folder_), place).empty();
  std::string name = place.rank >= 0 ? fmt::format("rank{}", place.rank) : "main";
  if (plan.append || (plan.overwrite && is_taken)) name += "-" + launch_file_.launch;
  launch_file_.path = join_path(folder_, name + kLaunchSuffix);
  if ((is_taken && !plan.append && !plan.overwrite) || !launch_file_.create()) {
    fail(
        "{} already holds a capture; choose another folder, or pass --overwrite to replace it "
        "or --append to add to it",
        plan.folder);
  }
  lock_ = open(launch_file_.path.c_str(), O_WRONLY | O_CLOEXEC);
  flock(lock_, LOCK_EX);
  if (!plan.overwrite) return;
  const std::vector<std::string> files = list_folder(folder_);
  replaced_ = earlier_claims(files, place);
  std::erase(replaced_, launch_file_.path);
  for (const std::string& claim : replaced_) {
    if (!is_still_recorded(claim, files)) continue;
    remove_tree(launch_file_.path);
    close(lock_);
    fail("{} holds a recording that is still going; choose another folder", plan.folder);
  }
}

void CaptureFolder::remove_replaced() const {
  try {
    for (const std::string& claim : replaced_) remove_launch(claim, list_folder(folder_));
  } catch (const Error& error) {
    warn("{}; the earlier capture is still there, beside the new one", error.what());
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

void CaptureFolder::wait_for_parts_to_close() const {
  constexpr uint64_t kPatienceNs = 5'000'000'000;
  const model::Time limit = capture::nanoseconds() + kPatienceNs;
  while (std::ranges::any_of(raw_parts(), may_still_write) && capture::nanoseconds() < limit) {
    usleep(5000);
  }
}

void CaptureFolder::finish(const CaptureReader& reader) const {
  if (!exists(launch_file_.path)) fail("the capture in {} was removed while it was made", folder_);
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
  list_parts();
}

void CaptureFolder::list_parts() const {
  std::vector<std::string> parts = capture::list_parts(folder_);
  std::erase_if(parts, [this](const std::string& part) { return !launch_file_.owns(part); });
  launch_file_.add_parts(parts);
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
  const std::string ignore = join_path(folder_, kGitIgnore);
  if (list_folder(folder_) == std::vector{ignore} && read_file(ignore) == kIgnoreAll) {
    remove_tree(ignore);
  }
  rmdir(folder_.c_str());
}

}  // namespace waveprof::launch
