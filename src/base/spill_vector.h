// A vector for plain rows that grow with a trace.
//
// Clearing fresh pages is most of the cost of keeping millions of rows, and std::vector clears
// them all again whenever it grows. This one has the kernel move its pages instead.
//
// Once all such vectors together hold more than a budget, further memory comes from a nameless file
// under $TMPDIR. The kernel can write those pages out and drop them, so a trace that is larger than
// memory, or than a job's limit, can still be converted. Any thread may have its own vectors.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>

namespace waveprof {

class SpillMemory {
 public:
  SpillMemory() = default;
  SpillMemory(SpillMemory&& other) noexcept { swap(other); }
  SpillMemory& operator=(SpillMemory&& other) noexcept {
    swap(other);
    return *this;
  }
  ~SpillMemory();

  void* start() const { return start_; }
  size_t bytes() const { return bytes_; }
  // Keeps the first `used_bytes`.
  void grow_to(size_t bytes, size_t used_bytes);

 private:
  enum class Place { kHeap, kMapping, kFile };

  void swap(SpillMemory& other) noexcept {
    std::swap(start_, other.start_);
    std::swap(bytes_, other.bytes_);
    std::swap(place_, other.place_);
  }

  void* start_ = nullptr;
  size_t bytes_ = 0;
  Place place_ = Place::kHeap;
};

template <class Row>
class SpillVector {
  static_assert(std::is_trivially_copy_constructible_v<Row> &&
                std::is_trivially_destructible_v<Row>);

 public:
  using value_type = Row;

  SpillVector() = default;
  explicit SpillVector(size_t count) { resize(count); }
  SpillVector(SpillVector&& other) noexcept
      : memory_(std::move(other.memory_)), size_(std::exchange(other.size_, 0)) {}
  SpillVector& operator=(SpillVector&& other) noexcept {
    memory_ = SpillMemory(std::move(other.memory_));
    size_ = std::exchange(other.size_, 0);
    return *this;
  }
  ~SpillVector() = default;

  Row* data() { return static_cast<Row*>(memory_.start()); }
  const Row* data() const { return static_cast<const Row*>(memory_.start()); }
  Row* begin() { return data(); }
  Row* end() { return data() + size_; }
  const Row* begin() const { return data(); }
  const Row* end() const { return data() + size_; }
  Row& operator[](size_t index) { return data()[index]; }
  const Row& operator[](size_t index) const { return data()[index]; }
  Row& back() { return data()[size_ - 1]; }
  const Row& back() const { return data()[size_ - 1]; }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }

  void reserve(size_t count) {
    if (count * sizeof(Row) <= memory_.bytes()) [[likely]]
      return;
    memory_.grow_to(std::max(count * sizeof(Row), 2 * memory_.bytes()), size_ * sizeof(Row));
  }

  // New rows are zeroed.
  void resize(size_t count) {
    reserve(count);
    if (count > size_) std::uninitialized_value_construct(end(), data() + count);
    size_ = count;
  }

  // The fields must not point into this vector.
  template <class... Fields>
  Row& emplace_back(Fields&&... fields) {
    reserve(size_ + 1);
    return *::new (data() + size_++) Row{std::forward<Fields>(fields)...};
  }
  void push_back(const Row& row) { emplace_back(row); }
  void pop_back() { --size_; }

  void append(const Row* rows, size_t count) {
    reserve(size_ + count);
    std::uninitialized_copy_n(rows, count, end());
    size_ += count;
  }

  void clear() { size_ = 0; }
  void erase_from(const Row* first) { size_ = first - begin(); }
  void erase_if(const auto& is_unwanted) {
    erase_from(std::remove_if(begin(), end(), is_unwanted));
  }

 private:
  SpillMemory memory_;
  size_t size_ = 0;
};

}  // namespace waveprof
