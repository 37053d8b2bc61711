// The memory that a causal experiment's launcher and target processes share.
//
// Speeding up one place is imitated by slowing everything else: each sample in the selected place
// adds to `delay_ns`, and every other thread sleeps until it has been delayed as much. The launcher
// chooses experiments and reads symbols; the targets only count and sleep. It starts all zero.
#pragma once

#include <sched.h>

#include <atomic>
#include <cstdint>

namespace waveprof::capture {

struct CausalBoard {
  // Locations are the functions or lines that can be selected.
  static constexpr uint32_t kUnresolved = 0;
  static constexpr uint32_t kOutOfScope = 1;
  static constexpr uint32_t kFirstLocation = 2;

  static constexpr unsigned kAddressBits = 48;
  static constexpr uint32_t kMaxProcesses = 1 << 16;
  static constexpr uint32_t kMaxSites = 1 << 18;
  static constexpr uint32_t kMaxPoints = 256;

  struct alignas(8) Selection {
    uint32_t location;
    uint32_t percent;
  };

  // An address that was seen in a stack. A target adds it, and the launcher finds its location.
  struct Site {
    std::atomic<uint64_t> key;  // the process's number above the address
    std::atomic<uint32_t> location;
    std::atomic<uint32_t> samples;
  };

  struct Counts {
    uint64_t visits;
    uint64_t arrivals;
    uint64_t departures;
    uint64_t time_sum;  // departures' virtual times minus arrivals', modulo 2^64
  };

  struct alignas(64) Point {
    // Gives up in the end, as the holder may have been killed.
    void lock() {
      for (int tries = 0; busy.exchange(true, std::memory_order_acquire) && tries < 10'000;
           ++tries) {
        sched_yield();
      }
    }
    void unlock() { busy.store(false, std::memory_order_release); }

    Counts counts;  // visits are added atomically, the rest under the lock
    std::atomic<bool> busy;
    std::atomic<bool> named;
    std::atomic<uint64_t> hash;
    char name[464];
  };

  std::atomic<uint64_t> delay_ns;
  std::atomic<uint64_t> forgiven_ns;  // no thread owes the delays of earlier experiments

  alignas(64) std::atomic<Selection> selection;
  std::atomic<uint64_t> selected_until;  // so that a launcher that is killed leaves no delays
  std::atomic<uint64_t> selected_ns;     // CPU time in selected locations
  std::atomic<uint32_t> latest_location;
  std::atomic<uint32_t> overflows;  // sites, points and processes that found no room

  std::atomic<uint32_t> process_count;
  uint32_t pids[kMaxProcesses];
  std::atomic<uint32_t> site_count;
  std::atomic<uint32_t> added_sites[kMaxSites];  // each an index plus 1, in order of arrival
  Site sites[kMaxSites];
  Point points[kMaxPoints];
};

}  // namespace waveprof::capture
