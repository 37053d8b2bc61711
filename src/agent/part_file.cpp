#include "agent/part_file.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cerrno>

namespace waveprof::agent {
namespace {

bool within_size_limit(uint64_t end) {
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || end <= limit.rlim_cur) return true;
  errno = EFBIG;
  return false;
}

// Btrfs puts a rewritten page in a new place. On a full disk, a store to it would raise SIGBUS.
// The file must still be empty.
void forbid_copy_on_write(int file) {
  struct statfs system{};
  if (fstatfs(file, &system) != 0 || system.f_type != BTRFS_SUPER_MAGIC) return;
  int flags = FS_NOCOW_FL;
  syscall(SYS_ioctl, file, FS_IOC_SETFLAGS, &flags);
}

}  // namespace

PartFile::PartFile(const char* path, int flags)
    : descriptor_(syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC, 0666)) {}

PartFile::~PartFile() {
  if (is_open()) syscall(SYS_close, descriptor_);
}

size_t PartFile::read(std::span<char> into) const {
  const long count = syscall(SYS_read, descriptor_, into.data(), into.size());
  return count > 0 ? count : 0;
}

bool PartFile::write(uint64_t offset, std::span<const iovec> pieces) const {
  size_t bytes = 0;
  for (const iovec& piece : pieces) bytes += piece.iov_len;
  if (!is_open() || !within_size_limit(offset + bytes)) return false;
  const long written = syscall(SYS_pwritev, descriptor_, pieces.data(), pieces.size(), offset, 0);
  return written == static_cast<long>(bytes);
}

bool PartFile::reserve(uint64_t offset, size_t bytes) const {
  if (!is_open() || !within_size_limit(offset + bytes)) return false;
  if (offset == 0) forbid_copy_on_write(descriptor_);
  if (syscall(SYS_fallocate, descriptor_, 0, offset, bytes) == 0) return true;
  if (errno != EOPNOTSUPP) return false;
  static char zeros[4096];
  const iovec page[] = {{zeros, sizeof zeros}};
  for (size_t done = 0; done < bytes; done += sizeof zeros) {
    if (!write(offset + done, page)) return false;
  }
  return true;
}

void PartFile::preallocate(uint64_t offset, size_t bytes) const {
  if (!within_size_limit(offset + bytes)) return;
  syscall(SYS_fallocate, descriptor_, FALLOC_FL_KEEP_SIZE, offset, bytes);
}

void* PartFile::map(uint64_t offset, size_t bytes) const {
  void* address = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_, offset);
  if (address == MAP_FAILED) return nullptr;
  // Read-ahead would fill pages that a short-lived thread never uses.
  madvise(address, bytes, MADV_RANDOM);
  return address;
}

void PartFile::cut_at(uint64_t offset) const {
  if (within_size_limit(offset)) syscall(SYS_ftruncate, descriptor_, offset);
}

void PartFile::discard_before(uint64_t offset) const {
  syscall(SYS_fallocate, descriptor_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0L, offset);
}

}  // namespace waveprof::agent
