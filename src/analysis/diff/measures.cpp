#include "analysis/diff/measures.h"

#include <algorithm>
#include <cmath>

#include "analysis/operators/wording.h"
#include "base/files.h"
#include "base/kernel_name.h"

namespace waveprof::analysis {
namespace {

// Loading libraries and starting a GPU's driver vary by so much from run to run.
constexpr double kStartUpDeviation = 0.1;
// The median of a sample varies this much more than its mean.
constexpr double kMedianDeviation = 1.25;

class Measurer {
 public:
  explicit Measurer(const Summary& summary)
      : summary_(summary), steps_(summary.model.typical_steps()) {
    for (const Timing& timing : summary.kernels) gpu_ns_ += timing.durations.total;
    for (const Timing& timing : summary.copies) gpu_ns_ += timing.durations.total;
    for (const WorkRow& row : summary.model.classes) {
      work_ns_ += static_cast<double>(row.all.ns);
      step_work_ns_ += static_cast<double>(row.step.ns);
    }
  }

  RunMeasures measure() && {
    const auto duration = static_cast<double>(summary_.duration_ns);
    add_totals();
    for (const WorkRow& row : summary_.model.modules) {
      add_work(EntryKind::kModule, without_layer_numbers(row.name), row);
    }
    for (const WorkRow& row : summary_.model.operators)
      add_work(EntryKind::kOperator, row.name, row);
    add(EntryKind::kKernel, summary_.kernels, gpu_ns_, true);
    add(EntryKind::kCopy, summary_.copies, gpu_ns_, true);
    add(EntryKind::kRange, summary_.ranges, duration, true);
    add(EntryKind::kCall, summary_.calls, duration, true);
    // API calls mostly wait for what is measured on the GPU.
    add(EntryKind::kApi, summary_.api, duration, false);
    add_functions();
    if (steps_ != nullptr) add_steps();
    return std::move(run_);
  }

 private:
  Measure& total(std::string_view name) {
    return run_.entries[{EntryKind::kTotal, std::string(name)}];
  }

  void add_durations() {
    const auto duration = static_cast<double>(summary_.duration_ns);
    Measure& whole = total(kDurationEntry) = {.value = duration, .share = 1, .is_cost = false};
    // Only the record of a whole process has its start-up, and only that has its command.
    if (summary_.gpus.empty() || summary_.command.empty()) return;
    const auto active_ns =
        static_cast<double>(std::ranges::max(summary_.gpus, {}, &GpuUse::window_ns).window_ns);
    whole.error = kStartUpDeviation * std::max(duration - active_ns, 0.0);
    total(kWithoutStartUpEntry) = {.value = active_ns, .share = 1, .is_cost = false};
  }

  void add_totals() {
    if (summary_.duration_ns > 0) add_durations();
    if (gpu_ns_ > 0) total(kGpuTimeEntry) = {.value = gpu_ns_, .share = 1};
    if (summary_.sampled_ns == 0) return;
    // A host that feeds a GPU spins while it waits, so there its CPU time says little.
    const auto cpu_ns = static_cast<double>(summary_.sampled_ns);
    total("CPU time") = {.value = cpu_ns,
                         .share = 1,
                         .error = cpu_ns / std::sqrt(summary_.samples),
                         .is_cost = gpu_ns_ == 0};
  }

  void add(EntryKind kind, const std::vector<Timing>& timings, double whole, bool is_cost) {
    for (const Timing& timing : timings) {
      // Versions of AMD's tools spell one kernel differently.
      const bool is_kernel = kind == EntryKind::kKernel;
      Measure& measure =
          run_.entries[{kind, is_kernel ? readable_kernel_name(timing.name) : timing.name}];
      measure.value += static_cast<double>(timing.outermost_ns());
      measure.share = measure.value / std::max(whole, measure.value + 1);
      measure.is_cost = is_cost;
      if (steps_ != nullptr && (is_kernel || kind == EntryKind::kCopy)) add_to_step(measure, 0);
    }
  }

  void add_work(EntryKind kind, const std::string& name, const WorkRow& row) {
    if (row.all.ns == 0) return;
    Measure& measure = run_.entries[{kind, name}];
    measure.value += static_cast<double>(row.all.ns);
    measure.share = measure.value / work_ns_;
    if (steps_ != nullptr) add_to_step(measure, static_cast<double>(row.step.ns));
  }

  void add_to_step(Measure& measure, double ns) const {
    measure.step_ns = measure.step_ns.value_or(0) + ns;
    measure.step_share = *measure.step_ns / std::max(step_work_ns_, 1.0);
  }

  void add_functions() {
    for (const SampledFunction& function : summary_.functions) {
      if (function.self_samples == 0 || summary_.sampled_ns == 0) continue;
      const double period = 1.0 * summary_.sampled_ns / summary_.samples;
      const std::string file = function.is_python ? " (" + file_name(function.module) + ")" : "";
      Measure& measure = run_.entries[{EntryKind::kFunction, function.name + file}];
      measure.value += function.self_samples * period;
      measure.share = measure.value / summary_.sampled_ns;
      measure.error = std::sqrt(measure.value * period);
    }
  }

  void add_steps() {
    const auto median_ns = static_cast<double>(steps_->median_ns);
    const double error = kMedianDeviation * steps_->deviation_ns / std::sqrt(steps_->count);
    total(kStepEntry) = {
        .value = median_ns, .share = 1, .error = error, .step_ns = median_ns, .step_share = 1};
    if (gpu_ns_ > 0) add_to_step(total(kGpuTimeEntry), step_work_ns_);
    StepIdentity identity{steps_->found_by, steps_->count + steps_->warm_up_count,
                          steps_->effort.calls, steps_->effort.flops};
    uint64_t longest_ns = 0;
    for (const WorkRow& row : summary_.model.kernels) {
      const std::string name = readable_kernel_name(row.name);
      auto entry = run_.entries.find({EntryKind::kKernel, name});
      if (entry == run_.entries.end()) entry = run_.entries.find({EntryKind::kCopy, row.name});
      if (entry != run_.entries.end()) add_to_step(entry->second, static_cast<double>(row.step.ns));
      if (row.step.ns > longest_ns) identity.longest_kernel = name;
      longest_ns = std::max(longest_ns, row.step.ns);
    }
    run_.steps = identity;
  }

  const Summary& summary_;
  const StepTimes* steps_;
  double gpu_ns_ = 0;
  double work_ns_ = 0;  // of the labels: on a GPU, or else of the CPU's operators
  double step_work_ns_ = 0;
  RunMeasures run_;
};

}  // namespace

std::string_view name_of(EntryKind kind) {
  constexpr std::string_view kNames[] = {"total", "module", "operator", "kernel", "copy",
                                         "range", "call",   "function", "api",    "metric"};
  return kNames[static_cast<int>(kind)];
}

// Repetition alone may find one kernel in one run, and a graph of a hundred in the other.
bool StepIdentity::is_like(const StepIdentity& other) const {
  const auto is_near = [](double a, double b, double share) {
    return std::abs(a - b) <= share * std::max(a, b);
  };
  const bool are_stated = found_by == "marker" || found_by == "optimizer";
  if (are_stated && found_by == other.found_by) return true;
  if (is_near(static_cast<double>(count), static_cast<double>(other.count), 0.25)) return true;
  // A run with more steps has the same work in each. So has one whose kernels were made larger or
  // smaller, so that takes more than one kind of kernel, or the model's FLOPs.
  if (flops > 0 && other.flops > 0) return is_near(flops, other.flops, 0.1);
  return calls > 1 && calls == other.calls && longest_kernel == other.longest_kernel;
}

RunMeasures measures_of(const Summary& summary) {
  return Measurer(summary).measure();
}

}  // namespace waveprof::analysis
