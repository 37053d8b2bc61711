#include "base/replacement.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <mutex>
#include <set>
#include <tuple>

#include "base/error.h"

namespace waveprof {
namespace {

// Most formats have no room for their writer's name. So the mark is the digits of the file's time
// below a millisecond, which `mv` and `cp -p` keep, and any write spoils.
constexpr long kMarkRange = 1'000'000;
// Holds the mark instead where times are coarser, as on Lustre.
constexpr char kMarkAttribute[] = "user.waveprof.written";
constexpr char kAccessList[] = "system.posix_acl_access";

// A new file can get the inode of an input that was removed, so the time is a part of it. An input
// that changes meanwhile is still not replaced, since that spoils its mark.
using Identity = std::tuple<dev_t, ino_t, time_t, long>;

Identity identity_of(const struct stat& file) {
  return {file.st_dev, file.st_ino, file.st_mtim.tv_sec, file.st_mtim.tv_nsec};
}

std::mutex mutex;
std::set<Identity> inputs;
std::set<std::string> allowed;

// Never 0. Every version must compute the same.
long mark_of(const struct stat& file) {
  const uint64_t mixed = (file.st_size * uint64_t{0x9e3779b97f4a7c15} >> 20) + file.st_mtim.tv_sec;
  return static_cast<long>(1 + mixed % (kMarkRange - 1));
}

bool has_mark_in_time(const struct stat& file) {
  return file.st_mtim.tv_nsec % kMarkRange == mark_of(file);
}

bool is_marked(const std::string& path, const struct stat& file) {
  long stored = 0;
  return has_mark_in_time(file) ||
         (getxattr(path.c_str(), kMarkAttribute, &stored, sizeof stored) > 0 &&
          stored == mark_of(file));
}

// Returns false if the file system has no way to keep it.
bool mark(const std::string& path) {
  struct stat file{};
  if (stat(path.c_str(), &file) != 0) return false;
  const long value = mark_of(file);
  timespec times[] = {{.tv_nsec = UTIME_OMIT}, file.st_mtim};
  times[1].tv_nsec += value - times[1].tv_nsec % kMarkRange;
  utimensat(AT_FDCWD, path.c_str(), times, 0);
  return (stat(path.c_str(), &file) == 0 && has_mark_in_time(file)) ||
         setxattr(path.c_str(), kMarkAttribute, &value, sizeof value, 0) == 0;
}

// Where nothing can be marked, a command could otherwise never be run twice.
bool can_mark_beside(const std::string& path) {
  std::string probe = path + ".XXXXXX";
  const int file = mkostemp(probe.data(), O_CLOEXEC);
  if (file < 0) return true;
  close(file);
  const bool can_mark = mark(probe);
  unlink(probe.c_str());
  return can_mark;
}

void narrow_permissions(const std::string& finished, const std::string& path) {
  struct stat old{};
  struct stat fresh{};
  if (stat(path.c_str(), &old) != 0 || stat(finished.c_str(), &fresh) != 0) return;
  // A program may be run by those who could read what it replaces.
  const mode_t readers = old.st_mode & (S_IRUSR | S_IRGRP | S_IROTH);
  mode_t mode = fresh.st_mode & ACCESSPERMS & (old.st_mode | readers >> 2);
  if (fresh.st_gid != old.st_gid && chown(finished.c_str(), -1, old.st_gid) != 0) mode &= ~S_IRWXG;
  char list[4096];
  const ssize_t bytes = getxattr(path.c_str(), kAccessList, list, sizeof list);
  if (bytes > 0) {
    setxattr(finished.c_str(), kAccessList, list, bytes, 0);
  } else {
    removexattr(finished.c_str(), kAccessList);  // one that it inherited from the folder
  }
  chmod(finished.c_str(), mode);
}

}  // namespace

void protect_input(const std::string& path) {
  struct stat file{};
  const std::lock_guard lock(mutex);
  if (stat(path.c_str(), &file) == 0) inputs.insert(identity_of(file));
}

std::string allow_replacing(std::string path) {
  const std::lock_guard lock(mutex);
  allowed.insert(path);
  return path;
}

void check_replaceable(const std::string& path) {
  struct stat file{};
  const std::lock_guard lock(mutex);
  if (stat(path.c_str(), &file) != 0 || !S_ISREG(file.st_mode) || allowed.contains(path)) return;
  if (inputs.contains(identity_of(file))) {
    fail("the output would replace the input {}; choose another name or folder", path);
  }
  if (file.st_size > 0 && !is_marked(path, file) && can_mark_beside(path)) {
    fail(
        "{} is there already, and is not as waveprof wrote it; remove it, or choose another name "
        "or folder",
        path);
  }
}

void prepare_replacement(const std::string& finished, const std::string& path) {
  mark(finished);
  narrow_permissions(finished, path);
}

}  // namespace waveprof
