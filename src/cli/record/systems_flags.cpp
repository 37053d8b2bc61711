// Runtimes, series, counters and profiles. These flags write the same settings as
// rocprof-sys-run's.
#include "base/error.h"
#include "base/job.h"
#include "base/text.h"
#include "cli/record/flag_group.h"
#include "cli/systems/outputs.h"
#include "cli/systems/setting_flags.h"
#include "launch/settings/collectors.h"
#include "launch/settings/windows.h"

namespace waveprof::cli {
namespace {

using Words = Options::Words;

constexpr std::pair<const char*, const char*> kRecordDefaults[] = {
    {"TRACE", "off"},
    {"TRACE_THREAD_BARRIERS", "off"},
    {"TRACE_THREAD_JOIN", "off"},
    {"USE_AMD_SMI", "off"},
    {"PROCESS_SAMPLING_FREQ", "100"},
    {"SAMPLING_INCLUDE_INLINES", "on"},
    {"TIME_OUTPUT", "off"},
    {"COUT_OUTPUT", "on"},
    {"CONFIG_FILE", ""},
};

class SystemsFlags final : public FlagGroup {
 public:
  void declare(Options& options, launch::Plan& /*plan*/, const std::string& amd_name) override {
    is_active_ = amd_name.empty();
    if (!is_active_) return;
    for (const auto& [name, value] : kRecordDefaults) settings_.set_default(name, value);
    SettingFlags flags(options, settings_);
    declare_runtimes(options, flags);
    declare_series(options, flags);
    declare_profiles(options, flags);
  }

  void prepare(launch::Plan& plan) override {
    if (!is_active_) return;
    // Variables that were meant for rocprof-sys count only on request.
    if (reads_config_) settings_.load();
    if (!settings_.flag("PROFILE") && settings_.given("TIMEMORY_COMPONENTS")) {
      settings_.set("PROFILE", "on");
    }
    plan.environment.insert(settings_.exports().begin(), settings_.exports().end());
    if (settings_.given("USE_ROCM") || settings_.given("ROCM_DOMAINS") ||
        settings_.given("ROCM_EVENTS")) {
      launch::add_gpu_tracing(settings_, plan);
    }
    launch::add_stack_sampling(settings_, plan);
    launch::add_windows(settings_, plan);
    launch::add_runtimes(settings_, plan);
    counters_ = launch::add_series(settings_, plan);
  }

  void finished(const launch::Plan& plan) override {
    if (!is_active_ || (!asks_for_files(settings_) && counters_.empty())) return;
    settings_.set_default("OUTPUT_PATH", plan.folder);
    settings_.set_default("USE_PID", job_place().rank >= 0 ? "on" : "off");
    write_systems_outputs(
        {settings_, launch::PathKeys(plan.command, &settings_), plan, counters_, stderr, false});
  }

 private:
  void declare_runtimes(Options& options, SettingFlags& flags) {
    options.group("Runtimes");
    flags.add("--mpi", {"USE_MPIP"},
              "Trace MPI calls, with their peers and bytes (default: in ranks, and in a program "
              "that is linked to MPI)");
    flags.add("--openmp", {"USE_OMPT"}, "Trace OpenMP regions, loops, tasks and waits");
    flags.add("--kokkos", {"USE_KOKKOSP", "KOKKOSP_DEEP_COPY"},
              "Trace Kokkos kernels, fences, copies and regions");
    flags.add("--nccl", {"USE_RCCLP"}, "Trace NCCL and RCCL calls, with their bytes");
    const auto locks = [this](const Words& words) {
      for (const char* kind : {"LOCKS", "RW_LOCKS", "SPIN_LOCKS", "BARRIERS", "JOIN"}) {
        settings_.set(std::string("TRACE_THREAD_") + kind, "on");
      }
      settings_.set("TRACE_THREAD_UNCONTENDED", words == Words{"all"} ? "on" : "off");
    };
    options
        .each("--locks", 0, 1, locks,
              "Trace pthread joins, barriers and the locks that had to wait, or all lock calls")
        .choices({"contended", "all"});
  }

  void declare_series(Options& options, SettingFlags& flags) {
    options.group("Series and CPU counters");
    const auto series = [this](const Words& words) {
      if (words.empty()) settings_.set("CPU_FREQ_ENABLED", "on");
      if (words.empty()) settings_.set_default("USE_AMD_SMI", "on");
      for (const std::string& word : words) {
        if (word == "cpu") settings_.set_default("SAMPLING_CPUS", "all");
        if (word != "cpu") settings_.set(word == "gpu" ? "USE_AMD_SMI" : "CPU_FREQ_ENABLED", "on");
      }
    };
    options
        .each("--series", 0, 3, series,
              "Record over time: the processes' load, memory and I/O; each CPU's frequency and "
              "load; each GPU's load, power, clocks and memory (default: process and gpu)")
        .choices({"process", "cpu", "gpu"});
    flags.add("--series-hz", {"PROCESS_SAMPLING_FREQ"}, "Readings a second (default 100)");
    flags.add("--series-cpus", {"SAMPLING_CPUS"}, "Record these CPUs, such as 0-3");
    flags
        .add_positional("--series-gpus", 1, {"SAMPLING_GPUS"}, {"USE_AMD_SMI"}, "Record these GPUs")
        .label("LIST");
    flags.add("--cpu-counters", {"PAPI_EVENTS"},
              "Count these, by PAPI preset or libpfm name; 'waveprof avail -H' lists them");
  }

  void declare_profiles(Options& options, SettingFlags& flags) {
    options.group("Profiles and settings");
    const auto profile = [this](const Words& words) {
      settings_.set("PROFILE", "on");
      if (words == Words{"flat"}) settings_.set("FLAT_PROFILE", "on");
    };
    options
        .each("--profile", 0, 1, profile,
              "Print profiles of regions and samples, and save them in the capture's folder")
        .choices({"tree", "flat"});
    flags.add("--components", {"TIMEMORY_COMPONENTS"},
              "What they measure for each region; 'waveprof avail -C' lists the choices");
    const auto config = [this](const Words& files) {
      reads_config_ = true;
      if (!files.empty()) settings_.set("CONFIG_FILE", join(files, ":"));
    };
    options
        .each("--config", 0, Options::kUnlimited, config,
              "Obey the ROCPROFSYS_ variables, and these config files")
        .label("[FILE]");
    const auto set = [this](const Words& words) {
      const size_t equals = words[0].find('=');
      if (equals == std::string::npos) fail_usage("expected NAME=VALUE, found '{}'", words[0]);
      settings_.set(words[0].substr(0, equals), words[0].substr(equals + 1));
    };
    options.each("--setting", 1, 1, set, "Change one of the settings that 'waveprof avail' lists")
        .label("NAME=VALUE");
  }

  launch::Settings settings_;
  std::vector<std::string> counters_;
  bool is_active_ = false;
  bool reads_config_ = false;
};

const FlagGroupRegistration<SystemsFlags> kRegistration(40);

}  // namespace
}  // namespace waveprof::cli
