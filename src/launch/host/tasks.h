// What /proc says about a thread. Any thread may end at any time, and then there is nothing to say.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace waveprof::launch {

struct Task {
  uint32_t pid = 0;
  uint32_t tid = 0;
};

struct SchedulerTimes {
  uint64_t running_ns = 0;
  uint64_t waiting_ns = 0;  // for a CPU
  uint64_t turns = 0;

  bool operator==(const SchedulerTimes&) const = default;
};

struct BlockedAt {
  uint64_t pc = 0;
  uint64_t stack_pointer = 0;
  int64_t number = -1;  // of its system call, if it is in one
  std::array<uint64_t, 6> arguments{};

  bool operator==(const BlockedAt&) const = default;
};

// A stretch of executable memory.
struct CodeMapping {
  uint64_t start = 0;
  uint64_t end = 0;
  uint64_t offset = 0;
  uint64_t inode = 0;  // 0 if it has no file
  std::string path;    // as the process knows it
  bool is_deleted = false;
};

// A file of /proc or /sys, or "" if it cannot be read, as when its process has just ended.
std::string read_status_file(const std::string& path);
std::string task_file(Task task, std::string_view name);

std::vector<Task> tasks_of(uint32_t pid);  // oldest first
std::vector<uint32_t> children_of(Task task);
// Parents come first. This process, and the one in front of it, are left out.
std::vector<uint32_t> descendants_of(uint32_t pid);
uint32_t process_of(uint32_t tid);
uint32_t parent_of(uint32_t pid);
uint64_t start_time_of(uint32_t pid);  // nanoseconds since boot, to a tick; or 0
// The owner of the files that it makes.
std::optional<uint32_t> file_uid_of(Task task);
std::string command_of(uint32_t pid);  // with blanks between the words
std::string name_of(Task task);
// Takes " (deleted)" off a path as the kernel gives it.
CodeMapping with_plain_path(CodeMapping mapping);
std::vector<CodeMapping> code_mappings(Task task);
bool maps_undeleted_file(Task task, const CodeMapping& mapping);
std::optional<SchedulerTimes> scheduler_times(Task task);
// As ps shows it, or 0.
char state_letter(Task task);
// The same, but 0 also while the thread is ending.
char state_unless_exiting(Task task);
bool is_blocked(Task task);
// By a signal, or by a debugger.
bool is_stopped(uint32_t pid);
// Nothing while it runs or waits for a CPU, and without the right to trace it.
std::optional<BlockedAt> blocked_at(Task task);
// Whether blocked_at() is refused, for another reason than that the process is ending.
bool is_tracing_denied(Task task);

}  // namespace waveprof::launch
