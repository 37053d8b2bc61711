#pragma once

#include <atomic>
#include <cstdint>

namespace waveprof::cuda {

inline std::atomic<uint64_t> recent_correlation = 0;
inline std::atomic<uint64_t> correlations_of_session = 0;

// CUPTI counts calls in 32 bits, which a busy program runs through in hours. This gives the id of
// 64 bits that is nearest to the latest one.
inline uint64_t wide_correlation(uint32_t id) {
  // Launching threads would contend for a value that changed with every call.
  constexpr int32_t kStride = 1 << 20;
  const uint64_t known = recent_correlation.load(std::memory_order_relaxed);
  const auto ahead = static_cast<int32_t>(id - static_cast<uint32_t>(known));
  const uint64_t wide = ahead < 0 && known < id ? id : known + ahead;
  if (wide > known + kStride) recent_correlation.store(wide, std::memory_order_relaxed);
  return correlations_of_session.load(std::memory_order_relaxed) + wide;
}

// CUPTI may count anew in the next session, whose ids must differ from this one's.
inline void end_correlations() {
  correlations_of_session += ((recent_correlation.exchange(0) >> 32) + 2) << 32;
}

}  // namespace waveprof::cuda
