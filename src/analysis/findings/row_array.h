// An array for millions of plain rows. Clearing fresh pages is most of the cost of keeping those,
// and a vector clears them all again whenever it grows; realloc() moves the pages instead. Once all
// such arrays together pass a budget, they grow as a SpillVector does.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

namespace waveprof::analysis {

class RowMemory {
 public:
  RowMemory() = default;
  RowMemory(RowMemory&& other) noexcept
      : start_(std::exchange(other.start_, nullptr)),
        bytes_(std::exchange(other.bytes_, 0)),
        is_spillable_(std::exchange(other.is_spillable_, false)) {}
  ~RowMemory() { release(); }

  void* start() const { return start_; }
  size_t bytes() const { return bytes_; }
  void grow_to(size_t bytes);  // keeps the content

 private:
  void release();

  void* start_ = nullptr;
  size_t bytes_ = 0;
  bool is_spillable_ = false;
};

template <class Row>
class RowArray {
  static_assert(std::is_trivially_copyable_v<Row>);

 public:
  void push_back(const Row& row) {
    if (size_ * sizeof row == memory_.bytes()) {
      memory_.grow_to((size_ == 0 ? 4 : 2 * size_) * sizeof row);
    }
    begin()[size_++] = row;
  }
  void erase_from(const Row* first) { size_ = first - begin(); }

  Row* begin() { return static_cast<Row*>(memory_.start()); }
  Row* end() { return begin() + size_; }
  const Row* begin() const { return static_cast<const Row*>(memory_.start()); }
  const Row* end() const { return begin() + size_; }
  bool empty() const { return size_ == 0; }

 private:
  RowMemory memory_;
  size_t size_ = 0;
};

}  // namespace waveprof::analysis
