// An array for millions of plain rows. Clearing fresh pages is most of the cost of keeping those,
// and a vector clears them all again whenever it grows; realloc() moves the pages instead.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <new>
#include <type_traits>
#include <utility>

namespace waveprof::analysis {

template <class Row>
class RowArray {
  static_assert(std::is_trivially_copyable_v<Row>);

 public:
  RowArray() = default;
  RowArray(RowArray&& other) noexcept
      : rows_(std::exchange(other.rows_, nullptr)),
        size_(std::exchange(other.size_, 0)),
        capacity_(std::exchange(other.capacity_, 0)) {}
  ~RowArray() { std::free(rows_); }

  void push_back(const Row& row) {
    if (size_ == capacity_) grow();
    rows_[size_++] = row;
  }
  void erase_from(const Row* first) { size_ = first - rows_; }

  Row* begin() { return rows_; }
  Row* end() { return rows_ + size_; }
  const Row* begin() const { return rows_; }
  const Row* end() const { return rows_ + size_; }
  bool empty() const { return size_ == 0; }

 private:
  void grow() {
    constexpr size_t kHugePageBytes = 2 << 20;
    const size_t capacity = capacity_ == 0 ? 4 : 2 * capacity_;
    const size_t bytes = capacity * sizeof(Row);
    void* const memory = std::realloc(rows_, bytes);
    if (memory == nullptr) throw std::bad_alloc();
    rows_ = static_cast<Row*>(memory);
    capacity_ = capacity;
    if (bytes < kHugePageBytes) return;
    const uintptr_t into_page = reinterpret_cast<uintptr_t>(memory) % getpagesize();
    madvise(static_cast<char*>(memory) - into_page, into_page + bytes, MADV_HUGEPAGE);
  }

  Row* rows_ = nullptr;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

}  // namespace waveprof::analysis
