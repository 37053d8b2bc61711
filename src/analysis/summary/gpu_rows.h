// The rows of a summary that explain a model: its steps, and who takes the GPU's time.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/usage/usage.h"
#include "model/ids.h"

namespace waveprof::analysis {

// What a GPU did in some time. Where work overlaps, it counts under the first of these.
struct BusySplit {
  uint64_t compute_ns = 0;
  uint64_t communication_ns = 0;
  uint64_t copy_ns = 0;

  uint64_t busy_ns() const { return compute_ns + communication_ns + copy_ns; }
};

// Some work, and what its operators' models say of it.
struct Effort {
  uint64_t calls = 0;
  uint64_t ns = 0;
  // Of the part that has a model.
  uint64_t modelled_calls = 0;
  uint64_t modelled_ns = 0;
  double flops = 0;
  double bytes = 0;
  // Of the part whose GPU has known peaks, too: its time, the least that it could take, and the
  // time of its matrix products at their peak.
  uint64_t roofed_ns = 0;
  uint64_t roof_ns = 0;
  uint64_t matrix_ns = 0;
  Usage usage;

  bool is_measured() const { return usage.stands_for(ns); }
  // Otherwise a figure for a small part would pass for the whole's.
  bool is_mostly_roofed() const { return roofed_ns > 0 && 2 * roofed_ns >= ns; }
  // To and from the DRAM. Work without figures is taken to be like the rest.
  std::optional<double> measured_bytes() const;
  // The same spread over a time that the work lies in, such as a step.
  std::optional<Usage> usage_over(uint64_t whole_ns) const;
  Effort& operator+=(const Effort& more);
  Effort divided_by(uint64_t count) const;
};

// A class of kernels, an operator, a module or a line.
struct WorkRow {
  // These tell it from others.
  std::string name;
  std::string shapes;  // of an operator, as JSON
  std::string dtypes;

  std::string kind;  // an operator's class, or a module's type
  Effort all;
  Effort step;             // in a steady step, added up over the GPUs
  uint64_t inside_ns = 0;  // of a module: in the modules inside it
};

struct CollectiveRow {
  // These tell it from others. Sizes are 0 if they are not known.
  std::string name;
  std::string dtype;
  uint64_t bytes = 0;
  uint64_t ranks = 0;

  uint64_t calls = 0;
  uint64_t ns = 0;
  // The mean call on the GPU where that is shortest. That one comes last, and so waits for nobody.
  uint64_t quickest_ns = 0;

  double bus_bytes_per_second() const;
  uint64_t skew_ns() const { return ns / calls - quickest_ns; }
};

struct SlowStep {
  uint64_t number = 0;  // its marker's, or else from 1
  model::Time start = 0;
  uint64_t duration_ns = 0;
  std::string difference;
};

// The steady state of one GPU, or of a process without one.
struct StepTimes {
  std::string found_by;
  uint64_t count = 0;
  uint64_t warm_up_count = 0;
  model::Time start = 0;
  uint64_t median_ns = 0;
  uint64_t min_ns = 0;
  uint64_t max_ns = 0;
  uint64_t deviation_ns = 0;  // the steady steps' standard one
  // Means, without the slow steps that are set apart.
  uint64_t mean_ns = 0;
  BusySplit split;
  Effort effort;
  std::vector<SlowStep> slow;  // the slowest first

  uint64_t idle_ns() const { return mean_ns - std::min(mean_ns, split.busy_ns()); }
  // How much of a step its operators would take at their roofs.
  double share_of_peak() const { return std::min(1.0, 1.0 * effort.roof_ns / mean_ns); }
  // Known as the utilization of a model's FLOPs, or MFU.
  double share_of_matrix_peak() const { return std::min(1.0, 1.0 * effort.matrix_ns / mean_ns); }
};

// Of several GPUs, the one with the least key sets the pace.
struct PaceKey {
  uint64_t waiting_ns = UINT64_MAX;  // in a step's collectives, if it has any
  uint64_t not_busy_ns = UINT64_MAX;

  auto operator<=>(const PaceKey&) const = default;
};

struct PathRow {
  std::string name;
  std::string kind;
  uint64_t step_ns = 0;
};

// What a step's time depends on, for the GPU that sets the pace.
struct CriticalPath {
  PaceKey pace;
  double unprofiled_share = 0;  // of a step, what is left without the profiler; 0 if not known
  std::vector<PathRow> rows;    // largest first
};

// The kernel that `profile` should measure next.
struct CloserLook {
  std::string kernel;
  std::string pattern;  // a regular expression that tells it from the run's other kernels
  uint64_t launch = 0;  // a typical one, from 1
  Usage usage;
  double worth = 0;  // of several, the one with most is taken
};

struct ModelRows {
  // Largest first.
  std::vector<WorkRow> classes;
  std::vector<WorkRow> operators;
  std::vector<WorkRow> modules;
  std::vector<WorkRow> lines;
  std::vector<WorkRow> kernels;  // and kinds of copy; only their time in a step, and usage
  std::vector<CollectiveRow> collectives;
  std::vector<StepTimes> steps;  // by median
  CriticalPath critical_path;
  CloserLook closer_look;
  bool is_on_cpu = true;  // there was no GPU work, so the times are the operators' own

  const StepTimes* typical_steps() const {
    return steps.empty() ? nullptr : &steps[(steps.size() - 1) / 2];
  }
  bool has_usage() const {
    return std::ranges::any_of(classes, [](const WorkRow& row) { return row.all.is_measured(); });
  }
  // Of the typical step.
  std::optional<uint64_t> unprofiled_step_ns() const {
    if (steps.empty() || critical_path.unprofiled_share == 0) return std::nullopt;
    return static_cast<uint64_t>(critical_path.unprofiled_share * typical_steps()->median_ns);
  }
};

}  // namespace waveprof::analysis
