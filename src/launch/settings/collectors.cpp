#include "launch/settings/collectors.h"

#include <elf.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/files.h"
#include "base/job.h"
#include "base/text.h"
#include "binary/elf_file.h"
#include "launch/sampling.h"
#include "launch/series/cpu_events.h"

namespace waveprof::launch {
namespace {

constexpr double kUsualOverflowPeriod = 100'000;

// The ROCM_DOMAINS that a Plan has no member for: the name, a group that includes it, the variable.
constexpr const char* kRocmDomains[][3] = {
    {"hip_compiler_api", "hip_api", "WAVEPROF_HIP_COMPILER_API"},
    {"hsa_core_api", "hsa_api", "WAVEPROF_HSA_CORE_API"},
    {"hsa_amd_ext_api", "hsa_api", "WAVEPROF_HSA_AMD_API"},
    {"hsa_image_ext_api", "hsa_api", "WAVEPROF_HSA_IMAGE_API"},
    {"hsa_finalize_ext_api", "hsa_api", "WAVEPROF_HSA_FINALIZER_API"},
    {"rccl_api", "", "WAVEPROF_RCCL_API"},
    {"scratch_memory", "", "WAVEPROF_SCRATCH"},
    {"rocdecode_api", "", "WAVEPROF_ROCDECODE_API"},
    {"rocjpeg_api", "", "WAVEPROF_ROCJPEG_API"},
};

// A sampler's own value, or else the one that all share.
double sampler_number(const Settings& settings, const std::string& sampler, const char* what) {
  const double own = settings.real(fmt::format("SAMPLING_{}_{}", sampler, what));
  return own >= 0 ? own : settings.real(fmt::format("SAMPLING_{}", what));
}

// False if the sampler has no thread to sample.
bool fill_rule(const Settings& settings, const std::string& sampler, SampleRule& rule) {
  const std::string own = fmt::format("SAMPLING_{}_TIDS", sampler);
  const IndexSet threads = settings.indexes(settings.text(own).empty() ? "SAMPLING_TIDS" : own);
  rule.threads = threads.members();
  rule.delay_seconds = sampler == "OVERFLOW" ? settings.real("SAMPLING_DELAY")
                                             : sampler_number(settings, sampler, "DELAY");
  return !threads.is_none();
}

void add_kokkos(const Settings& settings, Plan& plan) {
  const std::string library = collector_library("kokkos");
  for (const char* name : {"KOKKOS_TOOLS_LIBS", "KOKKOS_PROFILE_LIBRARY"}) {
    const std::string other = environment(name);
    if (!other.empty())
      warn("{} names another tool, {}, which is left out of this run", name, other);
    plan.environment[name] = library;
  }
  for (const char* name : {"KERNEL_LOGGER", "DEEP_COPY"}) {
    const bool on = settings.flag(fmt::format("KOKKOSP_{}", name));
    plan.environment[fmt::format("WAVEPROF_KOKKOS_{}", name)] = on ? "1" : "0";
  }
  plan.environment["WAVEPROF_KOKKOS_PREFIX"] = settings.text("KOKKOSP_PREFIX");
  plan.environment["WAVEPROF_KOKKOS_NAME_LIMIT"] = settings.text("KOKKOSP_NAME_LENGTH_MAX");
}

bool links_mpi(const std::string& program) {
  try {
    const binary::ElfFile file(find_program(program));
    const std::vector<std::string_view> needed = file.dynamic_strings(DT_NEEDED);
    return std::any_of(needed.begin(), needed.end(),
                       [](std::string_view name) { return name.starts_with("libmpi"); });
  } catch (const Error&) {
    return false;  // a script, say
  }
}

// A program that looks for MPI_Init at run time would take the wrappers for MPI. So unless they
// were asked for, they go only where MPI is expected; the agent passes them to mpirun's ranks.
void add_mpi(const Settings& settings, Plan& plan) {
  const std::string library = collector_library("mpi");
  // Generated config files name every setting, so a line in one is no request.
  if (settings.origin("USE_MPIP") > Settings::Origin::kFile || job_place().rank >= 0 ||
      (!plan.command.empty() && links_mpi(plan.command[0]))) {
    return plan.preload.push_back(library);
  }
  // LD_PRELOAD is split at blanks; the agent's own folder is on the search path then.
  plan.environment["WAVEPROF_RANK_PRELOAD"] =
      library.find(' ') == std::string::npos ? library : file_name(library);
}

void add_pthread(const Settings& settings, const char* library,
                 const std::vector<std::string>& kinds, Plan& plan) {
  bool any = false;
  for (const std::string& kind : kinds) {
    if (!settings.flag("TRACE_THREAD_" + kind)) continue;
    plan.environment["WAVEPROF_PTHREAD_" + kind] = "1";
    any = true;
  }
  if (any) plan.preload.push_back(collector_library(library));
}

}  // namespace

uint64_t seconds_to_ns(double seconds) {
  return static_cast<uint64_t>(std::round(std::max(0.0, seconds) * 1e9));
}

void add_gpu_tracing(const Settings& settings, Plan& plan) {
  const std::vector<std::string> domains = settings.list("ROCM_DOMAINS");
  const auto wanted = [&](std::string_view name, std::string_view group = "") {
    const auto names_it = [&](const std::string& word) { return word == name || word == group; };
    return settings.flag("USE_ROCM") && std::any_of(domains.begin(), domains.end(), names_it);
  };
  plan.runtime_api = wanted("hip_runtime_api", "hip_api");
  plan.driver_api = wanted("hsa_core_api", "hsa_api");
  plan.kernels = wanted("kernel_dispatch");
  plan.copies = wanted("memory_copy");
  plan.allocations = wanted("memory_allocation");
  for (const auto& [name, group, variable] : kRocmDomains) {
    plan.environment[variable] = wanted(name, group) ? "1" : "0";
  }
  if (wanted("page_migration")) warn("ROCPROFSYS_ROCM_DOMAINS: page_migration is not traced");
  std::vector<std::string> counters = settings.list("ROCM_EVENTS");
  for (std::string& counter : counters) counter = counter.substr(0, counter.find(":device="));
  if (!counters.empty() && settings.flag("USE_ROCM")) {
    plan.environment["WAVEPROF_COUNTERS"] = join(counters, ",");
  }
}

bool samples_stacks(const Settings& settings) {
  return settings.flag("USE_SAMPLING") || settings.text("MODE") == "sampling";
}

void add_stack_sampling(const Settings& settings, Plan& plan) {
  if (!samples_stacks(settings)) return;
  StackSampling sampling;
  const bool wall = settings.flag("SAMPLING_REALTIME");
  const bool overflow = settings.flag("SAMPLING_OVERFLOW");
  const bool cpu = settings.flag("SAMPLING_CPUTIME") || (!wall && !overflow);
  plan.sample_hz = cpu && fill_rule(settings, "CPUTIME", sampling.cpu)
                       ? sampler_number(settings, "CPUTIME", "FREQ")
                       : 0;
  if (wall && fill_rule(settings, "REALTIME", sampling.wall)) {
    sampling.wall_hz = sampler_number(settings, "REALTIME", "FREQ");
  }
  if (overflow && fill_rule(settings, "OVERFLOW", sampling.overflow)) {
    const double period = settings.real("SAMPLING_OVERFLOW_FREQ");
    for (const CpuEvent& event : usable_cpu_events({settings.text("SAMPLING_OVERFLOW_EVENT")})) {
      sampling.overflow_event = {
          event.name, event.type, event.config,
          static_cast<uint64_t>(period >= 1 ? period : kUsualOverflowPeriod)};
    }
  }
  sampling.duration_seconds = settings.real("SAMPLING_DURATION");
  sampling.own_frames = settings.flag("SAMPLING_KEEP_INTERNAL");
  add_sampling(plan, sampling);
}

void add_runtimes(const Settings& settings, Plan& plan) {
  if (settings.flag("USE_MPIP")) add_mpi(settings, plan);
  if (settings.flag("USE_RCCLP")) plan.preload.push_back(collector_library("nccl"));
  if (settings.flag("USE_OMPT")) plan.preload.push_back(collector_library("openmp"));
  if (settings.flag("USE_KOKKOSP")) add_kokkos(settings, plan);
  add_pthread(settings, "pthread", {"BARRIERS", "JOIN"}, plan);
  add_pthread(settings, "locks", {"LOCKS", "RW_LOCKS", "SPIN_LOCKS", "UNCONTENDED"}, plan);
}

}  // namespace waveprof::launch
