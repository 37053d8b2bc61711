#include "launch/host/jit_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "base/files.h"
#include "base/units.h"

namespace waveprof::launch {
namespace {

constexpr size_t kBytesAtOnce = 512 << 10;
constexpr size_t kTailBytes = 256;
// Both a file's time and a process's are rounded down to the kernel's tick.
constexpr uint64_t kClockSlackNs = 20'000'000;

}  // namespace

JitFile::JitFile(binary::JitParser::Format format, const std::string& root, const std::string& path,
                 Writer writer)
    : format_(format),
      parser_(format),
      path_(path),
      writer_(writer),
      folder_(open((root + parent_folder(path)).c_str(), O_PATH | O_CLOEXEC)) {}

JitFile::~JitFile() {
  close(folder_);
  close(file_);
}

std::string JitFile::read_at(uint64_t offset, size_t most_bytes) const {
  std::string bytes(std::min<uint64_t>(most_bytes, size_ - std::min(offset, size_)), '\0');
  const ssize_t count = pread(file_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
  bytes.resize(std::max<ssize_t>(count, 0));
  return bytes;
}

// Anyone may put a file into /tmp, and an earlier process with this id may have left one there.
bool JitFile::open_if_changed() {
  const std::string name = file_name(path_);
  struct stat status{};
  // A file that was removed may still be written to.
  if (fstatat(folder_, name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0 &&
      fstat(file_, &status) != 0) {
    return false;
  }
  const uint64_t changed = status.st_mtim.tv_sec * uint64_t{1'000'000'000} + status.st_mtim.tv_nsec;
  const auto size = static_cast<uint64_t>(status.st_size);
  if (status.st_ino == inode_ && changed == changed_ && size == size_) return refusal_.empty();
  if (status.st_ino != inode_) {
    close(file_);
    file_ = -1;
  }
  inode_ = status.st_ino;
  changed_ = changed;
  size_ = size;
  refusal_.clear();
  if (!S_ISREG(status.st_mode)) {
    refusal_ = "it is not a plain file";
  } else if (status.st_uid != writer_.uid && status.st_uid != 0) {
    refusal_ = "it belongs to another user";
  } else if (file_ < 0) {
    file_ = openat(folder_, name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (file_ < 0) refusal_ = fmt::format("it cannot be read ({})", std::strerror(errno));
  }
  if (!refusal_.empty()) return false;
  if (changed + kClockSlackNs < writer_.started) {
    refusal_ = "it is older than the process";
    done_ = size;
    tail_ = read_at(done_ - std::min(done_, kTailBytes), kTailBytes);
    return false;
  }
  if (read_at(done_ - tail_.size(), tail_.size()) != tail_) {
    done_ = 0;
    parser_ = binary::JitParser(format_);
  }
  return true;
}

void JitFile::read_more(bool is_last, const binary::JitParser::Visit& visit) {
  if (!open_if_changed() || done_ >= size_) return;
  for (uint64_t taken = 1; taken > 0 && done_ < size_;) {
    const std::string bytes = read_at(done_, kBytesAtOnce);
    taken = parser_.parse(bytes, is_last && done_ + bytes.size() == size_, visit);
    done_ += taken;
    if (!is_last) break;
  }
  const uint64_t tail_bytes = done_ <= size_ ? std::min(done_, kTailBytes) : 0;
  tail_ = read_at(done_ - tail_bytes, tail_bytes);
}

std::string JitFile::problem() const {
  if (!refusal_.empty()) return fmt::format("{} was not used, as {}", path_, refusal_);
  if (parser_.unreadable_records() == 0) return "";
  if (format_ == binary::JitParser::Format::kJitDump) return path_ + " is damaged";
  return fmt::format("{} has {} not of the form START SIZE NAME", path_,
                     format_counted(parser_.unreadable_records(), "line"));
}

}  // namespace waveprof::launch
