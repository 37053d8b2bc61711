// AMD SMI's constants. tests/rocm/smi_abi_check.cpp compares them with amdsmi.h.
#pragma once

#include <cstddef>
#include <cstdint>

namespace waveprof::smi {

inline constexpr uint64_t kInitializeGpus = 1 << 1;
inline constexpr int kEdgeSensor = 0;
inline constexpr int kHotspotSensor = 1;
inline constexpr int kCurrentTemperature = 0;
inline constexpr int kShaderClock = 0;
inline constexpr int kMemoryClock = 4;
inline constexpr int kVideoMemory = 0;
// In bytes, with room for later releases.
inline constexpr size_t kLargestStruct = 4096;

}  // namespace waveprof::smi
