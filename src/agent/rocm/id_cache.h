// From the SDK's small, dense numbers to the capture's ids, with no lock on the way.
//
// Any thread may look up. Two that miss at once both define the row, which the reader merges.
// Objects are static and their pages are never freed, since the SDK calls back during exit.
#pragma once

#include <atomic>
#include <cstdint>

namespace waveprof::rocm {

template <class Id>
class IdCache {
 public:
  // `define` makes the id when `key` has none yet.
  template <class Define>
  Id get(uint64_t key, Define&& define) {
    if (key >= kPages * kPageEntries) return define();
    std::atomic<Id>& entry = page(key / kPageEntries).entries[key % kPageEntries];
    Id id = entry.load(std::memory_order_acquire);
    if (id == Id{}) [[unlikely]] {
      id = define();
      entry.store(id, std::memory_order_release);
    }
    return id;
  }

 private:
  static constexpr uint64_t kPages = 1024;
  static constexpr uint64_t kPageEntries = 4096;

  struct Page {
    std::atomic<Id> entries[kPageEntries];
  };

  Page& page(uint64_t index) {
    Page* found = pages_[index].load(std::memory_order_acquire);
    if (found != nullptr) [[likely]] {
      return *found;
    }
    auto* fresh = new Page();
    if (pages_[index].compare_exchange_strong(found, fresh)) return *fresh;
    delete fresh;
    return *found;
  }

  std::atomic<Page*> pages_[kPages] = {};
};

}  // namespace waveprof::rocm
