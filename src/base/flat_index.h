// Numbers keys in the order in which they come. It is for look-ups that run once for each event,
// where the division and the pointers of std::unordered_map would be a good part of the work.
#pragma once

#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

namespace waveprof {

template <class Key, class Hash = std::hash<Key>>
class FlatIndex {
 public:
  // The key's number, from 0, and whether it is new.
  std::pair<uint32_t, bool> number(const Key& key) {
    Slot& slot = slot_of(key);
    if (slot.number != kFree) [[likely]] {
      return {slot.number, false};
    }
    slot = {key, size_++};
    if (size_t{size_} * kSlotsPerKey > slots_.size()) grow();
    return {size_ - 1, true};
  }

 private:
  static constexpr uint32_t kFree = UINT32_MAX;
  static constexpr size_t kSlotsPerKey = 2;
  static constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;

  struct Slot {
    Key key{};
    uint32_t number = kFree;
  };

  Slot& slot_of(const Key& key) {
    size_t at = Hash()(key) * kGoldenRatio >> shift_;
    while (slots_[at].number != kFree && !(slots_[at].key == key)) {
      at = (at + 1) & (slots_.size() - 1);
    }
    return slots_[at];
  }

  [[gnu::noinline]] void grow() {
    const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(2 * slots_.size()));
    --shift_;
    for (const Slot& slot : old) {
      if (slot.number != kFree) slot_of(slot.key) = slot;
    }
  }

  std::vector<Slot> slots_ = std::vector<Slot>(2);
  uint32_t shift_ = 63;  // leaves as many bits as number the slots
  uint32_t size_ = 0;
};

}  // namespace waveprof
