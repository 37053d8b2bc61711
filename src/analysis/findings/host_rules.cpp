// Findings about locks, hot functions and the ranks of a job.
#include "analysis/findings/host_rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/findings/host_work.h"
#include "analysis/findings/rules.h"
#include "analysis/summary/ranks.h"
#include "analysis/user_code.h"
#include "base/files.h"
#include "base/units.h"

namespace waveprof::analysis {
namespace {

constexpr uint64_t kFewestSamples = 50;
constexpr double kHotShare = 0.5;
constexpr double kCommunicationShare = 0.2;

void find_lock_contention(const Activity& activity, const Summary& summary,
                          std::vector<Finding>& findings) {
  uint64_t total_ns = 0;
  size_t threads = 0;
  for (const ThreadActivity& thread : activity.of_thread) {
    total_ns += thread.lock_wait_ns;
    threads += thread.lock_wait_ns > 0 ? 1 : 0;
  }
  const uint64_t mean_ns = total_ns / std::max<size_t>(threads, 1);
  if (threads == 0 || mean_ns < kNoteworthyShare * summary.duration_ns) return;
  const auto& [lock, waits] = *std::max_element(
      activity.lock_waits.begin(), activity.lock_waits.end(),
      [](const auto& a, const auto& b) { return a.second.nanoseconds < b.second.nanoseconds; });
  findings.push_back(
      {"lock-contention", "Threads wait for each other's locks",
       fmt::format("{} waited {} each on average, of a run of {}. {} of that is in {} of {} on the "
                   "lock at {:#x}.",
                   format_counted(threads, "thread"), format_duration(mean_ns),
                   format_duration(summary.duration_ns),
                   format_percent(1.0 * waits.nanoseconds / total_ns),
                   format_counted(waits.count, "call"), activity.catalog[lock.first], lock.second),
       "Do the work outside the lock and take it only to publish the result, or give each thread "
       "data of its own."});
  findings.back().subject = activity.catalog[lock.first];
  // The work under the lock is still to do, and more threads may then run than there are cores.
  const auto ns = static_cast<double>(mean_ns);
  findings.back().set_saving({0, ns, ns}, summary.duration_ns, Gain::Of::kRun);
}

// The samples in which threads did work. OpenMP's threads spin while they wait, which is none.
struct Working {
  explicit Working(const Activity& activity) {
    const model::Catalog& catalog = activity.catalog;
    stack_ns.resize(catalog.table<model::Stack>().size());
    std::vector<std::optional<bool>> spins(stack_ns.size());
    for (const ThreadActivity& thread : activity.of_thread) {
      uint64_t& of_thread = thread_ns.emplace_back();
      for (const HostSample& sample : thread.samples) {
        std::optional<bool>& is_spin = spins[index_of(sample.stack)];
        if (!is_spin) is_spin = is_in_openmp_runtime(catalog, sample.stack);
        if (*is_spin) {
          spinning_ns += sample.nanoseconds;
        } else {
          stack_ns[index_of(sample.stack)] += sample.nanoseconds;
          of_thread += sample.nanoseconds;
        }
      }
    }
  }

  // Threads work side by side, so a saving is spread over those that are about as busy as the
  // busiest.
  size_t busy_threads() const {
    const uint64_t most = std::ranges::max(thread_ns);
    return std::ranges::count_if(thread_ns, [most](uint64_t ns) { return ns * 4 >= most; });
  }

  // Those whose innermost frame is in `function`.
  std::map<model::StackId, uint64_t> stacks_in(const model::Catalog& catalog,
                                               std::string_view function) const {
    std::map<model::StackId, uint64_t> found;
    for (uint32_t id = 0; id < stack_ns.size(); ++id) {
      const model::Frame& innermost = catalog[catalog[model::StackId{id}].frame];
      if (stack_ns[id] > 0 && catalog[innermost.function] == function) {
        found[model::StackId{id}] = stack_ns[id];
      }
    }
    return found;
  }

  std::vector<uint64_t> stack_ns;
  std::vector<uint64_t> thread_ns;
  uint64_t spinning_ns = 0;
};

std::string advice_on(const SampledFunction& function) {
  if (function.is_python) {
    return "Take its loop out of the interpreter: use whole-array operations (NumPy, PyTorch), or "
           "compile it (Numba, Cython).";
  }
  if (function.is_generated) {
    return "Call it less often or on less data, and keep allocation out of its loops.";
  }
  return fmt::format(
      "Start {}: walk memory in the order in which it lies, move what does not change out of the "
      "loop, and check that it is vectorized.",
      function.lines.empty() ? "there (build with -g to see its lines)" : "at that line");
}

void find_hot_function(const Activity& activity, const Summary& summary,
                       std::vector<Finding>& findings) {
  // A host that feeds a GPU spins in the driver, and matters only where the GPU waits for it.
  if (!summary.gpus.empty() || summary.sampled_ns == 0 || summary.samples < kFewestSamples ||
      summary.functions.empty()) {
    return;
  }
  const model::Catalog& catalog = activity.catalog;
  const Working working(activity);
  const double working_share = 1 - 1.0 * working.spinning_ns / summary.sampled_ns;
  const auto samples = static_cast<uint64_t>(std::llround(working_share * summary.samples));
  const auto hottest = std::ranges::find_if(summary.functions, [&](const SampledFunction& each) {
    return each.self_samples < kHotShare * samples ||
           !working.stacks_in(catalog, each.name).empty();
  });
  if (samples < kFewestSamples || hottest == summary.functions.end()) return;
  const SampledFunction& function = *hottest;
  const double share = std::min(1.0 * function.self_samples / samples, 1.0);
  if (share < kHotShare) return;
  std::string evidence =
      fmt::format("{} of {} samples{} are in its own code, in {}.", format_percent(share),
                  format_count(samples), samples < summary.samples ? " outside OpenMP's waits" : "",
                  file_name(function.module));
  std::string advice = advice_on(function);
  // Who ran it: itself, unless it is a library's.
  const BlamedCode caller = blame_code(catalog, working.stacks_in(catalog, function.name));
  const auto is_more_specific = [&](const Finding& other) {
    return other.rule == "openmp-imbalance" && other.subject == caller.function;
  };
  if (std::ranges::any_of(findings, is_more_specific)) return;
  if (!caller.place.empty() && caller.function != function.name) {
    evidence +=
        fmt::format(" {} of those are called from {}.", format_percent(caller.share), caller.place);
    advice =
        "It is a library's, so start at that caller: call it less often or on less data, and keep "
        "results that do not change.";
  } else if (function.lines.size() > (function.is_generated ? 1 : 0)) {  // V8 gives only the first
    evidence += fmt::format(" {} of those are at {}.",
                            format_percent(1.0 * function.lines[0].samples / function.self_samples),
                            file_name(function.lines[0].name));
  }
  findings.push_back({"cpu-hotspot",
                      fmt::format("{} takes most of the CPU time", brief_name(function.name)),
                      evidence, advice + " The gain shown is that of making it twice as fast."});
  findings.back().subject = function.name;
  const double ns = share * working_share * summary.sampled_ns / working.busy_threads();
  findings.back().set_saving({0, ns / 2, ns}, summary.duration_ns, Gain::Of::kRun);
}

void find_job_problems(const Summary& summary, std::vector<Finding>& findings) {
  const std::optional<Imbalance> imbalance = imbalance_of(summary.ranks);
  if (!imbalance) return;
  const RankUse& straggler = imbalance->straggler;
  if (imbalance->share >= kNoteworthyShare) {
    const std::string on_host = straggler.host.empty() ? "" : ", on " + straggler.host + ",";
    findings.push_back(
        {"rank-imbalance", fmt::format("The other ranks wait for rank {}", straggler.rank),
         fmt::format(
             "Ranks spend {} communicating on average, but rank {}{} only {}: it arrives last.",
             format_duration(imbalance->mean_waiting_ns), straggler.rank, on_host,
             format_duration(straggler.waiting_ns())),
         "Compare its kernels and functions with another rank's. If it has more work, divide the "
         "work anew; if the same work is slower, check its node and its CPU binding."});
    findings.back().subject = fmt::format("rank {}", straggler.rank);
    const auto ns = static_cast<double>(imbalance->cost_ns);
    findings.back().set_saving({0, ns, ns}, ns / imbalance->share, Gain::Of::kRun);
  }
  // A GPU's collectives cost only where no kernel hides them, which another rule finds.
  if (straggler.mpi_ns >= kCommunicationShare * straggler.duration_ns()) {
    findings.push_back({"communication", "Every rank spends much of its time communicating",
                        fmt::format("Even the rank that waits least spends {} of its {} in MPI "
                                    "calls and collective kernels.",
                                    format_duration(straggler.waiting_ns()),
                                    format_duration(straggler.duration_ns())),
                        "Send fewer, larger messages, and overlap them with computation. If ranks "
                        "take turns at being slow, synchronize less often."});
    findings.back().subject = fmt::format("rank {}", straggler.rank);
    const auto ns = static_cast<double>(straggler.waiting_ns());
    findings.back().set_saving({0, ns, ns}, straggler.duration_ns(), Gain::Of::kRun);
  }
}

}  // namespace

double slowdown_of(const ThreadActivity& thread) {
  return 1 + 1.0 * thread.preempted_ns / std::max<uint64_t>(thread.cpu_ns, 1);
}

void add_host_finding(Finding finding, Estimate saved_ns, const Summary& summary,
                      std::vector<Finding>& findings) {
  finding.cost_ns = std::llround(saved_ns.likely);
  if (summary.gpus.empty()) finding.set_saving(saved_ns, summary.duration_ns, Gain::Of::kRun);
  findings.push_back(std::move(finding));
}

void find_host_problems(const Activity& activity, const Summary& summary,
                        std::vector<Finding>& findings) {
  find_lock_contention(activity, summary, findings);
  find_waiting_problems(activity, summary, findings);
  find_openmp_problems(activity, summary, findings);
  find_hot_function(activity, summary, findings);
  find_job_problems(summary, findings);
}

}  // namespace waveprof::analysis
