#include "analysis/metrics/tables.h"

#include <algorithm>
#include <cmath>

#include "analysis/metrics/compiler.h"
#include "analysis/metrics/counter_needs.h"
#include "base/error.h"

namespace waveprof::metrics {
namespace {

constexpr size_t kKernelsAtOnce = 256;
constexpr double kRoundingError = 1e-9;

enum class Content { kStatistic, kRounded, kPeak, kShareOfPeak };

struct ColumnKind {
  std::string_view title;
  Statistic statistic = Statistic::kMean;
  Content content = Content::kStatistic;
};

std::vector<ColumnKind> columns_of(Style style) {
  constexpr ColumnKind kAverage = {"Avg"};
  constexpr ColumnKind kLeast = {"Min", Statistic::kLeast};
  constexpr ColumnKind kGreatest = {"Max", Statistic::kGreatest};
  switch (style) {
    case Style::kRange:
      return {kAverage, kLeast, kGreatest};
    case Style::kAverage:
      return {kAverage};
    case Style::kRounded:
      return {{"Value", Statistic::kMean, Content::kRounded}};
    case Style::kPeak:
    case Style::kMeasured:
      return {kAverage, {"Peak", {}, Content::kPeak}, {"Pct of Peak", {}, Content::kShareOfPeak}};
    case Style::kSpread:
      return {kAverage, {"Std Dev", Statistic::kDeviation}, kLeast, kGreatest};
    case Style::kQuartiles:
      return {kLeast,
              {"Q1", Statistic::kLowerQuartile},
              {"Median", Statistic::kMedian},
              {"Q3", Statistic::kUpperQuartile},
              kGreatest};
  }
  return {};
}

class CompiledTables {
 public:
  explicit CompiledTables(const Study& study) : study_(study), compiler_(study) {
    for (const Block& block : study.blocks) {
      for (const Table& table : block.tables) add_table(block, table);
    }
  }

  Program::Results run(std::span<const RowList> groups) const { return compiler_.run(groups); }

  const Tables& fill(const Program::Results& results, size_t group) {
    const CompiledCell* compiled = cells_.data();
    for (TableValues& table : tables_) {
      for (Line& line : table.lines) {
        line.why_empty.clear();
        for (Cell& cell : line.cells) fill_cell(cell, line, *compiled++, results, group);
      }
    }
    return tables_;
  }

 private:
  struct CompiledCell {
    Term term;
    bool is_percentage;
    bool applies;
  };

  void fill_cell(Cell& cell, Line& line, const CompiledCell& compiled,
                 const Program::Results& results, size_t group) const {
    cell.value = Compiler::value(compiled.term, results, group);
    if (!std::isfinite(cell.value)) cell.value = kNoValue;
    cell.impossible = cell.value < -kRoundingError ||
                      (compiled.is_percentage && cell.value > 100 + kRoundingError);
    cell.applies = compiled.applies;
    if (std::isnan(cell.value) && cell.applies && line.why_empty.empty()) {
      line.why_empty = compiler_.why_empty(compiled.term, results, group);
    }
  }

  void add_table(const Block& block, const Table& table) {
    TableValues& values =
        tables_.emplace_back(TableValues{&block, &table, fmt::format("{}.{}", block.id, table.id)});
    const std::vector<ColumnKind> kinds = columns_of(table.style);
    if (!table.per_channel) {
      for (const ColumnKind& kind : kinds) values.columns.emplace_back(kind.title);
      for (const Row& row : table.rows) add_line(values, row.label, row.index, {&row, 1});
      return;
    }
    for (const Row& row : table.rows) {
      for (const ColumnKind& kind : kinds) {
        values.columns.push_back(kinds.size() == 1 ? row.label
                                 : table.rows.size() == 1
                                     ? std::string(kind.title)
                                     : fmt::format("{} {}", row.label, kind.title));
      }
    }
    for (const int channel : channels_of(values)) {
      add_line(values, std::to_string(channel), channel, table.rows);
    }
  }

  std::set<int> channels_of(const TableValues& values) const {
    const auto known = study_.facts.find("total_l2_chan");
    const int count = known == study_.facts.end() ? 1 : static_cast<int>(known->second);
    std::set<int> channels = values.table->chosen_channels;
    if (!channels.empty() && *channels.rbegin() >= count) {
      fail_usage("there is no {}.{}; the GPU has {} channels", values.id, *channels.rbegin(),
                 count);
    }
    for (int i = 0; values.table->chosen_channels.empty() && i < count; ++i) channels.insert(i);
    return channels;
  }

  void add_line(TableValues& values, const std::string& label, int index,
                std::span<const Row> rows) {
    const Table& table = *values.table;
    const Metric& first = study_.catalogue.at(rows.front().metric);
    Line line{fmt::format("{}.{}", values.id, index), label, &first, compiler_.shown_unit(first)};
    for (const Row& row : rows) {
      const Metric& metric = study_.catalogue.at(row.metric);
      const Term term = compiler_.shown(metric, table.per_channel ? index : Compiler::kAllChannels,
                                        row.zero_if_idle);
      const Formula& peak = table.style == Style::kMeasured ? metric.measured_peak : metric.peak;
      for (const ColumnKind& kind : columns_of(table.style)) {
        cells_.push_back(compile_cell(kind, term, peak, metric.unit == "%"));
        line.cells.emplace_back();
      }
    }
    values.lines.push_back(std::move(line));
  }

  CompiledCell compile_cell(const ColumnKind& kind, const Term& term, const Formula& peak,
                            bool is_percentage) {
    const Term summary = compiler_.summarize(kind.statistic, term);
    switch (kind.content) {
      case Content::kStatistic:
        return {summary, is_percentage, true};
      case Content::kRounded:
        return {compiler_.apply(Operation::kRound, summary), is_percentage, true};
      case Content::kPeak:
        return {compiler_.peak(peak), false, !peak.empty()};
      case Content::kShareOfPeak:
        break;
    }
    const Term percent = compiler_.apply(Operation::kMultiply, summary, compiler_.constant(100));
    return {compiler_.apply(Operation::kDivide, percent, compiler_.peak(peak)), true,
            !peak.empty()};
  }

  const Study& study_;
  Compiler compiler_;
  Tables tables_;
  std::vector<CompiledCell> cells_;  // in the order of the tables' cells
};

}  // namespace

bool Line::has_impossible_cell() const {
  return std::any_of(cells.begin(), cells.end(), [](const Cell& cell) { return cell.impossible; });
}

void keep_computable_rows(Study& study) {
  Compiler compiler(study);
  std::set<std::string> seen;
  const auto is_useless = [&](const Row& row) {
    const Metric& metric = study.catalogue.at(row.metric);
    ReadableColumns counters(study.catalogue);
    counters.add(metric);
    return counters.names().empty() || !compiler.shown(metric).available() ||
           !seen.insert(metric.name).second;
  };
  std::erase_if(study.blocks, [](const Block& block) {
    return block.id == kSystemBlock || block.id == kMemoryChartBlock || block.id == kRooflineBlock;
  });
  for (Block& block : study.blocks) {
    for (Table& table : block.tables) std::erase_if(table.rows, is_useless);
    std::erase_if(block.tables,
                  [](const Table& table) { return table.per_channel || table.rows.empty(); });
  }
}

Tables evaluate_tables(const Study& study) {
  CompiledTables tables(study);
  const RowList rows = study.measured(study.rows);
  return tables.fill(tables.run({&rows, 1}), 0);
}

void evaluate_tables_by_kernel(const Study& study,
                               const std::function<void(size_t, const Tables&)>& visit) {
  CompiledTables tables(study);
  for (size_t next = 0; next < study.kernels.size();) {
    std::vector<size_t> places;
    std::vector<RowList> groups;
    for (; next < study.kernels.size() && groups.size() < kKernelsAtOnce; ++next) {
      if (!study.kernels[next].selected) continue;
      places.push_back(next);
      groups.push_back(study.measured(study.kernels[next].rows));
    }
    const Program::Results results = tables.run(groups);
    for (size_t i = 0; i < groups.size(); ++i) visit(places[i], tables.fill(results, i));
  }
}

}  // namespace waveprof::metrics
