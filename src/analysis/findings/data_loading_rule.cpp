// The finding for a GPU that waits for PyTorch's DataLoader.
#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "analysis/findings/host_work.h"
#include "analysis/findings/rules.h"
#include "analysis/steps/markers.h"
#include "base/units.h"

namespace waveprof::analysis {
namespace {

using model::index_of;

// With workers, the loop still takes each batch from a queue, and they slow each other down.
constexpr Estimate kLeftInLoop{0.08, 0.02, 0};
constexpr Estimate kWorkersSlowdown{2, 1.2, 1};

struct Loading {
  ThreadIntervals waits;  // in the loader, while the GPU was idle
  uint64_t all_ns = 0;    // in the loader, in the steady state
  bool has_workers = false;
};

Loading find_loading(const SteadyState& steady, const Activity& activity, const IdleGaps& gaps) {
  Loading loading{gaps.loading};
  for (auto& [id, waits] : loading.waits) {
    const ThreadActivity& thread = activity.of_thread[index_of(id)];
    merge_intervals(waits);
    waits = without(waits, without(waits, thread.loading));
    for (const HostSpan& span : thread.named_spans) {
      const std::string_view name = activity.catalog[span.name];
      loading.has_workers |= names_data_loading(name) && name.find("MultiProc") != name.npos;
    }
    for (const WorkLane* lane : steady.lanes) {
      if (lane->process != activity.catalog[id].process) continue;
      for (const Interval& time : lane->steady) loading.all_ns += overlap(thread.loading, time);
    }
  }
  return loading;
}

std::string describe_loader(HostWork work) {
  if (work.is_blocked()) {
    return fmt::format(" It is mostly blocked then, {} of that in {}.",
                       format_percent(work.blocked_in.share), work.blocked_in.place);
  }
  if (work.is_sampled()) {
    return fmt::format(" {} of the samples then are in {}.", format_percent(work.code.share),
                       work.code.place);
  }
  std::erase_if(work.spans, [](const auto& span) { return names_data_loading(span.first); });
  return work.spans.empty() ? "" : " The longest calls in it are " + work.list_spans() + ".";
}

// The workers are the children of the process that waits.
std::string describe_workers(const Activity& activity, const ThreadIntervals& waits) {
  const model::Catalog& catalog = activity.catalog;
  const auto& [waiter, times] = *waits.begin();
  const model::Process& parent = catalog[catalog[waiter].process];
  ThreadIntervals of_workers;
  std::set<model::ProcessId> workers;
  for (const model::Thread& thread : catalog.all<model::Thread>()) {
    const model::Process& process = catalog[thread.process];
    if (process.parent_pid != parent.pid || process.host != parent.host) continue;
    const auto& samples = activity.of_thread[index_of(catalog.id_of(thread))].samples;
    if (times.empty() || samples.empty() || samples.back().time < times.front().start) continue;
    of_workers[catalog.id_of(thread)] = times;
    workers.insert(thread.process);
  }
  const HostWork work = name_host_work(activity, of_workers, Blame::kInnermostPython);
  if (work.blocked_ns > work.sampled_ns) {
    return fmt::format(" Meanwhile its {} are mostly blocked, {} of that in {}.",
                       format_counted(workers.size(), "worker"),
                       format_percent(work.blocked_in.share), work.blocked_in.place);
  }
  if (work.sampled_ns == 0) return "";
  const double load = 1.0 * work.sampled_ns / work.total_ns * of_workers.size() / workers.size();
  return fmt::format(" Meanwhile its {} are on the CPU for {} of the time, {} of that in {}.",
                     format_counted(workers.size(), "worker"), format_percent(std::min(load, 1.0)),
                     format_percent(work.code.share), work.code.place);
}

}  // namespace

bool find_data_loading(const SteadyState& steady, const Activity& activity, const IdleGaps& gaps) {
  const auto cost = std::accumulate(gaps.loading_ns, gaps.loading_ns + kIdleCauses, 0.0);
  if (cost == 0 || cost < kNoteworthyShare * steady.window_ns) return false;
  const Loading loading = find_loading(steady, activity, gaps);
  Finding finding{"data-loading", "The GPU waits for the DataLoader",
                  fmt::format("The GPU was idle for {} while the loop was fetching a batch.",
                              steady.time_and_share(cost))};
  finding.subject = "DataLoader";
  Change::HostWork moved;
  for (const auto& [thread, waits] : loading.waits) {
    moved.times[thread] = activity.of_thread[index_of(thread)].loading;
  }
  if (loading.has_workers) {
    finding.evidence += describe_workers(activity, loading.waits);
    // Twice as many of them, if there are cores for those.
    moved.left = {1, 0.3, 0};
    finding.advice =
        "The workers cannot keep up. Raise num_workers as far as there are free cores, set "
        "persistent_workers=True, and move decoding and augmentation to the GPU or do them once. "
        "If the workers wait for a disk, copy the data to a local one.";
  } else {
    finding.evidence += " The loader has no workers, so it prepares batches in the loop's thread.";
    finding.evidence +=
        describe_loader(name_host_work(activity, loading.waits, Blame::kInnermostPython));
    const double rest_ns = std::max(steady.window_ns - cost, 1.0);
    // Twice as many as would just keep up, within what a GPU's share of a host usually has.
    const auto workers = static_cast<int>(std::clamp(2 * loading.all_ns / rest_ns, 2.0, 16.0));
    moved.left = kLeftInLoop;
    moved.elsewhere = kWorkersSlowdown * (1.0 / workers);
    finding.advice = fmt::format(
        "Pass num_workers={} and pin_memory=True to the DataLoader, so that batches are prepared "
        "while the GPU works.",
        workers);
  }
  for (const Interval& wait : loading.waits.begin()->second) {
    if (wait.length() > finding.instance.length()) finding.instance = wait;
  }
  finding.change =
      Change{.host_work = {std::move(moved)}, .speeds_up_workers = loading.has_workers};
  steady.add(cost, std::move(finding));
  return true;
}

}  // namespace waveprof::analysis
