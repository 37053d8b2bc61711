#include "launch/gpu/vendor.h"

#include "base/files.h"
#include "base/text.h"
#include "launch/amd/amd_vendor.h"
#include "launch/amd/topology.h"
#include "launch/nvidia/nvidia_vendor.h"

namespace waveprof::launch {

uint64_t Gpu::number(const std::string& fact, uint64_t otherwise) const {
  const auto found = facts.find(fact);
  return found == facts.end() ? otherwise : parse_unsigned(found->second).value_or(otherwise);
}

std::vector<FoundGpu> find_gpus() {
  std::vector<FoundGpu> found;
  for (const std::shared_ptr<GpuVendor>& vendor : {make_amd_vendor(), make_nvidia_vendor()}) {
    if (vendor == nullptr) continue;
    for (Gpu& gpu : vendor->gpus()) found.push_back({vendor, std::move(gpu)});
  }
  return found;
}

bool has_gpu_driver() {
  return exists(system_path("/dev/nvidiactl")) || exists(system_path("/dev/kfd"));
}

}  // namespace waveprof::launch
