#include "capture/launch_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "capture/part_name.h"

namespace waveprof::capture {
namespace {

// In place, since the launcher's lock is on the file. A line that did not fit is taken back.
void append(const std::string& path, std::string_view lines) {
  const int file = open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  if (file < 0) fail_errno("write", path);
  const off_t end = lseek(file, 0, SEEK_END);
  const bool written = write(file, lines.data(), lines.size()) == std::ssize(lines);
  if (!written) ftruncate(file, end);
  close(file);
  if (!written) fail("cannot add to {}: there is no room", path);
}

}  // namespace

LaunchFile LaunchFile::read(const std::string& path) {
  constexpr uint64_t kMaxBytes = 16 << 20;
  if (file_size(path) > kMaxBytes) fail("{} is over 16 MiB, too large for a launch file", path);
  LaunchFile file{.path = path};
  const std::string content = read_file(path);
  for (const std::string_view line : split(content, "\n")) {
    const std::string_view key = line.substr(0, line.find(' '));
    const std::string_view value = trim(line.substr(key.size()));
    if (key == "launch") file.launch = value;
    if (key == "host") file.host = value;
    if (key == "realtime_offset") file.realtime_offset = parse_integer(value).value_or(0);
    if (key == "staging") file.staging = value;
    if (key == "moved") file.moved = true;
    if (key == "part") file.parts.emplace_back(value);
    if (key == "unrecorded") {
      file.unrecorded_errors.push_back(
          parse_integer(value.substr(value.find(' ') + 1)).value_or(0));
    }
  }
  return file;
}

bool LaunchFile::create() const {
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (file < 0 && errno == EEXIST) return false;
  if (file < 0) fail_errno("create", path);
  std::string content =
      fmt::format("launch {}\nhost {}\nrealtime_offset {}\n", launch, host, realtime_offset);
  if (!staging.empty()) content += fmt::format("staging {}\n", staging);
  const bool written = write(file, content.data(), content.size()) == std::ssize(content);
  const int error = errno;
  close(file);
  if (written) return true;
  unlink(path.c_str());
  errno = error;
  fail_errno("write", path);
}

void LaunchFile::mark_moved() const {
  append(path, "moved\n");
}

void LaunchFile::add_parts(const std::vector<std::string>& paths) const {
  std::string lines;
  for (const std::string& part : paths) lines += fmt::format("part {}\n", file_name(stem_of(part)));
  append(path, lines);
}

bool LaunchFile::owns(const std::string& file) const {
  return !launch.empty() && file_name(file).find("-" + launch + "-") != std::string::npos;
}

int64_t rank_of_launch(const std::string& path) {
  const std::string name = file_name(path);
  if (!name.starts_with("rank")) return -1;
  return parse_integer(name.substr(4, name.find_first_of("-.") - 4)).value_or(-1);
}

}  // namespace waveprof::capture
