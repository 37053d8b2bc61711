// Joins summaries, and puts their rows in an order that does not depend on the pieces.
#include <algorithm>
#include <functional>
#include <tuple>

#include "analysis/summary/ranks.h"
#include "analysis/summary/summary.h"

namespace waveprof::analysis {
namespace {

template <class Row>
void append(std::vector<Row>& rows, std::vector<Row>& more) {
  rows.insert(rows.end(), std::move_iterator(more.begin()), std::move_iterator(more.end()));
}

template <class Value>
void keep_each_once(std::vector<Value>& values) {
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

// 0 is a time that is not known.
model::Time earlier(model::Time a, model::Time b) {
  return a == 0 || b == 0 ? std::max(a, b) : std::min(a, b);
}

// Leaves one row for each key, in the order of the keys.
template <class Row>
void join_rows(std::vector<Row>& rows, auto key, const auto& add) {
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
  sum.durations += other.durations;
  sum.domain = std::max(sum.domain, other.domain);
  sum.bytes += other.bytes;
  sum.gpu_ns += other.gpu_ns;
  sum.self_ns += other.self_ns;
  sum.repeated_ns += other.repeated_ns;
}

void add_function(SampledFunction& sum, SampledFunction& other) {
  sum.module = std::max(sum.module, other.module);
  append(sum.lines, other.lines);
  sum.self_samples += other.self_samples;
  sum.total_samples += other.total_samples;
}

void add_rank(RankUse& sum, const RankUse& other) {
  sum.host = std::max(sum.host, other.host);
  sum.start = earlier(sum.start, other.start);
  sum.end = std::max(sum.end, other.end);
  sum.gpu_busy_ns += other.gpu_busy_ns;
  sum.mpi_ns += other.mpi_ns;
  sum.collective_ns += other.collective_ns;
  sum.complete = sum.complete && other.complete;
}

void add_process(ProcessUse& sum, ProcessUse& other) {
  sum.rank = std::max(sum.rank, other.rank);
  sum.command = std::max(sum.command, other.command);
  sum.start = earlier(sum.start, other.start);
  sum.end = std::max(sum.end, other.end);
  append(sum.tids, other.tids);
  sum.work += other.work;
  sum.complete = sum.complete && other.complete;
}

void sort_timings(std::vector<Timing>& timings, bool by_self) {
  const auto time_of = [by_self](const Timing& timing) {
    return by_self ? timing.self_ns : timing.outermost_ns();
  };
  std::sort(timings.begin(), timings.end(), [&](const Timing& a, const Timing& b) {
    return time_of(a) != time_of(b) ? time_of(a) > time_of(b) : a.name < b.name;
  });
}

void settle(std::vector<ProcessUse>& processes) {
  const auto key = [](const ProcessUse& process) {
    return std::tie(process.host, process.pid, process.pass, process.guid);
  };
  join_rows(processes, key, add_process);
  // A recording that tells its own processes' lives may also name others, by their ids alone: the
  // holders of locks that its threads waited for.
  const auto is_outsider = [](const ProcessUse& process) {
    return process.start == 0 && process.command.empty() && !process.rank &&
           process.work.last == 0 && process.work.samples == 0;
  };
  if (std::ranges::any_of(processes, &ProcessUse::start)) std::erase_if(processes, is_outsider);
  for (ProcessUse& process : processes) keep_each_once(process.tids);
  std::stable_sort(processes.begin(), processes.end(),
                   [](const ProcessUse& a, const ProcessUse& b) { return a.rank < b.rank; });
}

void settle(std::vector<SampledFunction>& functions) {
  const auto key = [](const SampledFunction& function) {
    return std::pair<std::string_view, std::string_view>(
        function.name,
        function.is_python || function.is_generated ? function.module : std::string_view());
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
}

void settle(std::vector<WaitingRow>& rows) {
  const auto key = [](const WaitingRow& row) {
    return std::tie(row.function, row.place, row.cause, row.call, row.is_idle);
  };
  join_rows(rows, key, [](WaitingRow& sum, const WaitingRow& other) {
    sum.ns += other.ns;
    sum.main_thread_ns += other.main_thread_ns;
    sum.longest_ns = std::max(sum.longest_ns, other.longest_ns);
    sum.threads += other.threads;
  });
  std::ranges::stable_sort(rows, std::greater(),
                           [](const WaitingRow& row) { return std::pair(!row.is_idle, row.ns); });
}

void settle(std::vector<WorkRow>& rows) {
  const auto key = [](const WorkRow& row) { return std::tie(row.name, row.shapes, row.dtypes); };
  join_rows(rows, key, [](WorkRow& sum, const WorkRow& other) {
    sum.kind = std::max(sum.kind, other.kind);
    sum.all += other.all;
    sum.step += other.step;
    sum.inside_ns += other.inside_ns;
  });
  std::ranges::stable_sort(rows, std::greater(), [](const WorkRow& row) { return row.all.ns; });
}

void settle(ModelRows& model) {
  for (auto* rows :
       {&model.classes, &model.operators, &model.modules, &model.lines, &model.kernels})
    settle(*rows);
  const auto key = [](const CollectiveRow& row) {
    return std::tie(row.name, row.dtype, row.bytes, row.ranks);
  };
  join_rows(model.collectives, key, [](CollectiveRow& sum, const CollectiveRow& other) {
    sum.calls += other.calls;
    sum.ns += other.ns;
    sum.quickest_ns = std::min(sum.quickest_ns, other.quickest_ns);
  });
  std::ranges::stable_sort(model.collectives, std::greater(), &CollectiveRow::ns);
  std::ranges::sort(model.steps, {},
                    [](const StepTimes& steps) { return std::pair(steps.median_ns, steps.start); });
}

// The times of a GPU and of a CPU do not add up, and the GPU's are kept.
void add_model(ModelRows& sum, ModelRows& piece) {
  if (piece.is_on_cpu && !sum.is_on_cpu) return;
  if (sum.is_on_cpu && !piece.is_on_cpu) sum = {.is_on_cpu = false};
  append(sum.classes, piece.classes);
  append(sum.operators, piece.operators);
  append(sum.modules, piece.modules);
  append(sum.lines, piece.lines);
  append(sum.collectives, piece.collectives);
  append(sum.kernels, piece.kernels);
  append(sum.steps, piece.steps);
  if (piece.closer_look.worth > sum.closer_look.worth) sum.closer_look = piece.closer_look;
  if (piece.critical_path.pace < sum.critical_path.pace) {
    sum.critical_path = std::move(piece.critical_path);
  }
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
void add_samples(Summary& sum, Summary& piece) {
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

void add_piece(Summary& sum, Summary& piece) {
  // A piece with neither may be a launcher's, or that of a process that only follows the others.
  const auto knows_pauses = [](const Summary& each) {
    return !each.gpus.empty() || each.paused_ns > 0;
  };
  if (knows_pauses(piece)) {
    sum.paused_ns = knows_pauses(sum) ? std::min(sum.paused_ns, piece.paused_ns) : piece.paused_ns;
  }
  add_life(sum, piece);
  sum.shell_command = std::max(sum.shell_command, piece.shell_command);
  add_model(sum.model, piece.model);
  add_samples(sum, piece);
  append(sum.processes, piece.processes);
  sum.killed_by = std::max(sum.killed_by, piece.killed_by);
  sum.exit_status = std::max(sum.exit_status, piece.exit_status);
  append(sum.kernels, piece.kernels);
  append(sum.api, piece.api);
  append(sum.copies, piece.copies);
  append(sum.ranges, piece.ranges);
  append(sum.calls, piece.calls);
  append(sum.waiting, piece.waiting);
  append(sum.gpus, piece.gpus);
  append(sum.memory, piece.memory);
  append(sum.ranks, piece.ranks);
  sum.blocked_ns += piece.blocked_ns;
  sum.preempted_ns += piece.preempted_ns;
  sum.allocations += piece.allocations;
  sum.allocated_bytes += piece.allocated_bytes;
  append(sum.loss, piece.loss);
  append(sum.notes, piece.notes);
  sum.complete = sum.complete && piece.complete;
}

}  // namespace

void sort_functions(Summary& summary, FunctionOrder order) {
  summary.order = order;
  sort_timings(summary.calls, order == FunctionOrder::kSelf);
  const auto weight = [order](const SampledFunction& function) {
    return order == FunctionOrder::kTotal
               ? std::pair(function.total_samples, function.self_samples)
               : std::pair(function.self_samples, function.total_samples);
  };
  std::sort(summary.functions.begin(), summary.functions.end(),
            [&](const SampledFunction& a, const SampledFunction& b) {
              if (weight(a) != weight(b)) return weight(a) > weight(b);
              return std::tie(a.name, a.module) < std::tie(b.name, b.module);
            });
}

Summary merge_summaries(std::vector<Summary> pieces) {
  Summary sum;
  for (Summary& piece : pieces) add_piece(sum, piece);
  for (auto* timings : {&sum.kernels, &sum.api, &sum.copies, &sum.ranges}) {
    join_rows(*timings, &Timing::name, add_timing);
    sort_timings(*timings, false);
  }
  join_rows(sum.calls, &Timing::name, add_timing);
  settle(sum.functions);
  sort_functions(sum, FunctionOrder::kUsual);
  settle(sum.waiting);
  settle(sum.processes);
  settle(sum.model);
  keep_each_once(sum.notes);
  join_rows(sum.ranks, &RankUse::rank, add_rank);
  sum.imbalance = imbalance_of(sum.ranks);
  join_rows<model::Loss>(
      sum.loss, &model::Loss::name,
      [](model::Loss& total, const model::Loss& other) { total.count += other.count; });
  std::sort(sum.gpus.begin(), sum.gpus.end(), [](const GpuUse& a, const GpuUse& b) {
    return std::tie(a.rank, a.pid, a.index, a.busy_ns) <
           std::tie(b.rank, b.pid, b.index, b.busy_ns);
  });
  std::ranges::sort(sum.memory, {}, [](const GpuMemory& each) {
    return std::tie(each.rank, each.pid, each.gpu, each.peak.level.time);
  });
  return sum;
}

}  // namespace waveprof::analysis
