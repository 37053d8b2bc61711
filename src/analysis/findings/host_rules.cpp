// Findings about locks, hot functions and the ranks of a job.
#include <fmt/core.h>

#include <algorithm>

#include "analysis/findings/host_work.h"
#include "analysis/findings/rules.h"
#include "analysis/summary/ranks.h"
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
  // The work under the lock is still to do, and more threads may then run than there are cores.
  const auto ns = static_cast<double>(mean_ns);
  findings.back().set_saving({0, ns, ns}, summary.duration_ns, Gain::Of::kRun);
}

// Threads work side by side, so a saving is spread over those that are about as busy as the
// busiest.
size_t busy_threads(const Activity& activity) {
  size_t most = 0;
  for (const ThreadActivity& thread : activity.of_thread)
    most = std::max(most, thread.samples.size());
  const auto is_busy = [most](const ThreadActivity& thread) {
    return thread.samples.size() * 4 >= most;
  };
  return std::max<size_t>(
      1, std::count_if(activity.of_thread.begin(), activity.of_thread.end(), is_busy));
}

std::string advice_on(const SampledFunction& function) {
  if (function.is_python) {
    return "Take its loop out of the interpreter: use whole-array operations (NumPy, PyTorch), or "
           "compile it (Numba, Cython).";
  }
  return fmt::format(
      "Start {}: walk memory in the order in which it lies, move what does not change out of the "
      "loop, and check that it is vectorized.",
      function.lines.empty() ? "there (build with -g to see its lines)" : "at that line");
}

// Who ran `function`: itself, unless it is a library's.
BlamedCode blame_for(const Activity& activity, std::string_view function) {
  const model::Catalog& catalog = activity.catalog;
  std::map<model::StackId, uint64_t> stacks;
  for (const ThreadActivity& thread : activity.of_thread) {
    for (const HostSample& sample : thread.samples) {
      const model::Frame& innermost = catalog[catalog[sample.stack].frame];
      if (catalog[innermost.function] == function) stacks[sample.stack] += sample.nanoseconds;
    }
  }
  return blame_code(catalog, stacks);
}

void find_hot_function(const Activity& activity, const Summary& summary,
                       std::vector<Finding>& findings) {
  // A host that feeds a GPU spins in the driver, and matters only where the GPU waits for it.
  if (!summary.gpus.empty() || summary.sampled_ns == 0 || summary.samples < kFewestSamples ||
      summary.functions.empty()) {
    return;
  }
  const SampledFunction& function = summary.functions[0];
  const double share = 1.0 * function.self_samples / summary.samples;
  if (share < kHotShare) return;
  std::string evidence =
      fmt::format("{} of {} samples are in its own code, in {}.", format_percent(share),
                  format_count(summary.samples), file_name(function.module));
  std::string advice = advice_on(function);
  const BlamedCode caller = blame_for(activity, function.name);
  if (!caller.place.empty() && caller.function != function.name) {
    evidence +=
        fmt::format(" {} of those are called from {}.", format_percent(caller.share), caller.place);
    advice =
        "It is a library's, so start at that caller: call it less often or on less data, and keep "
        "results that do not change.";
  } else if (!function.lines.empty()) {
    evidence += fmt::format(" {} of those are at {}.",
                            format_percent(1.0 * function.lines[0].samples / function.self_samples),
                            file_name(function.lines[0].name));
  }
  findings.push_back({"cpu-hotspot",
                      fmt::format("{} takes most of the CPU time", brief_name(function.name)),
                      evidence, advice + " The gain shown is that of making it twice as fast."});
  const double ns = share * summary.sampled_ns / busy_threads(activity);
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
    const auto ns = static_cast<double>(straggler.waiting_ns());
    findings.back().set_saving({0, ns, ns}, straggler.duration_ns(), Gain::Of::kRun);
  }
}

}  // namespace

void find_host_problems(const Activity& activity, const Summary& summary,
                        std::vector<Finding>& findings) {
  find_lock_contention(activity, summary, findings);
  find_hot_function(activity, summary, findings);
  find_job_problems(summary, findings);
}

}  // namespace waveprof::analysis
