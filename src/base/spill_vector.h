// A vector for rows that grow with a trace. Once all such vectors together hold more than a budget,
// further memory comes from a nameless file under $TMPDIR. The kernel can write those pages out and
// drop them, so a trace that is larger than memory, or than a job's limit, can still be converted.
// Any thread may allocate.
#pragma once

#include <cstddef>
#include <vector>

namespace waveprof {

void* allocate_spillable(size_t bytes);
void free_spillable(void* memory, size_t bytes);

template <class T>
struct SpillAllocator {
  using value_type = T;

  SpillAllocator() = default;
  template <class Other>
  explicit SpillAllocator(const SpillAllocator<Other>& /*other*/) {}

  T* allocate(size_t count) { return static_cast<T*>(allocate_spillable(count * sizeof(T))); }
  void deallocate(T* memory, size_t count) { free_spillable(memory, count * sizeof(T)); }
  bool operator==(const SpillAllocator&) const = default;
};

template <class T>
using SpillVector = std::vector<T, SpillAllocator<T>>;

}  // namespace waveprof
