#include "launch/capture_folder.h"

#include <sys/random.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/files.h"
#include "base/job.h"
#include "base/text.h"
#include "capture/capture.h"
#include "capture/clock.h"
#include "capture/part_name.h"
#include "capture/raw/part.h"
#include "formats/capture/symbolizer.h"
#include "launch/target.h"

namespace waveprof::launch {
namespace {

using capture::kLaunchSuffix;
using capture::stem_of;

bool belongs_to(const std::string& path, const std::string& launch) {
  return !launch.empty() && file_name(path).find("-" + launch + "-") != std::string::npos;
}

// From "rank3.launch" or "rank3-ID.launch"; -1 for a launcher outside a job.
int64_t rank_of_claim(const std::string& path) {
  const std::string name = file_name(path);
  if (!name.starts_with("rank")) return -1;
  return parse_integer(name.substr(4, name.find_first_of("-.") - 4)).value_or(-1);
}

// The launch files in `files` that cannot be from this launcher's fellow ranks. Rank 0 answers for
// the ranks that the job no longer has.
std::vector<std::string> earlier_claims(const std::vector<std::string>& files, JobPlace place) {
  std::vector<std::string> claims;
  for (const std::string& file : files) {
    if (!file.ends_with(kLaunchSuffix)) continue;
    const int64_t rank = rank_of_claim(file);
    const bool is_surplus = place.rank == 0 && place.size > 1 && rank >= place.size;
    if (place.rank < 0 || rank < 0 || rank == place.rank || is_surplus) claims.push_back(file);
  }
  return claims;
}

// Takes only what that launch wrote, so other files in the folder are safe.
void remove_launch(const std::string& claim, const std::vector<std::string>& files) {
  std::string launch;
  try {
    launch = capture::LaunchFile::read(claim).launch;
  } catch (const Error&) {
    if (!exists(claim)) return;  // a fellow rank was quicker
    throw;
  }
  for (const std::string& file : files) {
    if (belongs_to(file, launch)) remove_tree(file);
  }
  remove_tree(claim);
}

std::string node_local_folder() {
  for (const std::string& folder :
       {environment("TMPDIR"), std::string("/tmp"), std::string("/dev/shm")}) {
    if (access(folder.c_str(), W_OK) == 0 && !is_network_folder(folder)) return folder;
  }
  fail(
      "the capture's folder is on a network file system, and no local one is writable; "
      "name one with --staging");
}

bool may_still_write(const std::string& head_path) {
  const std::string stem = stem_of(head_path);
  const capture::PartHeader header = capture::read_part_header(stem);
  if ((header.flags & capture::PartHeader::kClosed) != 0) return false;
  const auto name = capture::parse_part_name(stem);
  const bool is_here = name && name->host == host_name();
  return (!is_here || is_running(header.pid)) && !capture::has_successor(stem);
}

}  // namespace

std::string default_folder(const std::string& program) {
  std::string name = "waveprof-" + file_name(program);
  if (job_place().rank >= 0) {
    const std::string job = environment("SLURM_JOB_ID");
    return job.empty() ? name : fmt::format("{}-{}.{}", name, job, environment("SLURM_STEP_ID"));
  }
  std::string free_name = name;
  for (int run = 2; exists(free_name); ++run) free_name = fmt::format("{}-{}", name, run);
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
  make_folders(plan.folder);
  folder_ = absolute_path(plan.folder);
  getentropy(&launch_id_, 6);
  launch_file_.launch = fmt::format("{:012x}", launch_id_);
  launch_file_.host = host_name();
  launch_file_.realtime_offset = capture::read_clock(CLOCK_REALTIME) - capture::nanoseconds();
  if (!plan.staging.empty() || is_network_folder(folder_)) {
    const std::string base = plan.staging.empty() ? node_local_folder() : plan.staging;
    launch_file_.staging = join_path(absolute_path(base), "waveprof-" + launch_file_.launch);
  }
  claim(plan);
  make_folders(working_folder());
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

std::vector<std::string> CaptureFolder::raw_parts() const {
  std::multimap<model::Time, std::string> by_age;
  for (const std::string& file : list_folder(working_folder())) {
    if (!file.ends_with(capture::kHeadSuffix) || !belongs_to(file, launch_file_.launch)) continue;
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

void CaptureFolder::finish() const {
  const std::shared_ptr<capture::Symbolizer> symbolizer = formats::make_capture_symbolizer();
  size_t running = 0;
  size_t failed = 0;
  for (const std::string& part : raw_parts()) {
    try {
      if (may_still_write(part)) {
        ++running;
      } else {
        capture::finish_part(part, folder_, *symbolizer);
      }
    } catch (const Error& error) {
      if (failed++ == 0) warn("{}; the capture stays raw, and can be read as it is", error.what());
    }
  }
  if (running > 0) {
    warn("{} of the program's processes still run; their parts stay raw in {}", running,
         working_folder());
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
