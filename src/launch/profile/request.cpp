#include "launch/profile/request.h"

#include <algorithm>
#include <set>

#include "analysis/metrics/counter_needs.h"
#include "base/error.h"

namespace waveprof::launch {
namespace {

constexpr int kMemoryBandwidthBlock = 30;

std::vector<std::string> filters_of(const ProfileRequest& request,
                                    const metrics::Catalogue& catalogue) {
  std::vector<std::string> filters = request.blocks;
  if (request.roof_only) filters.insert(filters.begin(), std::to_string(metrics::kRooflineBlock));
  if (!request.set.empty()) {
    const std::vector<std::string> members = metrics::set_filters(catalogue, request.set);
    filters.insert(filters.begin(), members.begin(), members.end());
  }
  return filters;
}

// A driver older than the catalogue costs only the metrics that it lacks counters for.
void leave_out_unavailable(std::vector<metrics::MetricNeeds>& needs, GpuVendor& vendor,
                           const Gpu& gpu) {
  std::string first_problem;
  const auto is_unavailable = [&](const metrics::CounterNames& names) {
    try {
      vendor.check_counters(gpu, {names.begin(), names.end()});
      return false;
    } catch (const Error& error) {
      if (first_problem.empty()) first_problem = error.what();
      return true;
    }
  };
  metrics::CounterNames all;
  for (const metrics::MetricNeeds& metric : needs)
    all.insert(metric.counters.begin(), metric.counters.end());
  if (all.empty() || !is_unavailable(all)) return;
  const size_t left_out = std::erase_if(
      needs, [&](const metrics::MetricNeeds& metric) { return is_unavailable(metric.counters); });
  const auto is_row = [](const metrics::MetricNeeds& metric) { return !metric.id.empty(); };
  if (std::none_of(needs.begin(), needs.end(), is_row)) throw Error(first_problem);
  warn("{} metrics are left out, as their counters are missing. For one, {}", left_out,
       first_problem);
}

std::vector<CounterSet> counter_sets_for(const std::vector<metrics::MetricNeeds>& needs,
                                         const ProfileRequest& request, GpuVendor& vendor,
                                         const Gpu& gpu) {
  if (request.replay_mode == "kernel" && !vendor.replays_kernels()) {
    fail_usage(
        "kernels cannot be replayed on the {}; --iteration-multiplexing also needs only one run",
        gpu.name);
  }
  std::vector<CounterSet> groups;
  std::set<std::string> all;
  for (const metrics::MetricNeeds& metric : needs) {
    groups.emplace_back(metric.counters.begin(), metric.counters.end());
    all.insert(metric.counters.begin(), metric.counters.end());
  }
  if (all.empty()) return {};
  if (vendor.replays_kernels() && request.replay_mode != "application" &&
      request.multiplexing.empty()) {
    const CounterSet together(all.begin(), all.end());
    if (request.replay_mode == "kernel") return {together};
    return vendor.split_for_replay(gpu, together);
  }
  return vendor.split_into_passes(gpu, groups);
}

bool holds_all(const CounterSet& set, const metrics::CounterNames& names) {
  return std::all_of(names.begin(), names.end(), [&set](const std::string& name) {
    const std::string channels = metrics::channel_column(name, "");
    return std::any_of(set.begin(), set.end(),
                       [&](const std::string& held) { return held == name || held == channels; });
  });
}

// rocprof-compute has a floor of its own for AMD's stochastic interval, above the hardware's.
Sampling sampling_for(const Sampling& wanted, GpuVendor& vendor, const Gpu& gpu) {
  constexpr uint64_t kShortestAmdCycles = 65536;
  std::vector<SamplingMethod> methods = vendor.sampling_methods(gpu);
  for (SamplingMethod& method : methods) {
    if (vendor.id() != model::Vendor::kAmd || method.name != "stochastic") continue;
    method.min_interval = std::max(method.min_interval, kShortestAmdCycles);
  }
  return complete_sampling(wanted, methods);
}

}  // namespace

ProfilePlan plan_profile(const ProfileRequest& request, GpuVendor& vendor, const Gpu& gpu) {
  const metrics::Catalogue catalogue =
      metrics::load_catalogue(gpu.architecture, request.metric_files);
  ProfilePlan plan{.blocks = filters_of(request, catalogue)};
  std::vector<metrics::Block> blocks = metrics::select_blocks(catalogue, plan.blocks);
  std::erase_if(blocks, [&plan](const metrics::Block& block) {
    return plan.blocks.empty() && block.id == kMemoryBandwidthBlock;
  });
  const auto is_roofline = [](const metrics::Block& block) {
    return block.id == metrics::kRooflineBlock;
  };
  plan.measures_ceilings = !request.no_roof && request.set.empty() &&
                           std::any_of(blocks.begin(), blocks.end(), is_roofline);

  std::vector<metrics::MetricNeeds> needs = metrics::counter_needs(catalogue, blocks);
  leave_out_unavailable(needs, vendor, gpu);
  const std::vector<CounterSet> sets = counter_sets_for(needs, request, vendor, gpu);
  for (const metrics::MetricNeeds& metric : needs) {
    if (metric.id.empty()) continue;
    ++plan.metrics;
    plan.metrics_in_one_pass +=
        std::any_of(sets.begin(), sets.end(),
                    [&metric](const CounterSet& set) { return holds_all(set, metric.counters); });
  }

  for (const CounterSet& set : sets) {
    if (request.multiplexing.empty() || plan.passes.empty()) {
      plan.passes.push_back({.name = fmt::format("pmc_perf_{}", plan.passes.size())});
    }
    plan.passes.back().counter_sets.push_back(set);
  }
  if (request.sampling) {
    plan.passes.push_back(
        {.name = "pc_sampling", .sampling = sampling_for(*request.sampling, vendor, gpu)});
  }
  if (plan.passes.empty()) {
    fail_usage("nothing that was selected has counters on the {}; see --list-available-metrics",
               gpu.name);
  }
  if (request.attach_pid != 0 && plan.passes.size() > 1) {
    fail_usage(
        "this needs {} passes, and a running process gives only one; choose fewer metrics "
        "with --set or -b",
        plan.passes.size());
  }
  return plan;
}

}  // namespace waveprof::launch
