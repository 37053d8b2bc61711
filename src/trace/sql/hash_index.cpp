#include "trace/sql/hash_index.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <unordered_map>

#include "base/error.h"

namespace waveprof::trace {
namespace {

// The finaliser of SplitMix64, after which every bit depends on all those before.
uint64_t mix(uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

// SQL's 2 equals its 2.0, so they have the same hash.
uint64_t hash_of(const SqlValue& value) {
  if (value.type() == SqlValue::Type::kText) return std::hash<std::string_view>{}(value.text());
  if (value.type() != SqlValue::Type::kReal) return value.integer();
  const double real = value.real();
  if (std::isnan(real)) return 0;  // it becomes NULL
  const bool is_whole = real >= -0x1p63 && real < 0x1p63 && real == std::trunc(real);
  return is_whole ? static_cast<int64_t>(real) : std::bit_cast<int64_t>(real);
}

}  // namespace

uint64_t HashIndex::hash_of_row(size_t row) {
  uint64_t hash = 0;
  for (const size_t column : columns_) hash = mix(hash + hash_of(rows_.cell(row, column)));
  return hash;
}

double HashIndex::rows_per_value() {
  if (rows_per_value_) return *rows_per_value_;
  const size_t size = rows_.size();
  // With this many, a table whose values all come twice still shows some of them twice.
  const size_t samples = std::min(size, 256 + 4 * static_cast<size_t>(std::sqrt(size)));
  std::unordered_map<uint64_t, size_t> counts;
  for (size_t i = 0; i < samples; ++i) {
    // One row of each stretch, and not always its first, since traces repeat themselves.
    const size_t start = i * size / samples;
    const size_t end = (i + 1) * size / samples;
    ++counts[hash_of_row(start + mix(i) % (end - start))];
  }
  double once = 0;
  double twice = 0;
  for (const auto& [hash, count] : counts) {
    once += count == 1 ? 1 : 0;
    twice += count == 2 ? 1 : 0;
  }
  // Chao's estimator: the more values were seen only once, the more were not seen at all.
  const double unseen = samples == size ? 0 : once * (once - 1) / (2 * (twice + 1));
  const double distinct = std::max(1.0, counts.size() + unseen);
  return rows_per_value_.emplace(std::max(1.0, size / distinct));
}

void HashIndex::build() {
  const size_t size = rows_.size();
  if (size >= kNoRow) fail("a table of {} rows is too large to join; select a part of it", size);
  entries_.resize(size);
  buckets_.resize(std::bit_ceil(size));
  std::fill(buckets_.begin(), buckets_.end(), kNoRow);
  // From the end, so that each bucket's list starts with its first row.
  for (size_t row = size; row-- > 0;) {
    const auto hash = static_cast<uint32_t>(hash_of_row(row));
    entries_[row] = {hash, std::exchange(buckets_[hash & (buckets_.size() - 1)], row)};
  }
}

size_t HashIndex::skip_to(uint32_t hash, size_t row) const {
  while (row != kNoRow && entries_[row].hash != hash) row = entries_[row].next;
  return row;
}

size_t HashIndex::first(std::span<const SqlValue> values) {
  if (buckets_.empty()) build();
  uint64_t hash = 0;
  for (const SqlValue& value : values) hash = mix(hash + hash_of(value));
  return skip_to(static_cast<uint32_t>(hash), buckets_[hash & (buckets_.size() - 1)]);
}

}  // namespace waveprof::trace
