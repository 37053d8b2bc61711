#include "launch/amd/sdk_library.h"

#include "agent/rocm/installations.h"
#include "base/error.h"
#include "launch/amd/installation.h"
#include "launch/gpu/vendor_library.h"

namespace waveprof::launch {

SdkLibrary::SdkLibrary(const std::string& path) {
  const VendorLibrary library(
      path.empty() ? rocm_library_candidates(rocm::kSdkLibrary) : std::vector{path},
      "install rocprofiler-sdk (ROCm 7 or later), or set ROCM_PATH");
  api_.bind(library.handle());
  if (!sdk::is_supported(api_.version())) {
    fail("{} is version {}, and waveprof's collector needs version {} (ROCm 7 or later)",
         library.path(), sdk::text_of_version(api_.version()), sdk::kMajorVersion);
  }
}

void SdkLibrary::check(sdk::Status status, std::string_view action) const {
  if (status == sdk::Status::kSuccess) return;
  fail("rocprofiler-sdk cannot {}: {}", action, sdk::or_empty(api_.get_status_string(status)));
}

std::vector<sdk::Agent> SdkLibrary::gpus() const {
  std::vector<sdk::Agent> all;
  check(api_.list_agents(all), "list the GPUs");
  std::erase_if(all, [](const sdk::Agent& agent) { return agent.type != sdk::AgentType::kGpu; });
  return all;
}

void SdkLibrary::need_counter_definitions() const {
  if (!rocm::find_counter_definitions(api_.path(), api_.version()).empty()) return;
  fail("{}: {}", api_.path(), rocm::kNoCounterDefinitions);
}

std::vector<sdk::CounterInfo> SdkLibrary::counters(sdk::Handle agent) const {
  need_counter_definitions();
  std::vector<sdk::CounterInfo> all;
  check(api_.list_counters(agent, all), "list this GPU's counters");
  return all;
}

}  // namespace waveprof::launch
