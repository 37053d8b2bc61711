#include "compat/systems/translate.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "compat/systems/windows.h"

namespace waveprof::compat {
namespace {

using launch::Plan;
using Rocm = launch::Tracing::Rocm;

constexpr double kUsualOverflowPeriod = 100'000;

struct RocmDomain {
  const char* name;
  const char* group;  // a name that includes it
  std::optional<bool> Rocm::* member;
};

constexpr RocmDomain kRocmDomains[] = {
    {"hip_compiler_api", "hip_api", &Rocm::hip_compiler},
    {"hsa_core_api", "hsa_api", &Rocm::hsa_core},
    {"hsa_amd_ext_api", "hsa_api", &Rocm::hsa_amd},
    {"hsa_image_ext_api", "hsa_api", &Rocm::hsa_image},
    {"hsa_finalize_ext_api", "hsa_api", &Rocm::hsa_finalizer},
    {"rccl_api", "", &Rocm::rccl},
    {"scratch_memory", "", &Rocm::scratch},
    {"rocdecode_api", "", &Rocm::rocdecode},
    {"rocjpeg_api", "", &Rocm::rocjpeg},
};

constexpr const char* kUntracedDomains[] = {
    "kfd_page_fault",           "kfd_event_page_fault", "kfd_queue",   "kfd_event_queue",
    "kfd_event_unmap_from_gpu", "hipfile_api",          "rocshmem_api"};

// A sampler's own value, or else the one that all share.
double sampler_number(const Settings& settings, const std::string& sampler, const char* what) {
  const double own = settings.real(fmt::format("SAMPLING_{}_{}", sampler, what));
  return own >= 0 ? own : settings.real(fmt::format("SAMPLING_{}", what));
}

// False if the sampler has no thread to sample.
bool fill_rule(const Settings& settings, const std::string& sampler, launch::SampleRule& rule) {
  const std::string own = fmt::format("SAMPLING_{}_TIDS", sampler);
  const launch::IndexSet threads =
      settings.indexes(settings.text(own).empty() ? "SAMPLING_TIDS" : own);
  if (!threads.members().empty()) rule.threads = threads.members();
  const double delay = sampler == "OVERFLOW" ? settings.real("SAMPLING_DELAY")
                                             : sampler_number(settings, sampler, "DELAY");
  if (delay > 0) rule.delay_seconds = delay;
  return !threads.is_none();
}

void add_sampling(const Settings& settings, launch::StackSampling& sampling) {
  const std::string timer = to_lower(settings.text("SAMPLING_TIMER"));
  const bool wall = settings.flag("SAMPLING_REALTIME") || timer.find("real") != std::string::npos;
  const bool overflow = settings.flag("SAMPLING_OVERFLOW");
  const bool cpu = settings.flag("SAMPLING_CPUTIME") || timer.find("cpu") != std::string::npos ||
                   (!wall && !overflow);
  sampling.cpu_hz = cpu && fill_rule(settings, "CPUTIME", sampling.cpu)
                        ? sampler_number(settings, "CPUTIME", "FREQ")
                        : 0;
  if (wall && fill_rule(settings, "REALTIME", sampling.wall)) {
    sampling.wall_hz = sampler_number(settings, "REALTIME", "FREQ");
  }
  if (overflow && fill_rule(settings, "OVERFLOW", sampling.overflow)) {
    const double period = settings.real("SAMPLING_OVERFLOW_FREQ");
    for (const launch::CpuEvent& event :
         launch::usable_cpu_events({settings.text("SAMPLING_OVERFLOW_EVENT")})) {
      sampling.overflow_event = {
          event.name, event.type, event.config,
          static_cast<uint64_t>(period >= 1 ? period : kUsualOverflowPeriod)};
    }
  }
  if (const double duration = settings.real("SAMPLING_DURATION"); duration > 0)
    sampling.duration_seconds = duration;
  sampling.own_frames = settings.flag("SAMPLING_KEEP_INTERNAL");
}

void add_runtimes(const Settings& settings, launch::Runtimes& runtimes) {
  using Mpi = launch::Runtimes::Mpi;
  runtimes.mpi = settings.asked_for("USE_MPIP") ? Mpi::kEverywhere : Mpi::kWhereExpected;
  if (!settings.flag("USE_MPIP")) runtimes.mpi = Mpi::kOff;
  runtimes.nccl |= settings.flag("USE_RCCLP");
  runtimes.openmp |= settings.flag("USE_OMPT");
  runtimes.pthread = {.mutexes = settings.flag("TRACE_THREAD_LOCKS"),
                      .rw_locks = settings.flag("TRACE_THREAD_RW_LOCKS"),
                      .spin_locks = settings.flag("TRACE_THREAD_SPIN_LOCKS"),
                      .uncontended = settings.flag("TRACE_THREAD_UNCONTENDED"),
                      .barriers = settings.flag("TRACE_THREAD_BARRIERS"),
                      .joins = settings.flag("TRACE_THREAD_JOIN")};
  if (!runtimes.kokkos && !settings.flag("USE_KOKKOSP")) return;
  runtimes.kokkos = {
      .deep_copies = settings.flag("KOKKOSP_DEEP_COPY"),
      .prints_events = settings.flag("KOKKOSP_KERNEL_LOGGER"),
      .name_prefix = settings.text("KOKKOSP_PREFIX"),
      .name_limit = static_cast<uint64_t>(settings.integer("KOKKOSP_NAME_LENGTH_MAX"))};
}

void warn_of_what_is_not_recorded(const Settings& settings) {
  for (const Setting& setting : all_settings()) {
    if (setting.in_category("not_recorded") && settings.flag(setting.name))
      warn("{}: {}", settings.where(setting.name), setting.description);
  }
}

}  // namespace

uint64_t seconds_to_ns(double seconds) {
  return static_cast<uint64_t>(std::round(std::max(0.0, seconds) * 1e9));
}

void set_gpu_tracing(const Settings& settings, Plan& plan) {
  const std::vector<std::string> domains = settings.list("ROCM_DOMAINS");
  const auto wanted = [&](std::string_view name, std::string_view group = "") {
    const auto names_it = [&](const std::string& word) { return word == name || word == group; };
    return settings.flag("USE_ROCM") && std::any_of(domains.begin(), domains.end(), names_it);
  };
  plan.tracing.runtime_api = wanted("hip_runtime_api", "hip_api");
  plan.tracing.driver_api = wanted("hsa_core_api", "hsa_api");
  plan.tracing.kernels = wanted("kernel_dispatch");
  plan.tracing.copies = wanted("memory_copy");
  plan.tracing.allocations = wanted("memory_allocation");
  for (const auto& [name, group, member] : kRocmDomains) {
    plan.tracing.rocm.*member = wanted(name, group);
  }
  plan.tracing.page_migrations = settings.flag("USE_UNIFIED_MEMORY_PROFILING") ||
                                 wanted("page_migration", "kfd_events") ||
                                 wanted("kfd_page_migrate", "kfd_event_page_migrate");
  for (const char* name : kUntracedDomains) {
    if (wanted(name)) warn("{}: {} is not traced", settings.where("ROCM_DOMAINS"), name);
  }
  if (!settings.list("GPU_PERF_COUNTERS").empty())
    plan.gpu_sampling = {.is_on = true, .was_asked_for = true};
  std::vector<std::string> counters = settings.list("ROCM_EVENTS");
  for (std::string& counter : counters) counter = counter.substr(0, counter.find(":device="));
  if (!counters.empty() && settings.flag("USE_ROCM")) {
    plan.in_kernels.counter_sets = {counters};
  }
}

bool samples_stacks(const Settings& settings) {
  return settings.flag("USE_SAMPLING") || settings.text("MODE") == "sampling";
}

SystemsOutputs translate(const Settings& settings, OutputPlace place, Plan& plan) {
  plan.environment.insert(settings.exports().begin(), settings.exports().end());
  warn_of_what_is_not_recorded(settings);
  if (samples_stacks(settings)) add_sampling(settings, plan.sampling);
  add_windows(settings, plan);
  add_runtimes(settings, plan.runtimes);
  add_series(settings, plan.series);
  return {.place = std::move(place),
          .numbered = settings.flag("USE_PID"),
          .names_files = settings.integer("VERBOSE") >= 0,
          .call_graphs = call_graph_outputs(settings),
          .gpu_counter_graphs = !settings.list("ROCM_EVENTS").empty(),
          .perfetto_file = settings.flag("TRACE") ? settings.text("PERFETTO_FILE") : "",
          .group_by_queue = settings.flag("ROCM_GROUP_BY_QUEUE"),
          .rocpd = settings.flag("USE_ROCPD"),
          .omissions = omissions_of(settings, plan)};
}

}  // namespace waveprof::compat
