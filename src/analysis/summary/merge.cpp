// Joins summaries, and puts their rows in an order that does not depend on the pieces.
#include <algorithm>
#include <cmath>
#include <functional>
#include <tuple>

#include "analysis/summary/summary.h"

namespace waveprof::analysis {
namespace {

template <class Row>
void append(std::vector<Row>& rows, const std::vector<Row>& more) {
  rows.insert(rows.end(), more.begin(), more.end());
}

// Leaves one row for each key, in the order of the keys.
template <class Row>
void join_rows(std::vector<Row>& rows, auto key, void (*add)(Row&, const Row&)) {
  std::sort(rows.begin(), rows.end(), [key](const Row& a, const Row& b) {
    return std::invoke(key, a) < std::invoke(key, b);
  });
  std::vector<Row> joined;
  for (Row& row : rows) {
    if (!joined.empty() && std::invoke(key, joined.back()) == std::invoke(key, row)) {
      add(joined.back(), row);
    } else {
      joined.push_back(std::move(row));
    }
  }
  rows = std::move(joined);
}

void add_timing(Timing& sum, const Timing& other) {
  sum.calls += other.calls;
  sum.total_ns += other.total_ns;
  sum.min_ns = std::min(sum.min_ns, other.min_ns);
  sum.max_ns = std::max(sum.max_ns, other.max_ns);
  sum.domain = std::max(sum.domain, other.domain);
  sum.bytes += other.bytes;
  sum.gpu_ns += other.gpu_ns;
  sum.self_ns += other.self_ns;
  sum.repeated_ns += other.repeated_ns;
  sum.squared_ns += other.squared_ns;
}

void add_function(SampledFunction& sum, const SampledFunction& other) {
  sum.module = std::max(sum.module, other.module);
  append(sum.lines, other.lines);
  sum.self_samples += other.self_samples;
  sum.total_samples += other.total_samples;
}

void add_rank(RankUse& sum, const RankUse& other) {
  sum.host = std::max(sum.host, other.host);
  if (sum.start == 0 || (other.start != 0 && other.start < sum.start)) sum.start = other.start;
  sum.end = std::max(sum.end, other.end);
  sum.gpu_busy_ns += other.gpu_busy_ns;
  sum.mpi_ns += other.mpi_ns;
  sum.collective_ns += other.collective_ns;
  sum.complete = sum.complete && other.complete;
}

double deviation(const Timing& timing) {
  if (timing.calls < 2) return 0;
  const auto total = static_cast<long double>(timing.total_ns);
  const long double spread =
      static_cast<long double>(timing.squared_ns) - total * total / timing.calls;
  return std::sqrt(std::max(spread, 0.0L) / (timing.calls - 1));
}

void settle(std::vector<Timing>& timings) {
  join_rows(timings, &Timing::name, add_timing);
  for (Timing& timing : timings) timing.deviation_ns = deviation(timing);
  std::sort(timings.begin(), timings.end(), [](const Timing& a, const Timing& b) {
    return a.outermost_ns() != b.outermost_ns() ? a.outermost_ns() > b.outermost_ns()
                                                : a.name < b.name;
  });
}

void settle(std::vector<SampledFunction>& functions) {
  const auto key = [](const SampledFunction& function) {
    return std::pair<std::string_view, std::string_view>(
        function.name, function.is_python ? function.module : std::string_view());
  };
  join_rows(functions, key, add_function);
  for (SampledFunction& function : functions) {
    join_rows<SampledLine>(
        function.lines, &SampledLine::name,
        [](SampledLine& sum, const SampledLine& other) { sum.samples += other.samples; });
    std::sort(function.lines.begin(), function.lines.end(),
              [](const SampledLine& a, const SampledLine& b) {
                return std::tie(b.samples, a.name) < std::tie(a.samples, b.name);
              });
  }
  std::sort(functions.begin(), functions.end(),
            [](const SampledFunction& a, const SampledFunction& b) {
              return std::tie(b.self_samples, b.total_samples, a.name, a.module) <
                     std::tie(a.self_samples, a.total_samples, b.name, b.module);
            });
}

void add_life(Summary& sum, const Summary& piece) {
  if (piece.start == 0 && piece.command.empty()) return;
  const model::Time end = std::max(sum.start + sum.duration_ns, piece.start + piece.duration_ns);
  if (sum.start == 0 || piece.start < sum.start) {
    sum.start = piece.start;
    sum.command = piece.command;
  }
  sum.duration_ns = end - sum.start;
}

// Samples of different events do not add up, so the event whose name is first is kept.
void add_samples(Summary& sum, const Summary& piece) {
  if (piece.samples == 0 || (sum.samples > 0 && piece.sample_event > sum.sample_event)) return;
  if (piece.sample_event != sum.sample_event) {
    sum.sample_event = piece.sample_event;
    sum.samples = 0;
    sum.functions.clear();
  }
  sum.samples += piece.samples;
  sum.sampled_ns += piece.sampled_ns;
  append(sum.functions, piece.functions);
}

void add_piece(Summary& sum, const Summary& piece) {
  add_life(sum, piece);
  add_samples(sum, piece);
  append(sum.processes, piece.processes);
  append(sum.threads, piece.threads);
  sum.killed_by = std::max(sum.killed_by, piece.killed_by);
  append(sum.kernels, piece.kernels);
  append(sum.api, piece.api);
  append(sum.copies, piece.copies);
  append(sum.ranges, piece.ranges);
  append(sum.calls, piece.calls);
  append(sum.gpus, piece.gpus);
  append(sum.ranks, piece.ranks);
  sum.blocked_ns += piece.blocked_ns;
  sum.preempted_ns += piece.preempted_ns;
  sum.allocations += piece.allocations;
  sum.allocated_bytes += piece.allocated_bytes;
  append(sum.loss, piece.loss);
  for (const std::string& note : piece.notes) {
    const auto place = std::lower_bound(sum.notes.begin(), sum.notes.end(), note);
    if (place == sum.notes.end() || *place != note) sum.notes.insert(place, note);
  }
  sum.complete = sum.complete && piece.complete;
}

}  // namespace

Summary merge_summaries(const std::vector<Summary>& pieces) {
  Summary sum;
  for (const Summary& piece : pieces) add_piece(sum, piece);
  for (auto* timings : {&sum.kernels, &sum.api, &sum.copies, &sum.ranges, &sum.calls})
    settle(*timings);
  settle(sum.functions);
  for (auto* identities : {&sum.processes, &sum.threads}) {
    std::sort(identities->begin(), identities->end());
    identities->erase(std::unique(identities->begin(), identities->end()), identities->end());
  }
  join_rows(sum.ranks, &RankUse::rank, add_rank);
  join_rows<model::Loss>(
      sum.loss, &model::Loss::name,
      [](model::Loss& total, const model::Loss& other) { total.count += other.count; });
  std::sort(sum.gpus.begin(), sum.gpus.end(), [](const GpuUse& a, const GpuUse& b) {
    return std::tie(a.rank, a.pid, a.index, a.busy_ns) <
           std::tie(b.rank, b.pid, b.index, b.busy_ns);
  });
  return sum;
}

}  // namespace waveprof::analysis
