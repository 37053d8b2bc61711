// Measures how long our hooks keep the program's threads, so that a replay can take that time out.
#pragma once

#include <algorithm>

#include "agent/agent.h"

namespace waveprof::agent {

// One of these times a hook for as long as it lives. The series that `kName` names gets a point
// now and then: the nanoseconds that a thread has spent in such hooks since its last point.
template <const std::string_view& kName>
class OwnTime {
 public:
  OwnTime() : start_(++thread_.hooks % kOneIn == 0 && collecting() ? nanoseconds() : 0) {}
  OwnTime(const OwnTime&) = delete;
  OwnTime& operator=(const OwnTime&) = delete;
  ~OwnTime() {
    if (start_ != 0) [[unlikely]] {
      add_reading(nanoseconds() - start_);
    }
  }

 private:
  // A prime, so that it does not fall in step with the program's pattern of calls.
  static constexpr uint32_t kOneIn = 23;
  static constexpr uint32_t kReadingsInPoint = 16;
  // A longer reading is of a thread that lost its core, or of a first call.
  static constexpr uint64_t kLongestNs = 20'000;

  struct Readings {
    uint32_t hooks;
    uint32_t count;
    uint64_t ns;
  };

  [[gnu::noinline]] static void add_reading(uint64_t ns) {
    thread_.ns += std::min(ns, kLongestNs);
    if (++thread_.count < kReadingsInPoint) return;
    static const model::SeriesId series =
        define(model::Series{.name = intern(kName), .unit = intern("ns")});
    emit(model::SeriesPoint{nanoseconds(), static_cast<double>(thread_.ns * kOneIn), series});
    thread_ = {};
  }

  static inline thread_local Readings thread_{};
  uint64_t start_;
};

}  // namespace waveprof::agent
