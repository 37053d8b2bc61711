#include "launch/series/gpu_sensors.h"

#include "launch/amd/smi_sensors.h"

namespace waveprof::launch {

std::vector<std::unique_ptr<GpuSensors>> installed_gpu_sensors() {
  std::vector<std::unique_ptr<GpuSensors>> installed;
  installed.push_back(make_amd_smi_sensors());
  installed.push_back(make_nvml_sensors());
  std::erase(installed, nullptr);
  return installed;
}

}  // namespace waveprof::launch
