#include "base/spill_vector.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>

#include "base/error.h"
#include "base/files.h"

namespace waveprof {
namespace {

constexpr size_t kSmallestMapping = 1 << 20;
constexpr size_t kHugePageBytes = 2 << 20;
constexpr size_t kLargestBudget = 512 << 20;

std::atomic<size_t> mapped_bytes = 0;

size_t budget() {
  rlimit data{};
  getrlimit(RLIMIT_DATA, &data);
  return std::min<size_t>(kLargestBudget, data.rlim_cur / 4);
}

// The space is reserved first, since a full disk would otherwise end the process with SIGBUS.
void* map_nameless_file(size_t bytes) {
  std::string path = temporary_name_pattern();
  const int file = mkostemp(path.data(), O_CLOEXEC);
  if (file < 0) return MAP_FAILED;
  unlink(path.c_str());
  void* memory = fallocate(file, 0, 0, static_cast<off_t>(bytes)) == 0
                     ? mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                     : MAP_FAILED;
  close(file);
  return memory;
}

// A huge page takes one fault where small ones take 512.
void* map_memory(void* old_start, size_t old_bytes, size_t bytes) {
  void* memory = old_start != nullptr ? mremap(old_start, old_bytes, bytes, MREMAP_MAYMOVE)
                                      : mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                                             MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) {
    fail("out of memory, even with the help of $TMPDIR; select a part of the trace");
  }
  madvise(memory, bytes, MADV_HUGEPAGE);
  return memory;
}

}  // namespace

SpillMemory::~SpillMemory() {
  if (place_ == Place::kHeap) {
    operator delete(start_);
    return;
  }
  munmap(start_, bytes_);
  if (place_ == Place::kMapping) mapped_bytes -= bytes_;
}

void SpillMemory::grow_to(size_t bytes, size_t used_bytes) {
  SpillMemory larger;
  if (bytes < kSmallestMapping) {
    larger.start_ = operator new(bytes);
  } else {
    bytes = (bytes + kHugePageBytes - 1) / kHugePageBytes * kHugePageBytes;
    const size_t growth = place_ == Place::kMapping ? bytes - bytes_ : bytes;
    void* const file = mapped_bytes + growth > budget() ? map_nameless_file(bytes) : MAP_FAILED;
    if (file == MAP_FAILED && place_ == Place::kMapping) {
      start_ = map_memory(start_, bytes_, bytes);
      bytes_ = bytes;
      mapped_bytes += growth;
      return;
    }
    larger.start_ = file != MAP_FAILED ? file : map_memory(nullptr, 0, bytes);
    larger.place_ = file != MAP_FAILED ? Place::kFile : Place::kMapping;
    if (larger.place_ == Place::kMapping) mapped_bytes += bytes;
  }
  larger.bytes_ = bytes;
  if (used_bytes > 0) std::memcpy(larger.start_, start_, used_bytes);
  swap(larger);
}

}  // namespace waveprof
