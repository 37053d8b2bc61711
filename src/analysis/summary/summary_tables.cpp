// The columns of a summary's tables. Their keys are documented in docs/record.md, and stay.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "analysis/memory/memory_tables.h"
#include "analysis/summary/model_rows.h"
#include "analysis/summary/summary.h"
#include "analysis/summary/waiting.h"
#include "analysis/usage/usage_columns.h"
#include "analysis/user_code.h"
#include "base/files.h"
#include "base/units.h"
#include "model/result_table.h"

namespace waveprof::analysis {
namespace {

using enum model::Unit;
using model::kDashForZero;
using model::kNotInTerminal;
using model::kNotOnPage;
using model::make_table;
using model::ResultTable;
using TimingColumns = model::Columns<Timing>;

template <class Row>
std::vector<size_t> rows_in_order_of(const std::vector<Row>& rows, const auto& key_of) {
  std::vector<size_t> order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](size_t a, size_t b) { return key_of(rows[a]) < key_of(rows[b]); });
  return order;
}

std::string with_ending(const std::string& text, bool complete) {
  return complete ? text : text + " (did not finish)";
}

// What all tables of durations have. `own` columns are shown after the total.
ResultTable timing_table(const std::string& name, const std::string& title,
                         const std::vector<Timing>& rows, const TimingColumns& own,
                         model::Unit unit_of_names = kName) {
  const auto of_durations = [](auto member) {
    return [member](const Timing& row) { return std::invoke(member, row.durations); };
  };
  using model::Durations;
  TimingColumns columns{
      {"name", "Name", unit_of_names, &Timing::name},
      {"", "Total", kNanoseconds, &Timing::outermost_ns},
      {"calls", "Calls", kCount, of_durations(&Durations::calls)},
      {"total_ns", "", kNanoseconds, of_durations(&Durations::total)},
      {"", "Mean", kNanoseconds, of_durations(&Durations::mean)},
      {"min_ns", "Min", kNanoseconds, of_durations(&Durations::min), kNotInTerminal},
      {"max_ns", "Max", kNanoseconds, of_durations(&Durations::max)},
      {"stddev_ns", "", kNanoseconds, of_durations(&Durations::deviation)}};
  for (auto after_total = columns.begin() + 2; const auto& column : own) {
    after_total = columns.insert(after_total, column) + 1;
  }
  return make_table<Timing>(name, title, rows, columns);
}

model::ColumnOf<Timing> share_of(uint64_t whole_ns, uint32_t flags = 0) {
  const auto share = [whole_ns](const Timing& row) { return 1.0 * row.outermost_ns() / whole_ns; };
  return {"", "Share", kShare, share, flags};
}

uint64_t total_of(const std::vector<Timing>& rows) {
  uint64_t total = 0;
  for (const Timing& row : rows) total += row.durations.total;
  return total;
}

ResultTable kernel_table(const Summary& summary) {
  ResultTable table = timing_table("kernels", "Kernels", summary.kernels,
                                   {share_of(total_of(summary.kernels))}, kKernelName);
  const bool has_usage = summary.model.has_usage();
  auto efforts = std::make_shared<std::map<std::string_view, const Effort*>>();
  if (has_usage) {
    for (const WorkRow& row : summary.model.kernels) efforts->emplace(row.name, &row.all);
    for (model::ResultColumn& column : table.columns) {
      if (column.heading == "Calls" || column.heading == "Max") column.flags |= kNotInTerminal;
    }
  }
  const auto effort_of = [efforts, &summary](size_t row) -> const Effort& {
    static const Effort none;
    const auto found = efforts->find(summary.kernels[row].name);
    return found != efforts->end() ? *found->second : none;
  };
  add_kernel_usage_columns(table, effort_of, has_usage);
  return table;
}

ResultTable copy_table(const Summary& summary) {
  const auto rate = [](const Timing& row) {
    return row.durations.total == 0 ? 0 : row.bytes * 1e9 / row.durations.total;
  };
  return timing_table("copies", "Copies", summary.copies,
                      {share_of(total_of(summary.copies), kNotInTerminal),
                       {"", "Rate", kBytesPerSecond, rate, kDashForZero},
                       {"bytes", "", kBytes, &Timing::bytes}});
}

ResultTable api_table(const Summary& summary) {
  return timing_table(
      "api", "API calls", summary.api,
      {share_of(total_of(summary.api)),
       {"domain", "", kWord, [](const Timing& row) { return name_of(row.domain); }}});
}

bool launch_kernels(const std::vector<Timing>& rows) {
  return std::any_of(rows.begin(), rows.end(), [](const Timing& row) { return row.gpu_ns > 0; });
}

ResultTable range_table(const Summary& summary) {
  const bool has_gpu_time = launch_kernels(summary.ranges);
  const auto shortest = [](const Timing& row) { return row.durations.min; };
  return timing_table(
      "ranges", "Ranges", summary.ranges,
      {share_of(summary.recorded_ns(), kNotInTerminal),
       {"outermost_ns", "", kNanoseconds, &Timing::outermost_ns},
       {"gpu_ns", has_gpu_time ? "GPU time" : "", kNanoseconds, &Timing::gpu_ns, kDashForZero},
       {"", has_gpu_time ? "" : "Min", kNanoseconds, shortest, kNotOnPage}});
}

ResultTable call_table(const Summary& summary) {
  return timing_table("calls", "Calls", summary.calls,
                      {share_of(summary.recorded_ns(), kNotInTerminal),
                       {"outermost_ns", "", kNanoseconds, &Timing::outermost_ns},
                       {"self_ns", "Self", kNanoseconds, &Timing::self_ns},
                       {"gpu_ns", launch_kernels(summary.calls) ? "GPU time" : "", kNanoseconds,
                        &Timing::gpu_ns, kNotInTerminal | kDashForZero}});
}

// A driver spins while it waits for the GPU, which says nothing of the program.
bool is_in_gpu_driver(const SampledFunction& function) {
  const std::string library = file_name(function.module);
  return library.starts_with("libcuda.so") || library.starts_with("libhsa-runtime");
}

std::string remark_on_spinning(const Summary& summary) {
  constexpr double kLeastShare = 0.05;
  double share = 0;
  for (const SampledFunction& function : summary.functions) {
    if (is_openmp_runtime(function.module)) share += 1.0 * function.self_samples / summary.samples;
  }
  if (share < kLeastShare) return "";
  return fmt::format("{} of the samples are in OpenMP's runtime, where threads spin as they wait.",
                     format_percent(share));
}

ResultTable function_table(const Summary& summary) {
  using Row = SampledFunction;
  const auto share = [samples = summary.samples](auto member) {
    return [=](const Row& row) { return 1.0 * row.*member / samples; };
  };
  const auto where = [](const Row& row) {
    return row.lines.empty() ? row.module : file_name(row.hottest_line());
  };
  const std::string subject =
      summary.sample_event.empty() ? "CPU functions" : "Functions by " + summary.sample_event;
  ResultTable table = make_table<Row>(
      "functions", fmt::format("{}, {}", subject, format_counted(summary.samples, "sample")),
      summary.functions,
      {{"name", "Name", kName, &Row::name},
       {"self_samples", "", kCount, &Row::self_samples},
       {"total_samples", "", kCount, &Row::total_samples},
       {"module", "", kName, &Row::module},
       {"hottest_line", "", kName, &Row::hottest_line},
       {"", "Self", kShare, share(&Row::self_samples)},
       {"", "Total", kShare, share(&Row::total_samples)},
       {"", "Where", kName, where}});
  table.remark = remark_on_spinning(summary);
  if (summary.order == FunctionOrder::kTotal) return table;
  std::vector<size_t>& with_own_samples = table.terminal_rows.emplace();
  for (size_t row = 0; row < summary.functions.size(); ++row) {
    const Row& function = summary.functions[row];
    if (function.self_samples > 0 && (summary.gpus.empty() || !is_in_gpu_driver(function))) {
      with_own_samples.push_back(row);
    }
  }
  return table;
}

// People see a bar for each GPU instead.
ResultTable gpu_table(const Summary& summary) {
  const auto part = [](uint64_t BusySplit::* member) {
    return [member](const GpuUse& row) { return row.split.*member; };
  };
  const auto if_sampled = [](auto member) {
    return [member](const GpuUse& row) {
      return row.counter_samples > 0 ? std::optional(row.*member) : std::nullopt;
    };
  };
  return make_table<GpuUse>(
      "gpus", "", summary.gpus,
      {{"name", "", kName, &GpuUse::name},
       {"index", "", kPlain, &GpuUse::index},
       {"pid", "", kPlain, &GpuUse::pid},
       {"busy_ns", "", kNanoseconds, &GpuUse::busy_ns},
       {"compute_ns", "", kNanoseconds, part(&BusySplit::compute_ns)},
       {"exposed_communication_ns", "", kNanoseconds, part(&BusySplit::communication_ns)},
       {"exposed_copy_ns", "", kNanoseconds, part(&BusySplit::copy_ns)},
       {"window_ns", "", kNanoseconds, &GpuUse::window_ns},
       {"counter_samples", "", kCount, &GpuUse::counter_samples},
       {"clock_mhz", "", kCount, if_sampled(&GpuUse::clock_mhz)},
       {"is_shared", "", kPlain, if_sampled(&GpuUse::is_shared)}});
}

ResultTable rank_table(const Summary& summary) {
  const auto host = [](const RankUse& row) { return with_ending(row.host, row.complete); };
  ResultTable table = make_table<RankUse>(
      "ranks", summary.ranks.size() > 1 ? "Ranks and hosts" : "", summary.ranks,
      {{"rank", "Rank", kPlain, &RankUse::rank},
       {"host", "Host", kName, &RankUse::host, 0, host},
       {"duration_ns", "Duration", kNanoseconds, &RankUse::duration_ns},
       {"gpu_busy_ns", "GPU busy", kNanoseconds, &RankUse::gpu_busy_ns, kDashForZero},
       {"mpi_ns", "In MPI", kNanoseconds, &RankUse::mpi_ns, kDashForZero},
       {"collective_ns", "In NCCL", kNanoseconds, &RankUse::collective_ns, kDashForZero},
       {"complete", "", kPlain, &RankUse::complete}});
  // Those that wait least come first, since the others wait for them.
  table.terminal_rows = rows_in_order_of(
      summary.ranks, [](const RankUse& row) { return std::pair(row.complete, row.waiting_ns()); });
  if (const std::optional<Imbalance>& imbalance = summary.imbalance) {
    table.remark =
        fmt::format("Imbalance costs {} ({}); the straggler is rank {}. Ranks wait {} on average.",
                    format_duration(imbalance->cost_ns), format_percent(imbalance->share),
                    imbalance->straggler.rank, format_duration(imbalance->mean_waiting_ns));
  }
  return table;
}

ResultTable process_table(const Summary& summary) {
  using Row = ProcessUse;
  const std::vector<Row>& rows = summary.processes;
  const auto of_work = [](uint64_t Work::* member) {
    return [member](const Row& row) { return row.work.*member; };
  };
  const auto cpu_time = [is_known = summary.sampled_ns > 0](const Row& row) {
    return is_known ? std::optional(row.work.cpu_ns) : std::nullopt;
  };
  const auto command = [](const Row& row) { return with_ending(row.command, row.complete); };
  const bool has_hosts = std::any_of(rows.begin(), rows.end(),
                                     [&](const Row& row) { return row.host != rows[0].host; });
  ResultTable table = make_table<Row>(
      "by_process", rows.size() > 1 ? "Processes" : "", rows,
      {{"pid", "PID", kPlain, &Row::pid},
       {"duration_ns", "Duration", kNanoseconds, &Row::duration_ns},
       {"cpu_ns", summary.sampled_ns > 0 ? "CPU time" : "", kNanoseconds, cpu_time, kDashForZero},
       {"gpu_ns", summary.kernels.empty() ? "" : "GPU time", kNanoseconds,
        of_work(&Work::kernel_ns), kDashForZero},
       {"copy_ns", summary.copies.empty() ? "" : "Copies", kNanoseconds, of_work(&Work::copy_ns),
        kNotInTerminal | kDashForZero},
       {"samples", "", kCount, of_work(&Work::samples)},
       {"kernels", "", kCount, of_work(&Work::kernels)},
       {"threads", "Threads", kCount, [](const Row& row) { return row.tids.size(); }},
       {"rank", summary.ranks.empty() ? "" : "Rank", kPlain, &Row::rank},
       {"host", has_hosts ? "Host" : "", kWord, &Row::host},
       {"command", "Command", kName, &Row::command, 0, command},
       {"complete", "", kPlain, &Row::complete}});
  // The busiest come first.
  table.terminal_rows = rows_in_order_of(
      rows, [](const Row& row) { return -1.0 * (row.work.cpu_ns + row.work.kernel_ns); });
  return table;
}

}  // namespace

std::vector<ResultTable> Summary::tables() const {
  std::vector<ResultTable> all = model_tables(model);
  for (const auto make :
       {gpu_table, memory_table, memory_owner_table, rank_table, process_table, kernel_table,
        copy_table, api_table, range_table, call_table, function_table, waiting_table}) {
    all.push_back(make(*this));
  }
  return all;
}

}  // namespace waveprof::analysis
