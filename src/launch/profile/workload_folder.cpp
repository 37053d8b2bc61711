#include "launch/profile/workload_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>

#include "base/error.h"
#include "base/files.h"
#include "base/pattern.h"
#include "base/replacement.h"
#include "base/text.h"

namespace waveprof::launch {
namespace {

// Those of older generations too, which analysis would otherwise mix with the new ones. A folder
// that holds none of the files is no workload, and its `out` is somebody else's.
std::vector<std::string> workload_files(const std::string& folder) {
  const Pattern workload_file(
      "^(sysinfo\\.csv|roofline\\.csv|timestamps\\.csv|profiling_config\\.yaml|unfinished\\.txt|"
      "(results_|kernel_symbols_)?pmc_.*\\.csv(\\.gz)?|SQC?_.*\\.csv|([0-9]+_)?ps_file_.*|"
      "empirRoof_.*|perfmon|captures|out)$");
  if (!exists(join_path(folder, "sysinfo.csv")) && !exists(join_path(folder, "unfinished.txt")))
    return {};
  std::vector<std::string> paths = list_folder(folder);
  std::erase_if(paths,
                [&](const std::string& path) { return !workload_file.found_in(file_name(path)); });
  return paths;
}

void remove_workload_files(const std::string& folder) {
  for (const std::string& path : workload_files(folder)) remove_tree(path);
}

void move_into(const std::string& folder, const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    make_folders(folder);
    if (rename(path.c_str(), join_path(folder, file_name(path)).c_str()) != 0)
      fail_errno("move", path);
  }
}

}  // namespace

WorkloadFolder::WorkloadFolder(std::string path, const std::string& identity, bool overwrite)
    : path_(std::move(path)),
      identity_(fmt::format("{:016x}", std::hash<std::string>()(identity))) {
  make_folders(path_);
  lock_ = open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (lock_ < 0) fail_errno("open", path_);
  try {
    if (flock(lock_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      fail("another profile is writing to {}; give each its own folder, as with %rank%", path_);
    }
    prepare(overwrite);
  } catch (const Error&) {
    close(lock_);
    throw;
  }
}

WorkloadFolder::~WorkloadFolder() {
  try {
    bring_back_replaced();
  } catch (const Error& error) {
    warn("{}; the earlier workload is in {}", error.what(), replaced_path());
  }
  close(lock_);
}

void WorkloadFolder::prepare(bool overwrite) {
  bring_back_replaced();  // if a run was killed
  if (overwrite) {
    // It has its name only when it is whole.
    const std::string filling = replaced_path() + "-in-part";
    move_into(filling, workload_files(path_));
    rename(filling.c_str(), replaced_path().c_str());
  } else if (exists(progress_path())) {
    const std::string progress = read_file(progress_path());
    const std::vector<std::string_view> lines = split(progress, "\r\n");
    if (lines.size() < 2) {
      remove_workload_files(path_);  // no pass had finished, so nothing is lost
    } else if (lines[0] != identity_) {
      fail(
          "{} holds an unfinished profile of another command, build or selection; repeat that "
          "one to resume it, or start again with --overwrite",
          path_);
    } else {
      for (size_t line = 1; line < lines.size(); ++line) finished_.emplace(lines[line]);
    }
  } else if (!list_folder(path_).empty()) {
    fail("{} is not empty; choose another name or folder, or add --overwrite", path_);
  }
  // An unfinished profile is resumed, also in a copy of its folder.
  if (!finished_.empty()) {
    for (const std::string& file : list_files_under(path_)) allow_replacing(file);
  }
  write_progress();
}

std::string WorkloadFolder::replaced_path() const {
  return join_path(path_, ".replaced");
}

void WorkloadFolder::bring_back_replaced() const {
  if (!exists(replaced_path())) return;
  remove_workload_files(path_);
  move_into(path_, list_folder(replaced_path()));
  remove_tree(replaced_path());
}

std::string WorkloadFolder::progress_path() const {
  return join_path(path_, "unfinished.txt");
}

void WorkloadFolder::write_progress() const {
  std::string text = identity_ + "\n";
  for (const std::string& pass : finished_) text += pass + "\n";
  write_file(progress_path(), text);
}

void WorkloadFolder::finish_pass(const std::string& pass) {
  remove_tree(replaced_path());
  finished_.insert(pass);
  write_progress();
}

void WorkloadFolder::finish() {
  remove_tree(replaced_path());
  for (const char* name : {"captures", "out"}) rmdir(join_path(path_, name).c_str());  // if empty
  remove_tree(progress_path());
}

}  // namespace waveprof::launch
