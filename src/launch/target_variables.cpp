// The environment through which a target gets the agent and its settings.
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "launch/amd/installation.h"
#include "launch/recording.h"

namespace waveprof::launch {
namespace {

// Adds to a list that the plan or the user's environment may have begun.
void extend(Variables& variables, const char* name, const std::string& entry) {
  std::string& list = variables.try_emplace(name, environment(name)).first->second;
  if (!list.empty() && !list.ends_with(':')) list += ':';
  list += entry;
}

void preload(Variables& variables, const std::string& library) {
  if (library.find(':') != std::string::npos) {
    fail("cannot preload {}: the loader takes no colon in a path; move it", library);
  }
  if (library.find(' ') == std::string::npos) return extend(variables, "LD_PRELOAD", library);
  // LD_PRELOAD is split at blanks too, but the search path is not.
  extend(variables, "LD_LIBRARY_PATH", parent_folder(library));
  extend(variables, "LD_PRELOAD", file_name(library));
}

void add_gpu_collectors(Variables& variables) {
  if (const std::string cuda = collector_library("cuda"); exists(cuda)) {
    for (const char* name : {"CUDA_INJECTION64_PATH", "NVTX_INJECTION64_PATH"}) {
      const std::string other = environment(name);
      if (!other.empty() && other != cuda)
        warn("{} names another tool, {}, which is left out of this run", name, other);
      variables.try_emplace(name, cuda);
    }
  }
  if (const std::string rocm = collector_library("rocm");
      exists(rocm) && !variables.contains("ROCP_TOOL_LIBRARIES") && can_load_rocm_collector()) {
    // Of several entries, the SDK drops a last one that no colon follows.
    extend(variables, "ROCP_TOOL_LIBRARIES",
           environment("ROCP_TOOL_LIBRARIES").empty() ? rocm : rocm + ":");
  }
}

std::string describe(const std::vector<Period>& periods) {
  std::vector<std::string> pieces;
  pieces.reserve(periods.size());
  for (const Period& period : periods) {
    pieces.push_back(fmt::format("{}:{}:{}", period.delay_ns, period.length_ns, period.repeats));
  }
  return join(pieces, ",");
}

}  // namespace

std::string collector_library(std::string_view name) {
  return installed_path(fmt::format("lib/waveprof/libwaveprof-{}.so", name));
}

Variables target_variables(const Plan& plan) {
  Variables variables = plan.environment;
  const auto set = [&](const char* name, uint64_t value) {
    variables.try_emplace(name, std::to_string(value));
  };
  set("WAVEPROF_RANGES", plan.ranges);
  set("WAVEPROF_KERNELS", plan.kernels);
  set("WAVEPROF_COPIES", plan.copies);
  set("WAVEPROF_ALLOCATIONS", plan.allocations);
  set("WAVEPROF_RUNTIME_API", plan.runtime_api);
  set("WAVEPROF_DRIVER_API", plan.driver_api);
  set("WAVEPROF_SAMPLE_PERIOD_NS", plan.sample_hz > 0 ? 1e9 / plan.sample_hz : 0);
  set("WAVEPROF_SELECTED_REGIONS", plan.selected_regions || plan.count_region_references);
  set("WAVEPROF_COUNT_REGION_REFERENCES", plan.count_region_references);
  set("WAVEPROF_RING_BYTES", plan.ring_bytes);
  set("WAVEPROF_PASS", plan.pass);
  if (!plan.periods.empty()) variables["WAVEPROF_PERIODS"] = describe(plan.periods);

  const std::string agent = collector_library("agent");
  if (!exists(agent)) fail("{} is missing; waveprof is not installed whole", agent);
  preload(variables, agent);
  for (const std::string& library : plan.preload) preload(variables, library);
  add_gpu_collectors(variables);
  // AddressSanitizer otherwise refuses to start behind any preloaded library.
  extend(variables, "ASAN_OPTIONS", "verify_asan_link_order=0");
  return variables;
}

}  // namespace waveprof::launch
