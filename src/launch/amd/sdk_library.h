// rocprofiler-sdk in one of the launcher's own processes. It answers queries with no tool and no
// runtime. Every failure is an Error.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "agent/rocm/sdk_functions.h"

namespace waveprof::launch {

class SdkLibrary {
 public:
  // Without a path, that of the launcher's ROCm.
  explicit SdkLibrary(const std::string& path = "");

  const sdk::Functions* operator->() const { return &api_; }
  // Fails with "rocprofiler-sdk cannot <action>" unless `status` is success.
  void check(sdk::Status status, std::string_view action) const;

  std::vector<sdk::Agent> gpus() const;
  // Call it before anything that involves counters, or the SDK may end the process.
  void need_counter_definitions() const;
  std::vector<sdk::CounterInfo> counters(sdk::Handle agent) const;

 private:
  sdk::Functions api_;
};

}  // namespace waveprof::launch
