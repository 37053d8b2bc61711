#include "launch/host/tasks.h"

#include <dirent.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/secrets.h"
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

// Counted from the state, which follows the name.
uint64_t stat_number(std::string_view status, size_t index) {
  const std::vector<std::string_view> fields = split(status.substr(status.rfind(')') + 1), " ");
  return fields.size() > index ? parse_unsigned(fields[index]).value_or(0) : 0;
}

uint64_t stat_number(Task task, size_t index) {
  return stat_number(task_file(task, "stat"), index);
}

char state_in(std::string_view status) {
  const size_t state = status.rfind(") ");
  return state == std::string_view::npos ? '\0' : status[state + 2];
}

bool has_state(Task task, std::string_view letters) {
  return letters.find(state_letter(task)) != std::string_view::npos;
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

std::vector<uint32_t> descendants_of(uint32_t pid) {
  std::vector<uint32_t> family{pid};
  for (size_t next = 0; next < family.size(); ++next) {
    for (const Task task : tasks_of(family[next])) {
      for (const pid_t child : children_of(task)) {
        if (child != getpid() && child != getppid()) family.push_back(child);
      }
    }
  }
  return {family.begin() + 1, family.end()};
}

uint32_t process_of(uint32_t tid) {
  constexpr std::string_view kKey = "Tgid:";
  const std::string status = task_file({tid, tid}, "status");
  for (const std::string_view line : split(status, "\n")) {
    if (line.starts_with(kKey)) return parse_unsigned(trim(line.substr(kKey.size()))).value_or(0);
  }
  return 0;
}

uint32_t parent_of(uint32_t pid) {
  return stat_number({pid, pid}, 1);
}

uint64_t start_time_of(uint32_t pid) {
  constexpr size_t kStartField = 19;
  return stat_number({pid, pid}, kStartField) * (1'000'000'000 / sysconf(_SC_CLK_TCK));
}

std::optional<uint32_t> file_uid_of(Task task) {
  const std::string status = task_file(task, "status");
  for (const std::string_view line : split(status, "\n")) {
    if (line.starts_with("Uid:")) return parse_unsigned(split(line, "\t").back());
  }
  return std::nullopt;
}

std::string command_of(uint32_t pid) {
  constexpr size_t kMaxBytes = 4096;
  std::string words = without_secrets(task_file({pid, pid}, "cmdline").substr(0, kMaxBytes));
  std::replace(words.begin(), words.end(), '\0', ' ');
  return std::string(trim(words));
}

std::string name_of(Task task) {
  return std::string(trim(task_file(task, "comm")));
}

CodeMapping with_plain_path(CodeMapping mapping) {
  constexpr std::string_view kDeleted = " (deleted)";
  mapping.is_deleted = mapping.path.ends_with(kDeleted);
  if (mapping.is_deleted) mapping.path.resize(mapping.path.size() - kDeleted.size());
  return mapping;
}

std::vector<CodeMapping> code_mappings(Task task) {
  const auto hex = [](std::string_view digits) {
    return parse_unsigned(fmt::format("0x{}", digits)).value_or(0);
  };
  const std::string maps = task_file(task, "maps");
  std::vector<CodeMapping> all;
  for (const std::string_view line : split(maps, "\n")) {
    const std::vector<std::string_view> words = split(line, " ");
    if (words.size() < 5 || words[1][2] != 'x') continue;
    const std::vector<std::string_view> range = split(words[0], "-");
    all.push_back(
        with_plain_path({hex(range[0]),
                         hex(range[1]),
                         hex(words[2]),
                         parse_unsigned(words[4]).value_or(0),
                         {words.size() > 5 ? words[5].begin() : line.end(), line.end()}}));
  }
  return all;
}

bool maps_undeleted_file(Task task, const CodeMapping& mapping) {
  return std::ranges::any_of(code_mappings(task), [&](const CodeMapping& now) {
    return now.path == mapping.path && now.inode == mapping.inode && !now.is_deleted;
  });
}

std::optional<SchedulerTimes> scheduler_times(Task task) {
  const std::vector<uint64_t> numbers = numbers_in(task, "schedstat");
  if (numbers.size() < 3) return std::nullopt;
  return SchedulerTimes{numbers[0], numbers[1], numbers[2]};
}

char state_letter(Task task) {
  return state_in(task_file(task, "stat"));
}

char state_unless_exiting(Task task) {
  constexpr size_t kFlagsField = 6;
  constexpr uint64_t kExiting = 4;
  const std::string status = task_file(task, "stat");
  return (stat_number(status, kFlagsField) & kExiting) != 0 ? '\0' : state_in(status);
}

bool is_blocked(Task task) {
  return has_state(task, "SDTt");
}

bool is_stopped(uint32_t pid) {
  return std::ranges::any_of(tasks_of(pid), [](Task task) { return has_state(task, "Tt"); });
}

std::optional<BlockedAt> blocked_at(Task task) {
  // The call's number, perhaps its arguments, then the two registers; or "running".
  const std::vector<uint64_t> numbers = numbers_in(task, "syscall");
  if (numbers.size() < 3 || numbers.back() == 0) return std::nullopt;
  BlockedAt blocked{numbers.back(), numbers[numbers.size() - 2]};
  if (numbers.size() == blocked.arguments.size() + 3) {
    blocked.number = static_cast<int64_t>(numbers[0]);
    std::copy_n(numbers.begin() + 1, blocked.arguments.size(), blocked.arguments.begin());
  }
  return blocked;
}

bool is_tracing_denied(Task task) {
  if (!task_file(task, "syscall").empty()) return false;
  const std::vector<uint64_t> pages = numbers_in(task, "statm");
  return !pages.empty() && pages[0] != 0;
}

}  // namespace waveprof::launch
