#include "launch/stacks/live_stacks.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "base/job.h"
#include "base/text.h"
#include "binary/symbolizer.h"
#include "capture/raw/reader.h"
#include "launch/signal_relay.h"
#include "launch/stacks/job_looker.h"
#include "launch/target.h"

namespace waveprof::launch {
namespace {

constexpr uint64_t kPatienceNs = 250'000'000;
// A second look tells what stands from what was only passing by.
constexpr useconds_t kMicrosecondsBetweenLooks = 20'000;

// Empty if we may read its memory.
std::string why_refused(uint32_t pid) {
  const std::vector<Task> tasks = tasks_of(pid);
  if (!is_tracing_denied(tasks.empty() ? Task{pid, pid} : tasks.back())) return "";
  const std::string scope(trim(read_status_file("/proc/sys/kernel/yama/ptrace_scope")));
  const bool is_ours = kill(static_cast<pid_t>(pid), 0) == 0;
  if (is_ours && !scope.empty() && scope != "0") {
    return fmt::format("kernel.yama.ptrace_scope is {}; set it to 0, or use sudo", scope);
  }
  return is_ours ? "not permitted; it has more privileges than its owner, so use sudo, or "
                   "CAP_SYS_PTRACE in a container"
                 : "not permitted; it is another user's, so use sudo";
}

void check_target(uint32_t pid) {
  if (pid == 0 || !is_running(pid)) fail("there is no running process {}", pid);
  if (const uint32_t process = process_of(pid); process != pid && process != 0) {
    fail("{} is a thread of process {}; name that", pid, process);
  }
  if (const std::string reason = why_refused(pid); !reason.empty()) {
    fail("cannot look at process {}: {}", pid, reason);
  }
}

// Only the variables that give a rank are looked at.
JobPlace place_of(uint32_t pid) {
  const std::string variables = task_file({pid, pid}, "environ");
  const std::vector<std::string_view> entries = split(variables, {"\0", 1});
  return job_place([&](const char* name) {
    const std::string beginning = fmt::format("{}=", name);
    const auto found = std::ranges::find_if(
        entries, [&](std::string_view entry) { return entry.starts_with(beginning); });
    return found == entries.end() ? nullptr : found->data() + beginning.size();
  });
}

// Under `srun torchrun`, torchrun has Slurm's rank, but only its workers are the job's ranks.
void add_processes(const JobLook& look, model::Catalog& catalog) {
  std::map<uint32_t, JobPlace> places;
  int innermost = INT32_MAX;
  for (const ThreadLook& thread : look) {
    if (places.contains(thread.task.pid)) continue;
    const JobPlace place = places[thread.task.pid] = place_of(thread.task.pid);
    if (place.rank >= 0) innermost = std::min(innermost, place.source);
  }
  for (const auto& [pid, place] : places) {
    model::Process process = capture::process_key(catalog, 0, host_name(), pid, 0);
    process.parent_pid = parent_of(pid);
    process.command = catalog.intern(command_of(pid));
    if (place.rank >= 0 && place.source == innermost) {
      process.rank = place.rank;
      process.flags = model::Process::kRanked;
    }
    catalog.add(process);
    if (const std::string reason = why_refused(pid); !reason.empty()) {
      catalog.add_note(fmt::format("process {} has no stacks: {}", pid, reason));
    }
  }
}

// A process in a container has its own files, which we can reach for as long as it runs.
class SymbolizerInRoots final : public capture::Symbolizer {
 public:
  explicit SymbolizerInRoots(const JobLook& look) {
    for (const ThreadLook& thread : look) {
      for (const CodeMapping& code : mappings_once(thread.task)) {
        if (!code.path.starts_with('/') || paths_.contains(code.path)) continue;
        paths_[code.path] = readable_path(code, thread.task);
      }
    }
  }

  void resolve(std::string_view module_path, std::string_view build_id, uint64_t address,
               model::Catalog& catalog, std::vector<model::FrameId>& frames) override {
    const auto found = paths_.find(module_path);
    if (found == paths_.end() || found->second == module_path) {
      return files_->resolve(module_path, build_id, address, catalog, frames);
    }
    const size_t first = frames.size();
    files_->resolve(found->second, build_id, address, catalog, frames);
    for (model::FrameId& id : std::span(frames).subspan(first)) {
      model::Frame frame = catalog[id];
      frame.module = catalog.intern(module_path);
      id = catalog.add(frame);
    }
  }

 private:
  std::vector<CodeMapping> mappings_once(Task task) {
    return std::exchange(last_pid_, task.pid) == task.pid ? std::vector<CodeMapping>{}
                                                          : code_mappings(task);
  }

  static std::string readable_path(const CodeMapping& code, Task task) {
    const auto is_it = [&](const std::string& path) {
      struct stat status{};
      return stat(path.c_str(), &status) == 0 && status.st_ino == code.inode;
    };
    const std::string process = fmt::format("/proc/{}", task.tid);
    for (const std::string& path :
         {code.path, process + "/root" + code.path, process + "/exe",
          fmt::format("{}/map_files/{:x}-{:x}", process, code.start, code.end)}) {
      if (is_it(path)) return path;
    }
    return process + "/root" + code.path;
  }

  std::unique_ptr<capture::Symbolizer> files_ = binary::make_symbolizer();
  std::map<std::string, std::string, std::less<>> paths_;
  uint32_t last_pid_ = 0;
};

JobLook look_twice(JobLooker& looker) {
  // Where threads must be stopped, Ctrl-C waits until they are let go.
  const SignalsBlocked blocked;
  const JobLook first = looker.look();
  if (!looker.serve_stops()) usleep(kMicrosecondsBetweenLooks);
  JobLook second = looker.look();
  looker.finish();
  return second.empty() ? first : second;
}

}  // namespace

// The stacks go through a raw part, so that they are named just as a recording's are.
void read_live_stacks(std::span<const uint32_t> pids, bool with_interpreter,
                      model::Catalog& catalog, model::Sink& sink) {
  for (const uint32_t pid : pids) check_target(pid);
  const TemporaryFolder folder;
  const std::string stem = join_path(folder.path(), "stacks");
  capture::SampleWriter writer({stem});
  JobLooker::Options options{.patience_ns = kPatienceNs, .may_stop = [](uint32_t) { return true; }};
  if (with_interpreter) options.stacks.python = StackSampling::Python::kWithInterpreter;
  JobLooker looker(options, writer);
  for (const uint32_t pid : pids) looker.follow(pid);

  const JobLook look = look_twice(looker);
  if (look.empty()) fail("process {} ended before it could be looked at", pids[0]);
  add_processes(look, catalog);
  SymbolizerInRoots symbolizer(look);
  for (const ThreadLook& thread : look) {
    write_look(writer, thread, model::Standstill::Cause::kAskedFor);
  }
  if (writer.close() > 0) fail("cannot write in {}; set TMPDIR to another folder", folder.path());
  capture::read_raw_part(stem, symbolizer, catalog, sink);
  if (looker.met_unknown_python()) {
    catalog.add_note("stacks have no Python frames, which need CPython 3.10 to 3.15");
  }
  for (const uint32_t pid : pids) {
    if (!is_running(pid)) catalog.add_note(fmt::format("process {} has ended meanwhile", pid));
  }
}

}  // namespace waveprof::launch
