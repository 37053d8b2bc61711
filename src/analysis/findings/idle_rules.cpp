// Findings about idle GPUs and the copies that feed them.
#include <fmt/core.h>

#include <algorithm>

#include "analysis/findings/host_work.h"
#include "analysis/findings/rules.h"
#include "base/units.h"

namespace waveprof::analysis {
namespace {

using model::index_of;

constexpr uint64_t kLeastCostNs = 100'000;
constexpr uint64_t kFewestLaunchGaps = 10;
constexpr uint64_t kFewestTinyCopies = 50;
// Less of the host's work than this does not explain it.
constexpr double kLeadingShare = 0.25;

class IdleRules {
 public:
  IdleRules(const Activity& activity, const IdleGaps& gaps, std::vector<Finding>& findings)
      : activity_(activity), gaps_(gaps), findings_(findings) {
    for (const DeviceIdle& device : gaps.devices) {
      window_ns_ += device.window_ns;
      for (size_t cause = 0; cause < kIdleCauses; ++cause)
        unexplained_[cause] += device.of_cause[cause];
    }
  }

  // The specific rules go first, and take their share of a cause from the general ones.
  void apply() {
    tiny_kernels();
    tiny_copies();
    pageable_copies();
    launches();
    synchronization();
    copies();
    allocations();
    host_work();
  }

 private:
  // GPUs work side by side, so the cost is that of the average one.
  bool raise(uint64_t total_ns, Finding finding) {
    if (total_ns < kLeastCostNs || total_ns < kNoteworthyShare * window_ns_) return false;
    finding.cost_ns = total_ns / gaps_.devices.size();
    findings_.push_back(std::move(finding));
    return true;
  }

  uint64_t before(IdleCause cause, WorkKind kind) const {
    return gaps_.before_work[index_of(cause)][index_of(kind)];
  }

  uint64_t& unexplained(IdleCause cause) { return unexplained_[index_of(cause)]; }

  std::string idle(uint64_t total_ns) const {
    return fmt::format("The GPU was idle for {} ({} of the time from its first work to its last)",
                       format_duration(1.0 * total_ns / gaps_.devices.size()),
                       format_percent(1.0 * total_ns / window_ns_));
  }

  std::pair<std::string_view, uint64_t> worst_call(IdleCause cause) const {
    const std::vector<uint64_t>& totals = gaps_.in_call[index_of(cause)];
    const auto worst = std::max_element(totals.begin(), totals.end());
    if (worst == totals.end()) return {"", 0};
    return {activity_.catalog[static_cast<model::StringId>(worst - totals.begin())], *worst};
  }

  std::string idle_in_calls(IdleCause cause) {
    const auto [call, nanoseconds] = worst_call(cause);
    std::string text = fmt::format("{}, in {}", idle(unexplained(cause)),
                                   format_counted(gaps_.gaps[index_of(cause)], "gap"));
    return nanoseconds > 0 ? fmt::format("{}; {} accounts for the most.", text, call) : text + ".";
  }

  void tiny_kernels() {
    Tally tiny;
    for (const SpillVector<GpuWork>& work : activity_.of_device) {
      for (const GpuWork& each : work) {
        if (each.kind != WorkKind::kTinyKernel) continue;
        ++tiny.count;
        tiny.nanoseconds += each.end - each.start;
      }
    }
    if (tiny.count == 0) return;
    const uint64_t cost = before(IdleCause::kLaunch, WorkKind::kTinyKernel);
    const Finding finding{
        "tiny-kernels", "Runs of tiny kernels cannot keep the GPU busy",
        fmt::format("{} between {} kernels that take {} on average and are launched one by one.",
                    idle(cost), format_count(tiny.count),
                    format_duration(1.0 * tiny.nanoseconds / tiny.count)),
        "Capture each run as a CUDA or HIP graph and replay it, or fuse the kernels. In PyTorch, "
        "torch.compile(mode=\"reduce-overhead\") does both, and optimizers take fused=True."};
    if (raise(cost, finding)) unexplained(IdleCause::kLaunch) -= cost;
  }

  void tiny_copies() {
    const Tally& copies = activity_.copies[index_of(WorkKind::kTinyCopy)];
    if (copies.count < kFewestTinyCopies) return;
    const uint64_t waiting = before(IdleCause::kCopy, WorkKind::kTinyCopy);
    const Finding finding{
        "tiny-copies", "Many tiny copies each pay the full price of a transfer",
        fmt::format("{} copies between host and GPU move {} on average. They take {}, and the GPU "
                    "waits {} for them.",
                    format_count(copies.count), format_bytes(1.0 * copies.bytes / copies.count),
                    format_duration(copies.nanoseconds), format_duration(waiting)),
        "Pack the values into one buffer and copy it once, or keep them on the GPU."};
    if (raise(copies.nanoseconds + waiting, finding)) unexplained(IdleCause::kCopy) -= waiting;
  }

  void pageable_copies() {
    const Tally& copies = activity_.copies[index_of(WorkKind::kPageableCopy)];
    const uint64_t waiting = before(IdleCause::kCopy, WorkKind::kPageableCopy);
    if (copies.count == 0) return;
    const Finding finding{
        "pageable-copies", "Copies go through pageable memory",
        fmt::format("{} of {} in all take {} ({}/s), and the GPU waits {} for them.",
                    format_counted(copies.count, "transfer"), format_bytes(copies.bytes),
                    format_duration(copies.nanoseconds),
                    format_bytes(1e9 * copies.bytes / copies.nanoseconds),
                    format_duration(waiting)),
        "Pin the host buffers (cudaMallocHost, hipHostMalloc; in PyTorch pin_memory=True with "
        "non_blocking=True): the copies get faster, and can overlap kernels on another stream."};
    if (raise(copies.nanoseconds + waiting, finding)) unexplained(IdleCause::kCopy) -= waiting;
  }

  void launches() {
    if (gaps_.gaps[index_of(IdleCause::kLaunch)] < kFewestLaunchGaps) return;
    const uint64_t in_graphs = before(IdleCause::kLaunch, WorkKind::kGraphKernel);
    raise(in_graphs, {"graph-gaps", "The gaps inside graphs add up",
                      idle(in_graphs) + " between kernels that graphs launch.",
                      "A graph cannot close these. Fuse the smallest kernels, or put independent "
                      "ones on parallel branches."});
    const uint64_t cost = unexplained(IdleCause::kLaunch) - in_graphs;
    raise(cost, {"launch-bound", "The GPU waits for launches",
                 idle(cost) + " in short gaps between one piece of work and the next.",
                 "Give each launch more work (a larger batch, fused kernels), or replay the "
                 "sequence as a graph."});
  }

  void synchronization() {
    const uint64_t cost = unexplained(IdleCause::kSynchronization);
    if (gaps_.queued_ns > cost / 2) {
      raise(cost, {"synchronization", "Launched work waits before it starts",
                   idle(cost) + ", mostly while its next kernel had been launched already.",
                   "Look for stream or event waits on another GPU or on the host, and for other "
                   "processes on this GPU."});
      return;
    }
    raise(
        cost,
        {"synchronization", "The host waits for the GPU, and then the GPU for the host",
         idle_in_calls(IdleCause::kSynchronization),
         "Take the wait out of the loop, so that the host runs ahead. In PyTorch, .item(), .cpu(), "
         "print and `if tensor` all wait: add values up on the GPU and read them rarely."});
  }

  void copies() {
    raise(unexplained(IdleCause::kCopy),
          {"blocking-copies", "The GPU waits while the host is in copies",
           idle_in_calls(IdleCause::kCopy),
           "Copy asynchronously from pinned memory on a second stream, one step ahead of the "
           "kernels that need the data."});
  }

  void allocations() {
    raise(unexplained(IdleCause::kAllocation),
          {"allocation", "The GPU waits while memory is allocated and freed",
           idle_in_calls(IdleCause::kAllocation),
           "Allocate once and reuse the buffers, or use a pool (cudaMallocAsync, hipMallocAsync). "
           "In PyTorch, do not call empty_cache() in the loop."});
  }

  void host_work() {
    const uint64_t cost = unexplained(IdleCause::kHostWork);
    if (cost < kNoteworthyShare * window_ns_) return;
    const HostWork work = name_host_work(activity_, gaps_);
    const auto [call, call_ns] = worst_call(IdleCause::kHostWork);
    Finding finding{"host-work", "The GPU waits for work on the host",
                    fmt::format("{}, in {}.", idle(cost),
                                format_counted(gaps_.gaps[index_of(IdleCause::kHostWork)], "gap")),
                    "Do that work once, do it on the GPU, or do it on other threads a step ahead "
                    "(for a DataLoader: num_workers)."};
    if (call_ns > cost / 2) {
      finding.title = fmt::format("The GPU waits while the host is in {}", call);
      finding.evidence +=
          fmt::format(" {} of that is in {}.", format_percent(1.0 * call_ns / cost), call);
      finding.advice =
          "This is usually loading or set-up that happens once. Warm up first, and record only the "
          "steady state with --selected-regions.";
    } else {
      describe(work, finding);
    }
    raise(cost, std::move(finding));
  }

  void describe(const HostWork& work, Finding& finding) const {
    const double span_share = 1.0 * work.span_ns / work.total_ns;
    const bool names_span = span_share >= kLeadingShare;
    if (names_span) {
      finding.title = fmt::format("The GPU waits while the host is in {}", brief_name(work.span));
      finding.evidence += fmt::format(" {} of the host's time then is in {}.",
                                      format_percent(span_share), brief_name(work.span));
    }
    if (work.sampled_ns > work.total_ns / 3 && !work.code.place.empty()) {
      if (work.code.share >= kLeadingShare) {
        finding.title = fmt::format("The GPU waits while the host runs {}", work.code.place);
      }
      finding.evidence += fmt::format(" {} of the samples then are in {}.",
                                      format_percent(work.code.share), work.code.place);
    } else if (work.has_samples) {
      finding.evidence +=
          " The launching thread was mostly off the CPU then: waiting for input, a lock or another "
          "thread.";
    } else if (!names_span) {
      const bool has_calls = gaps_.untraced_ns < work.total_ns / 2;
      finding.evidence += fmt::format(" The trace has no {}, so what the host did is unknown.",
                                      has_calls ? "samples, nor a range that covers it"
                                                : "launch calls or samples for this work");
      finding.advice =
          "Record with `waveprof record`, which keeps API calls and stack samples, to get the "
          "function's name.";
    }
    if (work.longest_ns > work.total_ns / 2) {
      finding.evidence +=
          fmt::format(" One pause of {} is most of it.", format_duration(work.longest_ns));
      finding.advice =
          "If that pause is start-up, record only the steady state with --selected-regions. " +
          finding.advice;
    }
  }

  const Activity& activity_;
  const IdleGaps& gaps_;
  std::vector<Finding>& findings_;
  uint64_t window_ns_ = 0;
  uint64_t unexplained_[kIdleCauses] = {};
};

}  // namespace

void find_idle_problems(const Activity& activity, const IdleGaps& gaps,
                        std::vector<Finding>& findings) {
  if (!gaps.devices.empty()) IdleRules(activity, gaps, findings).apply();
}

}  // namespace waveprof::analysis
