#include "launch/amd/amd_vendor.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <set>

#include "analysis/metrics/chips.h"
#include "base/error.h"
#include "base/text.h"
#include "base/variables.h"
#include "launch/amd/sdk_library.h"
#include "launch/amd/topology.h"
#include "launch/gpu/pass_planner.h"

namespace waveprof::launch {
namespace {

sdk::Handle agent_of(const SdkLibrary& sdk, const Gpu& gpu) {
  const auto node = gpu.facts.find("node");
  for (const sdk::Agent& agent : sdk.gpus()) {
    if (node != gpu.facts.end() && node->second == std::to_string(agent.node_id)) return agent.id;
  }
  fail("rocprofiler-sdk does not know GPU {} ({})", gpu.index, gpu.name);
}

// The SDK gives a counter and its accumulated form one id, and so would mix their values. Returns
// the plain ones that it has taken out of `groups` for that reason.
CounterSet take_out_accumulated(std::vector<CounterSet>& groups) {
  constexpr std::string_view kSuffix = "_ACCUM";
  std::set<std::string> levels;
  for (const CounterSet& group : groups) {
    for (const std::string& name : group) {
      if (name.ends_with(kSuffix)) levels.insert(name.substr(0, name.size() - kSuffix.size()));
    }
  }
  std::set<std::string> taken;
  for (CounterSet& group : groups) {
    std::erase_if(group, [&](const std::string& name) {
      const bool is_level =
          levels.contains(name) ||
          (name.ends_with("_sum") && levels.contains(name.substr(0, name.size() - 4)));
      if (is_level) taken.insert(name);
      return is_level;
    });
  }
  return {taken.begin(), taken.end()};
}

// Makes the SDK work through all its definitions. It throws or aborts at one that it cannot use.
void try_definitions(const SdkLibrary& sdk, const std::string& yaml) {
  sdk.check(sdk->load_counter_definition(yaml.data(), yaml.size(), sdk::kAppendDefinitions),
            "take definitions");
  const auto ignore = [](sdk::Handle, const sdk::CounterDimension*, size_t, void*) {
    return sdk::Status::kSuccess;
  };
  for (const sdk::Agent& gpu : sdk.gpus()) {
    std::vector<sdk::CounterInfo> counters;
    // A GPU that it has no counters for says nothing about the definitions.
    if (sdk->list_counters(gpu.id, counters) != sdk::Status::kSuccess || counters.empty()) continue;
    sdk->iterate_counter_dimensions(counters.back().id, ignore, nullptr);
  }
}

SamplingMethod stochastic_defaults() {
  return {
      .name = "stochastic", .unit = "cycles", .default_interval = 1 << 20, .power_of_two = true};
}

SamplingMethod host_trap_defaults() {
  return {.name = "host_trap", .unit = "time", .default_interval = 512};
}

SamplingMethod method_of(const sdk::SamplingConfiguration& offered) {
  SamplingMethod method = offered.method == sdk::SamplingMethod::kHostTrap ? host_trap_defaults()
                                                                           : stochastic_defaults();
  method.unit = offered.unit == sdk::SamplingUnit::kTime     ? "time"
                : offered.unit == sdk::SamplingUnit::kCycles ? "cycles"
                                                             : "instructions";
  method.min_interval = offered.min_interval;
  method.max_interval = std::max(offered.min_interval, offered.max_interval);
  method.default_interval =
      std::clamp(method.default_interval, method.min_interval, method.max_interval);
  method.power_of_two = (offered.flags & sdk::kIntervalIsPowerOfTwo) != 0;
  return method;
}

std::vector<SamplingMethod> query_sampling(const SdkLibrary& sdk, sdk::Handle agent) {
  // Without this the SDK denies that it has PC sampling.
  setenv(variable::kPcSamplingBeta, "1", 0);
  std::vector<SamplingMethod> methods;
  const auto add = [](const sdk::SamplingConfiguration* all, size_t count, void* data) {
    for (size_t index = 0; index < count; ++index) {
      static_cast<std::vector<SamplingMethod>*>(data)->push_back(method_of(all[index]));
    }
    return sdk::Status::kSuccess;
  };
  if (const sdk::Status status = sdk->query_pc_sampling_agent_configurations(agent, add, &methods);
      status != sdk::Status::kSuccess) {
    warn("this GPU offers no PC sampling: {}", sdk::or_empty(sdk->get_status_string(status)));
  }
  std::stable_partition(methods.begin(), methods.end(),
                        [](const SamplingMethod& method) { return method.name == "stochastic"; });
  return methods;
}

class AmdVendor final : public GpuVendor {
 public:
  model::Vendor id() const override { return model::Vendor::kAmd; }
  bool replays_kernels() const override { return false; }
  std::vector<Gpu> gpus() override { return read_amd_gpus(); }

  std::vector<CounterInfo> counters(const Gpu& gpu) override {
    if (!sdk_) sdk_.emplace();
    const auto [known, is_new] = counters_.try_emplace(gpu.architecture);
    if (!is_new) return known->second;
    for (const sdk::CounterInfo& info : sdk_->counters(agent_of(*sdk_, gpu))) {
      if (info.is_constant) continue;
      known->second.push_back({sdk::or_empty(info.name), sdk::or_empty(info.description),
                               sdk::or_empty(info.block), sdk::or_empty(info.expression)});
    }
    return known->second;
  }

  void check_counters(const Gpu& gpu, const CounterSet& names) override {
    if (!can_ask_about(gpu)) return;
    std::vector<std::string> known;
    for (CounterInfo& info : counters(gpu)) known.push_back(std::move(info.name));
    const auto is_known = [&known](std::string_view name) {
      return std::find(known.begin(), known.end(), name) != known.end();
    };
    for (const std::string_view name : names) {
      // The collector derives these forms from the plain counter.
      const auto is_derived = [&](std::string_view suffix) {
        return name.ends_with(suffix) && is_known(name.substr(0, name.size() - suffix.size()));
      };
      if (is_known(name) || is_derived("[]") || is_derived("_sum") || is_derived("_ACCUM"))
        continue;
      const std::string meant = nearest(name, known);
      fail("the {} has no counter '{}'; {}", gpu.name, name,
           meant.empty() ? "`waveprof record --list-avail` lists those it has"
                         : fmt::format("did you mean '{}'?", meant));
    }
  }

  void check_access(const Gpu& gpu) override {
    if (const std::string problem = driver_access_problem(); !problem.empty()) throw Error(problem);
    if (const std::string problem = power_state_problem(gpu); !problem.empty()) warn("{}", problem);
  }

  std::vector<CounterSet> split_into_passes(const Gpu& gpu,
                                            const std::vector<CounterSet>& groups) override {
    Slots slots;
    for (const metrics::Architecture& architecture : metrics::architectures()) {
      if (architecture.name == gpu.architecture) slots = architecture.slots;
    }
    std::vector<CounterSet> together = groups;
    const CounterSet apart = take_out_accumulated(together);
    std::vector<CounterSet> passes = plan_passes(together, slots);
    for (CounterSet& pass : plan_passes({apart}, slots)) passes.push_back(std::move(pass));
    return passes;
  }

  std::vector<SamplingMethod> sampling_methods(const Gpu& gpu) override {
    if (can_ask_about(gpu)) return query_sampling(*sdk_, agent_of(*sdk_, gpu));
    if (gpu.architecture == "gfx908") return {};
    if (gpu.architecture == "gfx90a") return {host_trap_defaults()};
    return {stochastic_defaults(), host_trap_defaults()};
  }

 private:
  // Not about a GPU that is only planned for, nor under ROCm 6, where AMD's tools do the work, nor
  // where only the program will have an SDK.
  bool can_ask_about(const Gpu& gpu) {
    if (!gpu.facts.contains("node")) return false;
    try {
      if (!sdk_) sdk_.emplace();
      sdk_->need_counter_definitions();
    } catch (const Error&) {
      return false;
    }
    return true;
  }

  std::optional<SdkLibrary> sdk_;
  std::map<std::string, std::vector<CounterInfo>> counters_;  // by architecture
};

}  // namespace

std::shared_ptr<GpuVendor> make_amd_vendor() {
  return std::make_shared<AmdVendor>();
}

std::string usable_sdk_version() {
  return sdk::text_of_version(SdkLibrary()->version());
}

void check_counter_definitions(const std::string& yaml, const std::string& file) {
  constexpr int kRefused = 1;
  const pid_t child = fork();
  if (child == 0) {
    prctl(PR_SET_DUMPABLE, 0);
    try {
      const SdkLibrary sdk;
      sdk.need_counter_definitions();
      try_definitions(sdk, yaml);
    } catch (const Error&) {
      _exit(0);  // there is no SDK here to ask
    } catch (const std::exception& error) {
      warn("{}", error.what());
      _exit(kRefused);
    }
    _exit(0);
  }
  int status = 0;
  if (child > 0 && waitpid(child, &status, 0) == child && status != 0) {
    fail("rocprofiler-sdk cannot use the definitions in {}, and would end the program", file);
  }
}

std::string driver_access_problem() {
  const std::string device = system_path("/dev/kfd");
  if (access(device.c_str(), R_OK | W_OK) == 0) return "";
  return fmt::format(
      "cannot use {}: {}; join its group (usually render) and log in again, or give "
      "the container --device /dev/kfd --device /dev/dri",
      device, std::strerror(errno));
}

std::string power_state_problem(const Gpu& gpu) {
  const auto level = gpu.facts.find("performance_level");
  const bool gates_counters =
      gpu.architecture.starts_with("gfx11") || gpu.architecture.starts_with("gfx120");
  if (!gates_counters || level == gpu.facts.end() || level->second.empty() ||
      level->second.starts_with("profile_")) {
    return "";
  }
  return fmt::format(
      "GPU {0} ({1}) is in the power state '{2}', in which many counters read zero; run "
      "`sudo amd-smi set --gpu {3} --perf-level STABLE_STD`",
      gpu.index, gpu.architecture, level->second, gpu.facts.at("pci_address"));
}

}  // namespace waveprof::launch
