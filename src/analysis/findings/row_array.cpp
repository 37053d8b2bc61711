#include "analysis/findings/row_array.h"

#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <new>

#include "base/spill_vector.h"

namespace waveprof::analysis {
namespace {

constexpr size_t kHugePageBytes = 2 << 20;
constexpr size_t kMostHeapBytes = 512 << 20;

std::atomic<size_t> heap_bytes = 0;

}  // namespace

void RowMemory::grow_to(size_t bytes) {
  if (is_spillable_ || heap_bytes + (bytes - bytes_) > kMostHeapBytes) {
    void* const larger = allocate_spillable(bytes);
    if (bytes_ > 0) std::memcpy(larger, start_, bytes_);
    release();
    start_ = larger;
    is_spillable_ = true;
  } else {
    void* const moved = std::realloc(start_, bytes);
    if (moved == nullptr) throw std::bad_alloc();
    start_ = moved;
    heap_bytes += bytes - bytes_;
  }
  bytes_ = bytes;
  if (bytes < kHugePageBytes) return;
  const uintptr_t into_page = reinterpret_cast<uintptr_t>(start_) % getpagesize();
  madvise(static_cast<char*>(start_) - into_page, into_page + bytes, MADV_HUGEPAGE);
}

void RowMemory::release() {
  if (is_spillable_) return free_spillable(start_, bytes_);
  std::free(start_);
  heap_bytes -= bytes_;
}

}  // namespace waveprof::analysis
