// The environment through which a target gets the agent and its settings.
#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "base/variables.h"
#include "launch/recording.h"

namespace waveprof::launch {
namespace {

using Rocm = Tracing::Rocm;

constexpr std::pair<std::optional<bool> Rocm::*, const char*> kRocmVariables[] = {
    {&Rocm::scratch, variable::kScratch},       {&Rocm::hip_compiler, variable::kHipCompilerApi},
    {&Rocm::hsa_core, variable::kHsaCoreApi},   {&Rocm::hsa_amd, variable::kHsaAmdApi},
    {&Rocm::hsa_image, variable::kHsaImageApi}, {&Rocm::hsa_finalizer, variable::kHsaFinalizerApi},
    {&Rocm::rccl, variable::kRcclApi},          {&Rocm::rocdecode, variable::kRocDecodeApi},
    {&Rocm::rocjpeg, variable::kRocJpegApi},
};

// Adds to a list that the plan or the user's environment may have begun.
void extend(Variables& variables, const char* name, const std::string& entry) {
  std::string& list = variables.try_emplace(name, environment(name)).first->second;
  if (!list.empty() && !list.ends_with(':')) list += ':';
  list += entry;
}

void preload(Variables& variables, const std::string& library, bool is_ours) {
  if (library.find(':') != std::string::npos) {
    fail("cannot preload {}: the loader takes no colon in a path; move it", library);
  }
  const auto spell = [is_ours](const std::string& path) {
    return is_ours ? for_glibc_only(path) : path;
  };
  if (library.find(' ') == std::string::npos)
    return extend(variables, variable::kLdPreload, spell(library));
  // LD_PRELOAD is split at blanks too, but the search path is not.
  extend(variables, variable::kLdLibraryPath, spell(parent_folder(library)));
  extend(variables, variable::kLdPreload, file_name(library));
}

// The agent brings in the collector for ROCm itself.
void add_cuda_collector(Variables& variables) {
  if (const std::string cuda = collector_library("cuda"); exists(cuda)) {
    for (const char* name : {variable::kCudaInjection, variable::kNvtxInjection}) {
      claim_tool_variable(variables, name, cuda);
    }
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

void set(Variables& variables, const char* name, uint64_t value) {
  variables[name] = std::to_string(value);
}

void add_tracing(const Tracing& tracing, Variables& variables) {
  set(variables, variable::kRanges, tracing.ranges);
  set(variables, variable::kKernels, tracing.kernels);
  set(variables, variable::kCopies, tracing.copies);
  set(variables, variable::kAllocations, tracing.allocations);
  set(variables, variable::kRuntimeApi, tracing.runtime_api);
  set(variables, variable::kDriverApi, tracing.driver_api);
  set(variables, variable::kOperators, tracing.operators || tracing.every_operator);
  set(variables, variable::kEveryOperator, tracing.every_operator);
  set(variables, variable::kTensorMemory, tracing.tensor_memory);
  set(variables, variable::kPageMigrations, tracing.page_migrations);
  for (const auto& [member, name] : kRocmVariables) {
    if (const std::optional<bool> on = tracing.rocm.*member) set(variables, name, *on);
  }
}

void add_schedule(const Plan& plan, Variables& variables) {
  // A monitored process on another host has no board to follow, and so never collects.
  set(variables, variable::kSelectedRegions,
      plan.selected_regions || plan.count_region_references || plan.monitoring);
  set(variables, variable::kCountRegionReferences, plan.count_region_references);
  set(variables, variable::kRingBytes, plan.ring_bytes);
  set(variables, variable::kPass, plan.pass);
  if (!plan.periods.empty()) variables[variable::kPeriods] = describe(plan.periods);
  if (plan.duration_ns == 0 || plan.attach) return;
  variables[variable::kPeriods] = describe({{.length_ns = plan.duration_ns}});
  set(variables, variable::kLeavesAfterPeriods, 1);
}

void add_probes(const Probes& probes, Variables& variables) {
  if (probes.socket.empty()) return;
  variables[variable::kProbeSocket] = probes.socket;
  set(variables, variable::kProbeLibraries, probes.in_libraries);
  variables[variable::kProbeInit] = join(probes.init_functions, ",");
  variables[variable::kProbeFini] = join(probes.fini_functions, ",");
}

std::string program_name(const Plan& plan) {
  return plan.command.empty() ? "" : plan.command[0];
}

}  // namespace

bool Tracing::any() const {
  const auto is_on = [this](const auto& entry) { return rocm.*entry.first == true; };
  return ranges || kernels || copies || allocations || runtime_api || driver_api ||
         page_migrations ||
         std::any_of(std::begin(kRocmVariables), std::end(kRocmVariables), is_on);
}

std::vector<std::string> target_libraries(const Plan& plan) {
  std::vector<std::string> libraries = plan.preload;
  if (!plan.causal_board.empty()) libraries.push_back(collector_library("causal"));
  for (std::string& wrappers : plan.runtimes.libraries(program_name(plan))) {
    libraries.push_back(std::move(wrappers));
  }
  if (plan.series.reads_at_regions()) libraries.push_back(collector_library("readings"));
  if (plan.probes) libraries.push_back(collector_library("probes"));
  return libraries;
}

Variables target_variables(const Plan& plan) {
  Variables variables = plan.environment;
  add_tracing(plan.tracing, variables);
  add_schedule(plan, variables);
  plan.in_kernels.add_variables(variables);
  plan.sampling.check();
  plan.runtimes.add_variables(program_name(plan), variables);
  plan.series.add_variables(variables);
  if (plan.python) plan.python->add_variables(variables);
  if (plan.probes) add_probes(*plan.probes, variables);
  if (!plan.causal_board.empty()) {
    variables[variable::kCausalBoard] = plan.causal_board;
    set(variables, variable::kCausalPeriodNs, period_ns(plan.sampling.cpu_hz));
    set(variables, variable::kCausalTicksOnly, plan.sampling.ticks_only);
  }

  const std::string agent = collector_library("agent");
  if (!exists(agent)) fail("{} is missing; waveprof is not installed whole", agent);
  preload(variables, agent, true);
  for (const std::string& library : target_libraries(plan)) {
    preload(variables, library, std::ranges::count(plan.preload, library) == 0);
  }
  add_cuda_collector(variables);
  // AddressSanitizer otherwise refuses to start behind any preloaded library.
  extend(variables, "ASAN_OPTIONS", "verify_asan_link_order=0");
  return variables;
}

}  // namespace waveprof::launch
