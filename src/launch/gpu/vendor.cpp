#include "launch/gpu/vendor.h"

#include "launch/amd/amd_vendor.h"
#include "launch/nvidia/nvidia_vendor.h"

namespace waveprof::launch {

std::vector<FoundGpu> find_gpus() {
  std::vector<FoundGpu> found;
  for (const std::shared_ptr<GpuVendor>& vendor : {make_amd_vendor(), make_nvidia_vendor()}) {
    if (vendor == nullptr) continue;
    for (Gpu& gpu : vendor->gpus()) found.push_back({vendor, std::move(gpu)});
  }
  return found;
}

}  // namespace waveprof::launch
