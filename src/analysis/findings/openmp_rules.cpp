// Findings about OpenMP's threads, from their stacks alone: the runtime is not asked anything.
//
// Work is compared by CPU time, so a thread that was merely preempted does not look overloaded.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/findings/host_rules.h"
#include "analysis/findings/host_work.h"
#include "analysis/user_code.h"
#include "base/units.h"

namespace waveprof::analysis {
namespace {

constexpr double kUnevenShare = 0.15;  // of the busiest thread's work
constexpr double kStandardErrors = 4;
constexpr double kBarrierShare = 0.2;
constexpr uint64_t kShortestNs = 20'000'000;

// Where a stack is, as OpenMP sees it.
struct Position {
  model::StringId region{};  // the function into which the compiler moved the region's body
  bool waits = false;        // in the runtime, for the rest of the team or for the next region
  bool leads_team = false;   // the thread began the region
};

Position position_of(const model::Catalog& catalog, model::StackId stack) {
  Position position{.waits = is_in_openmp_runtime(catalog, stack)};
  model::StringId inner{};  // the last function that was not the runtime's, nor inlined
  bool met_runtime = false;
  bool is_in_lock = false;
  for (; is_set(stack); stack = catalog[stack].parent) {
    const model::Frame& frame = catalog[catalog[stack].frame];
    if (!is_openmp_runtime(catalog[frame.module])) {
      position.leads_team |= met_runtime && !is_system_code(catalog, frame);
      if ((frame.flags & model::Frame::kInlined) == 0) inner = frame.function;
      continue;
    }
    met_runtime = true;
    if (!position.waits && is_set(inner)) position.region = inner;
    inner = {};
    position.leads_team = false;
    for (const std::string_view word : {"critical", "_lock", "atomic", "ordered"}) {
      is_in_lock |= catalog[frame.function].find(word) != std::string_view::npos;
    }
  }
  if (is_in_lock && position.waits) return {};
  return position;
}

struct Work {
  uint64_t ns = 0;
  uint64_t samples = 0;
  std::map<model::StackId, uint64_t> stacks;
};

struct Team {
  std::set<model::ThreadId> threads;
  std::map<model::StringId, std::map<model::ThreadId, Work>> regions;
  std::map<model::ThreadId, std::map<model::StackId, uint64_t>> waits_of_leaders;
  std::set<model::ThreadId> leaders;
  double spinning_ns = 0;  // CPU time
  double waiting_ns = 0;   // by the wall clock
};

// A thread that spins may yield its CPU, and then leaves almost no samples. So the time that it
// spends preempted, beyond the rate of the least disturbed thread, is taken for waiting too.
double spinning_by_wall_clock(const Activity& activity, const Team& team) {
  const auto slowdown = [&](model::ThreadId id) {
    return slowdown_of(activity.of_thread[index_of(id)]);
  };
  const double least = slowdown(std::ranges::min(team.threads, {}, slowdown));
  double ns = least * team.spinning_ns;
  for (const model::ThreadId id : team.threads) {
    ns += (slowdown(id) - least) * activity.of_thread[index_of(id)].cpu_ns;
  }
  return ns;
}

std::map<model::ProcessId, Team> teams_of(const Activity& activity) {
  const model::Catalog& catalog = activity.catalog;
  std::map<model::ProcessId, Team> teams;
  std::vector<std::optional<Position>> positions(catalog.table<model::Stack>().size());
  const auto add = [&](model::ThreadId thread, model::StackId stack, uint64_t ns, bool is_running) {
    std::optional<Position>& position = positions[index_of(stack)];
    if (!position) position = position_of(catalog, stack);
    if (!position->waits && !is_set(position->region)) return;
    Team& team = teams[catalog[thread].process];
    team.threads.insert(thread);
    if (position->leads_team) team.leaders.insert(thread);
    if (position->waits) {
      (is_running ? team.spinning_ns : team.waiting_ns) += ns;
      if (position->leads_team) team.waits_of_leaders[thread][stack] += ns;
      return;
    }
    Work& work = team.regions[position->region][thread];
    work.ns += ns;
    work.samples += 1;
    work.stacks[stack] += ns;
  };
  for (uint32_t id = 0; id < activity.of_thread.size(); ++id) {
    const ThreadActivity& thread = activity.of_thread[id];
    for (const HostSample& sample : thread.samples) {
      add(model::ThreadId{id}, sample.stack, sample.nanoseconds, true);
    }
    for (const HostWait& wait : thread.waits) {
      add(model::ThreadId{id}, wait.stack, wait.nanoseconds, false);
    }
  }
  for (auto& [process, team] : teams) team.waiting_ns += spinning_by_wall_clock(activity, team);
  return teams;
}

struct Candidate {
  Finding finding;
  double lost_ns = 0;
};

Candidate judge_region(const Activity& activity, const Team& team,
                       const std::map<model::ThreadId, Work>& threads) {
  // With several teams in a process, it is not known whose the threads without work are.
  const size_t size = team.leaders.size() > 1 ? threads.size() : team.threads.size();
  const auto time = [](const auto& entry) { return entry.second.ns; };
  const auto& [busiest, most] = *std::ranges::max_element(threads, {}, time);
  const uint64_t least_ns =
      threads.size() < size ? 0 : std::ranges::min_element(threads, {}, time)->second.ns;
  double mean_ns = 0;
  for (const auto& [thread, work] : threads) mean_ns += 1.0 * work.ns / size;
  const double slowdown = slowdown_of(activity.of_thread[index_of(busiest)]);
  const double excess_ns = std::min(most.ns - mean_ns, team.waiting_ns / size / slowdown);
  const double noise_ns = most.ns / std::sqrt(most.samples) * std::sqrt(mean_ns / most.ns) / 2;
  if (excess_ns < kUnevenShare * most.ns || excess_ns < kStandardErrors * noise_ns) return {};

  const BlamedCode code = blame_code(activity.catalog, most.stacks);
  Finding finding{
      "openmp-imbalance", "OpenMP threads have uneven work in " + code.place,
      fmt::format("The busiest of {} works for {} in that region, the average one for {} and the "
                  "least busy for {}. The others wait for it at the barrier.",
                  format_counted(size, "thread"), format_duration(most.ns),
                  format_duration(mean_ns), format_duration(least_ns)),
      "Give the loop schedule(dynamic) or schedule(guided), or schedule(static, 1) if the work "
      "grows steadily with the index. If it has few iterations, use collapse or tasks."};
  finding.subject = code.function;
  return {std::move(finding), excess_ns * slowdown};
}

// A worker also waits while the leader runs serial code, but the leader waits only at barriers.
Candidate judge_barriers(const Activity& activity, const Team& team) {
  Candidate worst;
  for (const auto& [leader, stacks] : team.waits_of_leaders) {
    double waited_ns = 0;
    for (const auto& [stack, ns] : stacks) waited_ns += ns;
    if (waited_ns <= worst.lost_ns) continue;
    double preempted_ns = 0;
    for (const model::ThreadId thread : team.threads) {
      preempted_ns += 1.0 * activity.of_thread[index_of(thread)].preempted_ns / team.threads.size();
    }
    const BlamedCode code = blame_code(activity.catalog, stacks);
    Finding finding{
        "openmp-barriers", "OpenMP threads wait for each other at barriers",
        fmt::format(
            "Their work is even in all, but the first of {} waits for {}, {} of that in {}.",
            format_counted(team.threads.size(), "thread"), format_duration(waited_ns),
            format_percent(code.share), code.place),
        "Either the regions are too short, or a different thread is slowest each time. Join "
        "regions, drop barriers with nowait, or use schedule(dynamic)."};
    if (2 * preempted_ns > waited_ns) {
      finding.evidence +=
          fmt::format(" A thread waits {} for a CPU on average.", format_duration(preempted_ns));
      finding.advice =
          "There are more threads than free CPUs, so the team waits for those that do not run. "
          "Lower OMP_NUM_THREADS, or set OMP_WAIT_POLICY=passive.";
    }
    finding.subject = code.function;
    worst = {std::move(finding), waited_ns};
  }
  return worst;
}

}  // namespace

// The processes of a job run the same code, so each region is raised once, for its worst process.
void find_openmp_problems(const Activity& activity, const Summary& summary,
                          std::vector<Finding>& findings) {
  const auto is_runtimes = [&](const model::Frame& frame) {
    return is_openmp_runtime(activity.catalog[frame.module]);
  };
  if (std::ranges::none_of(activity.catalog.all<model::Frame>(), is_runtimes)) return;
  std::map<model::StringId, Candidate> worst;
  const auto keep = [&](model::StringId region, Candidate candidate, double least_share) {
    if (candidate.lost_ns < std::max<double>(kShortestNs, least_share * summary.duration_ns))
      return;
    if (candidate.lost_ns > worst[region].lost_ns) worst[region] = std::move(candidate);
  };
  const std::map<model::ProcessId, Team> teams = teams_of(activity);
  for (const auto& [process, team] : teams) {
    for (const auto& [region, threads] : team.regions) {
      keep(region, judge_region(activity, team, threads), kNoteworthyShare);
    }
  }
  if (worst.empty()) {
    for (const auto& [process, team] : teams)
      keep({}, judge_barriers(activity, team), kBarrierShare);
  }
  for (auto& [region, candidate] : worst) {
    const double ns = candidate.lost_ns;
    add_host_finding(std::move(candidate.finding),
                     is_set(region) ? Estimate{ns / 2, ns, ns} : Estimate{0, ns / 2, ns}, summary,
                     findings);
  }
}

}  // namespace waveprof::analysis
