#include "launch/host/tasks.h"

#include <dirent.h>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace waveprof::launch {
namespace {

std::vector<uint64_t> numbers_in(Task task, std::string_view name) {
  const std::string content = task_file(task, name);
  std::vector<uint64_t> numbers;
  for (const std::string_view word : split(content, " \n")) {
    numbers.push_back(parse_unsigned(word).value_or(0));
  }
  return numbers;
}

}  // namespace

std::string read_status_file(const std::string& path) {
  try {
    return read_file(path);
  } catch (const Error&) {
    return "";
  }
}

std::string task_file(Task task, std::string_view name) {
  return read_status_file(fmt::format("/proc/{}/task/{}/{}", task.pid, task.tid, name));
}

std::vector<Task> tasks_of(uint32_t pid) {
  std::vector<Task> tasks;
  DIR* folder = opendir(fmt::format("/proc/{}/task", pid).c_str());
  if (folder == nullptr) return tasks;
  while (const dirent* entry = readdir(folder)) {
    if (const auto tid = parse_unsigned(entry->d_name)) {
      tasks.push_back({pid, static_cast<uint32_t>(*tid)});
    }
  }
  closedir(folder);
  return tasks;
}

std::vector<uint32_t> children_of(Task task) {
  const std::vector<uint64_t> children = numbers_in(task, "children");
  return {children.begin(), children.end()};
}

std::optional<SchedulerTimes> scheduler_times(Task task) {
  const std::vector<uint64_t> numbers = numbers_in(task, "schedstat");
  if (numbers.size() < 3) return std::nullopt;
  return SchedulerTimes{numbers[0], numbers[1], numbers[2]};
}

bool is_blocked(Task task) {
  const std::string status = task_file(task, "stat");
  const size_t state = status.rfind(") ");
  return state != std::string::npos && status.substr(state + 2, 1).find_first_of("SDTt") == 0;
}

std::optional<BlockedAt> blocked_at(Task task) {
  // The call's number, perhaps its arguments, then the two registers; or "running".
  const std::vector<uint64_t> numbers = numbers_in(task, "syscall");
  if (numbers.size() < 3 || numbers.back() == 0) return std::nullopt;
  return BlockedAt{numbers.back(), numbers[numbers.size() - 2]};
}

}  // namespace waveprof::launch
