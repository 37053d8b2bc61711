// Counters and PC samples of kernels.
#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "base/variables.h"
#include "command/flag_group.h"
#include "formats/io/input_file.h"
#include "formats/io/yaml_entry.h"
#include "launch/amd/amd_vendor.h"
#include "launch/gpu/kernel_request.h"

namespace waveprof::compat {
namespace {

using launch::CounterSet;

constexpr size_t kMaxDefinitionBytes = 1 << 20;

CounterSet counters_in(const Options::Words& words) {
  CounterSet names;
  for (const std::string& word : words) {
    for (const std::string_view name : split(word, " \t,;")) {
      if (std::find(names.begin(), names.end(), name) == names.end()) names.emplace_back(name);
    }
  }
  if (names.empty()) fail_usage("no counter is named");
  return names;
}

// Replaces each derived counter by those in its expression. One that adds up a level which is
// asked for by itself too becomes X_ACCUM, since the two cannot share a pass.
CounterSet hardware_counters(const CounterSet& set, const std::vector<launch::CounterInfo>& known) {
  CounterSet pending = set;
  CounterSet found;
  std::set<std::string> seen;
  while (!pending.empty()) {
    const std::string name = std::move(pending.back());
    pending.pop_back();
    const auto info =
        std::find_if(known.begin(), known.end(),
                     [&](const launch::CounterInfo& other) { return other.name == name; });
    if (!seen.insert(name).second) continue;
    if (info == known.end() ? name.ends_with("_ACCUM") : info->expression.empty()) {
      found.push_back(name);
    }
    if (info == known.end()) continue;
    for (const std::string& level : set) {
      if (info->expression.find("accumulate(" + level + ",") == std::string::npos) continue;
      found.push_back(level + "_ACCUM");
    }
    for (const std::string_view word : split(info->expression, " ()[]+-*/,="))
      pending.emplace_back(word);
  }
  return found;
}

void check_fit(launch::GpuVendor& vendor, const launch::Gpu& gpu, const CounterSet& set) {
  std::vector<launch::CounterInfo> known;
  try {
    known = vendor.counters(gpu);
  } catch (const Error&) {
    return;  // the program may bring an SDK of its own, which then has the last word
  }
  const std::vector<CounterSet> passes =
      vendor.split_into_passes(gpu, {hardware_counters(set, known)});
  if (passes.size() < 2) return;
  std::string suggestion;
  for (const CounterSet& pass : passes) suggestion += " --pmc " + join(pass, " ");
  fail_usage(
      "these counters do not fit one pass of the {}; the hardware's counters behind them "
      "fit {}:{}",
      gpu.name, passes.size(), suggestion);
}

class KernelFlags : public FlagGroup {
 public:
  void declare(Options& options, launch::Plan& /*plan*/, const std::string& amd_name) override {
    as_amd_ = !amd_name.empty();
    declare_counters(options);
    declare_sampling(options);
    options.group("Kernels that get counters or a thread trace");
    options.value("--kernel-include-regex", filter_.include, "Only those whose names match")
        .label("PATTERN");
    options.value("--kernel-exclude-regex", filter_.exclude, "Then, none whose names match")
        .label("PATTERN");
    options
        .list("--kernel-iteration-range", filter_.iterations,
              "Only these dispatches of each, from 1: N, A-B or [1,3-5]")
        .label("RANGE");
  }

  void prepare(launch::Plan& plan) override {
    filter_.check();
    plan.in_kernels.filter = filter_;
    const bool counts = !passes_.empty() || !groups_.empty();
    const bool samples =
        pc_sampling_ || !sampling_.method.empty() || !sampling_.unit.empty() || sampling_.interval;
    if (!counts && !samples) return;
    if (counts && samples) {
      fail_usage(
          "counters and PC sampling cannot share a run; `waveprof profile` gives each a pass");
    }
    std::vector<launch::FoundGpu> gpus = launch::find_gpus();
    if (gpus.empty())
      warn("no GPU was found, so there will be no {}", counts ? "counters" : "PC samples");
    counts ? prepare_counters(plan, gpus) : prepare_sampling(plan, gpus);
  }

 private:
  void declare_counters(Options& options) {
    options.group("Hardware counters");
    const auto add_to = [](std::vector<CounterSet>& sets) {
      return [&sets](const Options::Words& words) { sets.push_back(counters_in(words)); };
    };
    const Option pmc = options
                           .each("--pmc", 1, Options::kUnlimited, add_to(passes_),
                                 "Read these for each kernel; every use is one run of the program")
                           .label("COUNTER");
    options
        .each("--pmc-group", 1, Options::kUnlimited, add_to(groups_),
              "As --pmc, but in one run, with dispatches taking turns at the groups")
        .label("COUNTER")
        .excludes(pmc);
    options.value("--pmc-group-interval", group_interval_, "Dispatches in one turn (default: 1)")
        .label("N");
    options
        .value("--replay-mode", replay_mode_,
               "For several --pmc: repeat the program, or each kernel (NVIDIA)")
        .choices({"application", "kernel"});
    options.toggle("--kernel-replay-beta-enabled", replay_beta_,
                   "Allows --replay-mode kernel under the name rocprofv3");
    options.value("-E,--extra-counters", extra_counters_, "Definitions of further AMD counters")
        .label("YAML");
    for (const char* name :
         {"--spm", "--spm-beta-enabled", "--spm-sample-interval", "--spm-sample-interval-unit"}) {
      options
          .refused(name,
                   "streaming performance monitors are not collected; --pmc reads counters for "
                   "each kernel")
          .hidden();
    }
  }

  void declare_sampling(Options& options) {
    options.group("PC sampling");
    options.toggle("--pc-sampling", pc_sampling_,
                   "Sample the instructions of kernels, as this GPU does best");
    options.value("--pc-sampling-method", sampling_.method, "How")
        .choices({"stochastic", "host_trap"});
    options
        .value("--pc-sampling-unit", sampling_.unit,
               "What the interval counts; time is in microseconds")
        .choices({"cycles", "instructions", "time"});
    options.value("--pc-sampling-interval", sampling_.interval, "Between two samples").label("N");
    options.toggle("--pc-sampling-beta-enabled", sampling_beta_,
                   "Allows PC sampling under the name rocprofv3");
  }

  void prepare_sampling(launch::Plan& plan, std::vector<launch::FoundGpu>& gpus) const {
    if (as_amd_ && !sampling_beta_ && environment(variable::kPcSamplingBeta).empty()) {
      fail_usage("PC sampling needs --pc-sampling-beta-enabled");
    }
    if (as_amd_ && !pc_sampling_ &&
        (sampling_.method.empty() || sampling_.unit.empty() || !sampling_.interval)) {
      fail_usage(
          "PC sampling needs all of --pc-sampling-method, --pc-sampling-unit and "
          "--pc-sampling-interval");
    }
    if (gpus.empty()) gpus.push_back({launch::make_amd_vendor(), {}});
    const auto& [vendor, gpu] = gpus.front();
    plan.in_kernels.pc_sampling =
        launch::complete_sampling(sampling_, vendor->sampling_methods(gpu));
  }

  void prepare_counters(launch::Plan& plan, const std::vector<launch::FoundGpu>& gpus) {
    if (group_interval_ == 0) fail_usage("--pmc-group-interval must be 1 or more");
    if (replay_mode_ == "kernel") merge_passes(gpus);
    const std::vector<CounterSet>& sets = groups_.empty() ? passes_ : groups_;
    launch::KernelRequest& request = plan.in_kernels;
    if (!extra_counters_.empty()) request.extra_counters = absolute_path(extra_counters_);
    const std::string defined =
        extra_counters_.empty() ? "" : formats::read_input(extra_counters_, kMaxDefinitionBytes);
    formats::parse_yaml(defined, extra_counters_);  // the SDK would drop a repeated key
    if (!defined.empty() && !gpus.empty() && gpus.front().vendor->id() == model::Vendor::kAmd) {
      launch::check_counter_definitions(defined, extra_counters_);
    }
    if (!gpus.empty()) check_counters(gpus.front(), sets, defined);
    request.counter_sets = sets;
    if (!groups_.empty()) request.turns = launch::KernelRequest::Turns::kDispatches;
    request.dispatches_per_turn = group_interval_;
  }

  void merge_passes(const std::vector<launch::FoundGpu>& gpus) {
    if (as_amd_ && !replay_beta_)
      fail_usage("--replay-mode kernel needs --kernel-replay-beta-enabled");
    if (!gpus.empty() && !gpus.front().vendor->replays_kernels()) {
      fail_usage("kernels cannot be replayed on the {}; --pmc-group also needs only one run",
                 gpus.front().gpu.name);
    }
    Options::Words all;
    for (const CounterSet& pass : passes_) all.insert(all.end(), pass.begin(), pass.end());
    if (!all.empty()) passes_ = {counters_in(all)};
  }

  static void check_counters(const launch::FoundGpu& found, const std::vector<CounterSet>& sets,
                             const std::string& definitions) {
    const auto& [vendor, gpu] = found;
    vendor->check_access(gpu);
    for (CounterSet set : sets) {
      std::erase_if(set, [&](const std::string& name) {
        return definitions.find(name) != std::string::npos;
      });
      vendor->check_counters(gpu, set);
      if (!vendor->replays_kernels()) check_fit(*vendor, gpu, set);
    }
  }

  bool as_amd_ = false;
  launch::KernelFilter filter_;
  std::vector<CounterSet> passes_;
  std::vector<CounterSet> groups_;
  uint32_t group_interval_ = 1;
  std::string replay_mode_;
  bool replay_beta_ = false;
  std::string extra_counters_;
  bool pc_sampling_ = false;
  bool sampling_beta_ = false;
  launch::Sampling sampling_;
};

const FlagGroupRegistration<KernelFlags> kRegistration(600);

}  // namespace
}  // namespace waveprof::compat
