#pragma once

#include <atomic>
#include <cstdint>

namespace waveprof::cuda {

// CUPTI counts calls in 32 bits, which a busy program runs through in hours. This gives the id of
// 64 bits that is nearest to the latest one.
inline uint64_t wide_correlation(uint32_t id) {
  // Launching threads would contend for a value that changed with every call.
  constexpr int32_t kStride = 1 << 20;
  static std::atomic<uint64_t> recent = 0;
  const uint64_t known = recent.load(std::memory_order_relaxed);
  const auto ahead = static_cast<int32_t>(id - static_cast<uint32_t>(known));
  const uint64_t wide = ahead < 0 && known < id ? id : known + ahead;
  if (wide > known + kStride) recent.store(wide, std::memory_order_relaxed);
  return wide;
}

}  // namespace waveprof::cuda
