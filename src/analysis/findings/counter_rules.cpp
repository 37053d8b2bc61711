#include "analysis/findings/counter_rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/findings/kernel_advice.h"
#include "analysis/findings/kernel_load.h"
#include "analysis/operators/work_class.h"
#include "base/units.h"

namespace waveprof::analysis {
namespace {

using metrics::Bound;

constexpr double kLeastConflicts = 0.5;
constexpr double kLowOccupancy = 0.5;
constexpr double kLeastDoubleLoad = 0.25;

// A figure that is NaN fails every comparison below, so a missing counter raises nothing.
class KernelRules {
 public:
  KernelRules(const metrics::Overview& overview, const metrics::KernelVerdict& kernel,
              std::vector<Finding>& findings)
      : overview_(overview),
        kernel_(kernel),
        name_(brief_name(kernel.name)),
        is_library_(traits_of_kernel(kernel.name).is_library),
        findings_(findings) {}

  void apply() {
    if (kernel_.bound != Bound::kTooShort && !is_library_) {
      bank_conflicts();
      coalescing();
      double_precision();
      occupancy();
      if (kernel_.scratch_bytes >= kFewestSpilledBytes) {
        raise(saving_without_spills(kernel_), spill_finding(kernel_.name, kernel_.scratch_bytes,
                                                            format_duration(kernel_.total_ns)));
      }
    }
    bound();
  }

 private:
  void raise(Estimate share_of_kernel, Finding finding) {
    finding.subject = kernel_.name;
    if (is_library_) finding.advice = advice_to_caller();
    finding.share_of_kernel = share_of_kernel;
    finding.set_saving(share_of_kernel * kernel_.total_ns, kernel_.total_ns / kernel_.share_of_time,
                       Gain::Of::kKernelTime);
    if (share_of_kernel.likely >= kNoteworthyShare) {
      least_named_saving_ = std::min(least_named_saving_, share_of_kernel.likely);
    }
    findings_.push_back(std::move(finding));
  }

  // Its code is out of reach, but what it is asked to do is not.
  std::string advice_to_caller() const {
    const std::string start = "It is a library's kernel, so change what it is given: ";
    if (traits_of_kernel(kernel_.name).has_float32_matrices) {
      return start +
             "bfloat16, float16 or TF32 in place of float32, so that it can use the "
             "matrix cores at their full rate.";
    }
    if (kernel_.bound == Bound::kMemory) {
      return start +
             "a narrower type, or fewer passes over the data (in PyTorch, torch.compile "
             "fuses neighbours).";
    }
    if (kernel_.bound == Bound::kCompute) return start + "a lower precision, or less work.";
    return start +
           "more work in each call, such as a larger batch, and sizes that are multiples "
           "of 64.";
  }

  std::string takes() const {
    return fmt::format("It takes {} in {}, {} of kernel time.", format_duration(kernel_.total_ns),
                       format_counted(kernel_.dispatches, "launch"),
                       format_percent(kernel_.share_of_time));
  }

  std::string busiest() const {
    return fmt::format("Its busiest part is {}, at {} of peak.", kernel_.busiest.label,
                       format_percent(kernel_.busiest.share_of_peak));
  }

  std::string advice_on_busiest() const {
    const std::string& metric = kernel_.busiest.metric;
    if (metric.starts_with("lds")) {
      return "Use shared memory less: keep values that a thread uses again in registers, load "
             "wider vectors, and avoid bank conflicts.";
    }
    if (kernel_.bound == Bound::kMemory) {
      return "Move fewer bytes: fuse it with its neighbours, use a narrower type, or keep data "
             "that is used again in registers and shared memory.";
    }
    if (metric.starts_with("matrix")) {
      return "It uses the matrix cores well; only a lower precision or less work makes it much "
             "faster.";
    }
    return "Issue fewer instructions: use the matrix cores, packed or lower precision and fast "
           "intrinsics, and move index arithmetic out of the loops.";
  }

  void bound() {
    // A verdict names no fault, so it promises no more than mending one that is named.
    Estimate headroom = saving_by_tuning(kernel_);
    headroom.likely = std::min(headroom.likely, least_named_saving_);
    const std::string evidence = takes() + " " + busiest();
    const std::string& unit = kernel_.busiest.label;
    switch (kernel_.bound) {
      case Bound::kMemory:
        return raise(headroom, {"memory-bound", fmt::format("{} is bound by {}", name_, unit),
                                evidence, advice_on_busiest()});
      case Bound::kCompute:
        return raise(headroom,
                     {"compute-bound", fmt::format("{} is bound by arithmetic ({})", name_, unit),
                      evidence, advice_on_busiest()});
      case Bound::kLatency:
        return raise(
            headroom,
            {"latency-bound", fmt::format("{} is bound by latency", name_), evidence + waiting(),
             "Put more in flight: give each thread several independent loads, and use fewer "
             "barriers. PC sampling or a thread trace shows which waits cost most."});
      case Bound::kTooShort:
        return raise(
            headroom,
            {"short-kernel", fmt::format("{} is over before the GPU fills up", name_),
             fmt::format("A launch takes {}. {}", format_duration(kernel_.mean_ns), busiest()),
             "Give each launch more work, or fuse it with its neighbours."});
      case Bound::kSmallGrid:
        return raise(
            saving_with_full_grid(kernel_, overview_.compute_units),
            small_grid_finding(kernel_.name, std::ceil(kernel_.workgroups), overview_.compute_units,
                               format_duration(kernel_.total_ns)));
      case Bound::kUnknown:
        return;
    }
  }

  std::string waiting() const {
    if (!(kernel_.waiting_percent > 0 && kernel_.waiting_percent <= 100)) return "";
    return fmt::format(" Its waves wait for {:.0f}% of their lives.", kernel_.waiting_percent);
  }

  void bank_conflicts() {
    const double conflicts = kernel_.conflicts_per_access;
    const double use = load_of(kernel_, "lds");
    if (!(conflicts >= kLeastConflicts && use * conflicts / (1 + conflicts) >= kNoteworthyShare))
      return;
    raise(saving_without_conflicts(kernel_),
          {"bank-conflicts", fmt::format("{} has bank conflicts in shared memory", name_),
           fmt::format("Conflicts cost {:.1f} cycles for each useful one, and shared memory (LDS) "
                       "is at {} of peak. {}",
                       conflicts, format_percent(use), takes()),
           "Pad each row of the shared array by one element, or swizzle its columns, so that "
           "neighbouring threads use different banks."});
  }

  void coalescing() {
    if (!kernel_.is_poorly_coalesced()) return;
    const double use = std::fmax(load_of(kernel_, "l1"),
                                 std::fmax(load_of(kernel_, "l2"), load_of(kernel_, "dram")));
    if (std::isnan(use)) return;
    // Scattered accesses cost a latency-bound kernel waiting, not bandwidth.
    const double load =
        kernel_.bound == Bound::kLatency ? std::fmax(use, kernel_.waiting_percent / 100) : use;
    if (load * (1 - kernel_.coalescing_percent / 100) < kNoteworthyShare) return;
    raise(saving_if_coalesced(kernel_),
          {"poor-coalescing", fmt::format("{} has scattered memory accesses", name_),
           fmt::format(
               "They are {:.0f}% coalesced, and its busiest level of memory is at {} of peak. {}",
               kernel_.coalescing_percent, format_percent(use), takes()),
           "Let neighbouring threads touch neighbouring addresses, with wide loads: make the "
           "thread index the fastest one, or store a structure of arrays."});
  }

  void double_precision() {
    const double use = load_of(kernel_, "fp64");
    if (!(use >= kLeastDoubleLoad)) return;
    raise(
        saving_in_single_precision(kernel_),
        {"double-precision", fmt::format("{} computes in double precision", name_),
         fmt::format("The FP64 pipeline is at {} of peak. {}", format_percent(use), takes()),
         "If float is precise enough, use it throughout: one literal without an f, as in 0.5 * x, "
         "makes the whole expression a double's."});
  }

  // A kernel that keeps a unit busy has all the waves that it needs.
  void occupancy() {
    const metrics::Occupancy& waves = kernel_.occupancy;
    if (kernel_.bound != Bound::kLatency || waves.limiter.empty() ||
        !(waves.allowed <= kLowOccupancy * waves.most)) {
      return;
    }
    raise(
        saving_with_more_waves(kernel_),
        {"low-occupancy",
         fmt::format("{} has few waves to hide latency with, limited by {}", name_, waves.limiter),
         fmt::format("A compute unit holds {:.0f} of its waves, of a possible {:.0f}. {} {}",
                     waves.allowed, waves.most, busiest(), takes()),
         fmt::format(
             "Ease the limit ({}): smaller tiles take fewer registers and less shared memory, and "
             "__launch_bounds__ caps the registers. "
             "If the tiles are large on purpose, load the next one while computing on this one.",
             waves.limiter)});
  }

  const metrics::Overview& overview_;
  const metrics::KernelVerdict& kernel_;
  std::string name_;
  bool is_library_;
  double least_named_saving_ = 1;
  std::vector<Finding>& findings_;
};

}  // namespace

std::vector<Finding> counter_findings(const metrics::Overview& overview) {
  std::vector<Finding> findings;
  for (const metrics::KernelVerdict& kernel : overview.kernels) {
    // Among many small kernels, the longest still deserves a word.
    const bool is_longest = &kernel == overview.kernels.data();
    if (kernel.total_ns > 0 && (is_longest || kernel.share_of_time >= kNoteworthyShare))
      KernelRules(overview, kernel, findings).apply();
  }
  rank_by_cost(findings);
  return findings;
}

}  // namespace waveprof::analysis
