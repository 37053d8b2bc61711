#include "launch/amd/amd_vendor.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <optional>

#include "agent/rocm/sdk_functions.h"
#include "analysis/metrics/chips.h"
#include "base/error.h"
#include "base/text.h"
#include "base/variables.h"
#include "launch/amd/installation.h"
#include "launch/amd/topology.h"
#include "launch/gpu/pass_planner.h"
#include "launch/gpu/vendor_library.h"

namespace waveprof::launch {
namespace {

// The SDK answers these queries with no tool and no runtime.
struct Sdk {
  Sdk() {
    const VendorLibrary library(rocm_library_candidates("librocprofiler-sdk.so"),
                                "install rocprofiler-sdk (ROCm 7 or later), or set ROCM_PATH");
    uint32_t major = 0;
    uint32_t minor = 0;
    uint32_t patch = 0;
    library.call("rocprofiler_get_version", &major, &minor, &patch);
    version = fmt::format("{}.{}.{}", major, minor, patch);
    if (major != sdk::kMajorVersion) {
      fail("{} is version {}, and waveprof's collector needs version {} (ROCm 7 or later)",
           library.path(), version, sdk::kMajorVersion);
    }
    if (const char* missing = api.bind(library.handle()))
      fail("{} has no {}", library.path(), missing);
  }

  sdk::Handle agent_of(const Gpu& gpu) const {
    const auto node = gpu.facts.find("node");
    for (const sdk::Agent& agent : api.agents()) {
      if (node != gpu.facts.end() && node->second == std::to_string(agent.node_id)) return agent.id;
    }
    fail("rocprofiler-sdk does not know GPU {} ({})", gpu.index, gpu.name);
  }

  sdk::Functions api;
  std::string version;
};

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

std::vector<SamplingMethod> query_sampling(const Sdk& sdk, sdk::Handle agent) {
  // Without this the SDK denies that it has PC sampling.
  setenv(variable::kPcSamplingBeta, "1", 0);
  std::vector<SamplingMethod> methods;
  const auto add = [](const sdk::SamplingConfiguration* all, size_t count, void* data) {
    for (size_t index = 0; index < count; ++index) {
      static_cast<std::vector<SamplingMethod>*>(data)->push_back(method_of(all[index]));
    }
    return sdk::Status::kSuccess;
  };
  sdk.api.query_pc_sampling_agent_configurations(agent, add, &methods);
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
    for (const sdk::CounterInfo& info : sdk_->api.counters(sdk_->agent_of(gpu))) {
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
    for (const metrics::Architecture& architecture : metrics::architectures()) {
      if (architecture.name == gpu.architecture) return plan_passes(groups, architecture.slots);
    }
    return plan_passes(groups, {});
  }

  std::vector<SamplingMethod> sampling_methods(const Gpu& gpu) override {
    if (can_ask_about(gpu)) return query_sampling(*sdk_, sdk_->agent_of(gpu));
    if (gpu.architecture == "gfx908") return {};
    if (gpu.architecture == "gfx90a") return {host_trap_defaults()};
    return {stochastic_defaults(), host_trap_defaults()};
  }

 private:
  // Not about a GPU that is only planned for, and not under ROCm 6, where AMD's tools do the work.
  bool can_ask_about(const Gpu& gpu) {
    if (!gpu.facts.contains("node")) return false;
    try {
      if (!sdk_) sdk_.emplace();
    } catch (const Error&) {
      return false;
    }
    return true;
  }

  std::optional<Sdk> sdk_;
  std::map<std::string, std::vector<CounterInfo>> counters_;  // by architecture
};

}  // namespace

std::shared_ptr<GpuVendor> make_amd_vendor() {
  return std::make_shared<AmdVendor>();
}

std::string usable_sdk_version() {
  return Sdk().version;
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
      "`sudo amd-smi set --gpu {0} --perf-level STABLE_STD`",
      gpu.index, gpu.architecture, level->second);
}

}  // namespace waveprof::launch
