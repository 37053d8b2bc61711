#include "launch/gpu/thread_trace_request.h"

#include <fmt/core.h>

#include "agent/rocm/sdk_types.h"
#include "base/text.h"
#include "base/variables.h"

namespace waveprof::launch {

void ThreadTraceRequest::add_variables(Variables& variables) const {
  using sdk::TraceSetting;
  std::vector<std::string> settings;
  const auto add = [&settings](TraceSetting setting, uint64_t value) {
    settings.push_back(fmt::format("{}={}", static_cast<uint32_t>(setting), value));
  };
  add(TraceSetting::kTargetUnit, target_unit);
  add(TraceSetting::kSimdSelect, simds);
  add(TraceSetting::kShaderEngineMask, engine_mask);
  add(TraceSetting::kBufferSize, buffer_bytes);
  if (serialize_all) add(TraceSetting::kSerializeAll, 1);
  if (counter_period > 0) add(TraceSetting::kCounterPeriod, counter_period);
  if (counts_target_only) add(TraceSetting::kCounterExcludeMask, ~(uint32_t{1} << target_unit));
  if (waves_only) add(TraceSetting::kNoDetail, 1);
  variables[variable::kThreadTrace] = join(settings, ",");
  variables[variable::kThreadTraceGpus] = comma_separated(gpus);
  variables[variable::kThreadTraceKernels] = std::to_string(consecutive_kernels);

  std::vector<std::string> pairs;
  pairs.reserve(counters.size());
  for (const auto& [name, mask] : counters) pairs.push_back(fmt::format("{}={}", name, mask));
  if (!pairs.empty()) variables[variable::kThreadTraceCounters] = join(pairs, ",");
}

}  // namespace waveprof::launch
