#include "launch/host/task_tree.h"

#include <algorithm>
#include <utility>

#include "base/files.h"

namespace waveprof::launch {
namespace {

bool needs_an_agent(const std::string& path) {
  constexpr std::string_view kLibraries[] = {"libcuda.so", "libhsa-runtime", "libnvToolsExt",
                                             "libroctx", "librocprofiler-sdk-roctx"};
  const std::string name = file_name(path);
  return std::ranges::any_of(kLibraries, [&](auto library) { return name.starts_with(library); });
}

}  // namespace

FollowedThread* TaskTree::find_thread(uint32_t tid) {
  const auto found = threads_.find(tid);
  return found == threads_.end() ? nullptr : &found->second;
}

FollowedProcess& TaskTree::add_process(uint32_t pid, uint32_t parent_pid, model::Time time) {
  // If the records of its end were lost, an earlier process with this id is still here.
  if (processes_.contains(pid)) {
    std::erase_if(threads_, [pid](const auto& entry) { return entry.second.task.pid == pid; });
  }
  run_.history.push_back({pid, parent_pid, time});
  return processes_[pid] = {&run_.history.back()};
}

FollowedThread& TaskTree::add_thread(Task task, const std::string& name) {
  FollowedProcess& process = processes_.at(task.pid);
  if (!threads_.contains(task.tid)) ++process.thread_count;
  return threads_[task.tid] = {.task = task,
                               .process = &process,
                               .account = ledger_.open_account(task, process.next_ordinal++, name),
                               .name = name};
}

FollowedThread& TaskTree::thread(Task task, model::Time time) {
  FollowedThread* known = find_thread(task.tid);
  if (known != nullptr && known->task.pid == task.pid) return *known;
  if (!processes_.contains(task.pid)) {
    FollowedProcess& process = add_process(task.pid, parent_of(task.pid), time);
    process.seen->found_command = command_of(task.pid);
    process.stacks->space.reload(task);
  }
  return add_thread(task, name_of(task));
}

void TaskTree::add_child(const FollowedThread& parent, Task child, model::Time time) {
  if (child.pid != parent.task.pid) {
    add_process(child.pid, parent.task.pid, time).stacks->space = parent.process->stacks->space;
  }
  add_thread(child, parent.name).stacks.needs_prompt_reading = parent.stacks.needs_prompt_reading;
}

void TaskTree::rename(FollowedThread& thread, const std::string& name) {
  thread.name = name;
  ledger_.rename(thread.account, name);
}

void TaskTree::start_program(FollowedThread& thread, model::Time time) {
  FollowedProcess& process = *thread.process;
  // A thread other than the main one that calls exec takes the main one's id, and never ends.
  if (std::exchange(process.thread_count, 1) > 1) {
    std::erase_if(threads_, [&](const auto& entry) {
      return entry.second.process == &process && &entry.second != &thread;
    });
  }
  process.next_ordinal = 1;
  process.stacks = std::make_unique<ProcessStacks>();
  process.seen->programs.push_back({time, thread.name});
  thread.account.ordinal = 0;
  thread.stacks = {};
  thread.last_frames.clear();
}

// The arguments are in place only a moment after exec, so they are read at a later mapping.
void TaskTree::add_mapping(FollowedProcess& process, const CodeMapping& mapping) {
  process.stacks->space.add(mapping);
  if (process.seen->programs.empty()) return;
  SeenProgram& program = process.seen->programs.back();
  program.needs_an_agent |= needs_an_agent(mapping.path);
  if (program.command.empty() &&
      (mapping.path == "[vdso]" || mapping.path.ends_with("/libc.so.6"))) {
    program.command = command_of(process.seen->pid);
  }
}

// A thread that ends within its first period has no sample, but its agent knows where it began.
void TaskTree::settle(FollowedThread& thread, model::Time time, int64_t unsampled_ns) {
  const uint64_t start_function = run_.reports.take_start_function(thread.task.tid);
  int64_t& balance = thread.process->unsampled_ns;
  balance += unsampled_ns + static_cast<int64_t>(std::exchange(thread.postponed_ns, 0));
  if (balance <= 0) return;
  const SampleLedger::Due due =
      ledger_.earn_running(thread.account, time, std::exchange(balance, 0));
  if (!due.any()) return;
  Frames frames = thread.last_frames;
  if (frames.empty()) {
    OutsideStacks& stacks = ledger_.stacks();
    frames.push_back(stacks.label("[too short to sample]"));
    if (const auto start = stacks.frame_at(start_function, *thread.process->stacks, thread.task)) {
      frames.push_back(*start);
    }
  }
  ledger_.write(thread.account, time, due, frames);
}

void TaskTree::remove(FollowedThread& thread, model::Time time) {
  const Task task = thread.task;
  FollowedProcess& process = *thread.process;
  threads_.erase(task.tid);
  if (--process.thread_count > 0) return;
  process.seen->end = time;
  processes_.erase(task.pid);
}

}  // namespace waveprof::launch
