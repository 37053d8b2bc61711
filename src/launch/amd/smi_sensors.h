#pragma once

#include <memory>

#include "launch/series/gpu_sensors.h"

namespace waveprof::launch {

// Null if AMD SMI is not installed.
std::unique_ptr<GpuSensors> make_amd_smi_sensors();

}  // namespace waveprof::launch
