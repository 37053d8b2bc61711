#pragma once

#include <sys/uio.h>

#include <cstddef>
#include <cstdint>
#include <span>

namespace waveprof::agent {

// A file that is open for one operation only. The agent keeps no descriptor, so the target can
// close them all or use them all. Nothing here is a cancellation point, or raises SIGXFSZ.
class PartFile {
 public:
  PartFile(const char* path, int flags);
  PartFile(const PartFile&) = delete;
  PartFile& operator=(const PartFile&) = delete;
  ~PartFile();

  bool is_open() const { return descriptor_ >= 0; }
  size_t read(std::span<char> into) const;
  bool write(uint64_t offset, std::span<const iovec> pieces) const;
  // Gets the disk space first, since a store to a mapped hole on a full disk raises SIGBUS.
  bool reserve(uint64_t offset, size_t bytes) const;
  // Gets disk space past the end if it can, and leaves the size as it is.
  void preallocate(uint64_t offset, size_t bytes) const;
  void* map(uint64_t offset, size_t bytes) const;
  void cut_at(uint64_t offset) const;
  void discard_before(uint64_t offset) const;

 private:
  int descriptor_;
};

}  // namespace waveprof::agent
