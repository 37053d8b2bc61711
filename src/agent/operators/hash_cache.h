#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace waveprof::agent {

class Hasher {
 public:
  void add(uint64_t word) {
    constexpr uint64_t kOdd = 0x9e3779b97f4a7c15;
    const unsigned __int128 product = static_cast<unsigned __int128>(hash_ ^ word) * kOdd;
    hash_ = (static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64)) + kOdd;
  }
  void add(const void* pointer) { add(reinterpret_cast<uintptr_t>(pointer)); }
  uint64_t hash() const { return hash_; }

 private:
  uint64_t hash_ = 1;
};

// Remembers results by a 64-bit hash of what they came from, for all threads and without a lock.
// It has a fixed size, and forgets an entry when a newer one needs the room.
class HashCache {
 public:
  // 0 if it is not known.
  uint64_t find(uint64_t hash) const {
    for (const Entry& entry : buckets_[hash % kBuckets]) {
      const uint64_t value = entry.value.load(std::memory_order_acquire);
      if ((entry.seal.load(std::memory_order_relaxed) ^ value) == hash) return value;
    }
    return 0;
  }

  void keep(uint64_t hash, uint64_t value) {
    Entry* bucket = buckets_[hash % kBuckets];
    Entry* chosen = &bucket[turn_.fetch_add(1, std::memory_order_relaxed) % kBucketSize];
    for (Entry* entry = bucket + kBucketSize; entry-- != bucket;) {
      if (entry->value == 0 || (entry->seal ^ entry->value) == hash) chosen = entry;
    }
    chosen->seal.store(hash ^ value, std::memory_order_relaxed);
    chosen->value.store(value, std::memory_order_release);
  }

 private:
  static constexpr size_t kBuckets = 1 << 14;
  static constexpr size_t kBucketSize = 4;

  // The seal is the hash xor the value, so an entry that is half written matches nothing.
  struct Entry {
    std::atomic<uint64_t> seal;
    std::atomic<uint64_t> value;
  };

  alignas(64) Entry buckets_[kBuckets][kBucketSize]{};
  std::atomic<uint32_t> turn_{0};
};

}  // namespace waveprof::agent
