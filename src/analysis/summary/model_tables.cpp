// The columns of the tables that explain a model. Their keys are in docs/models.md, and stay.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "analysis/operators/wording.h"
#include "analysis/summary/model_rows.h"
#include "analysis/usage/usage_columns.h"
#include "base/text.h"
#include "base/units.h"

namespace waveprof::analysis {
namespace {

using enum model::Unit;
using model::kDashForZero;
using model::kNotInTerminal;
using model::make_table;
using model::ResultTable;
using WorkColumns = model::Columns<WorkRow>;

// With less than this share, a row or a table is not worth its room in the terminal.
constexpr double kLeastShownShare = 0.005;
constexpr double kLeastCoveredShare = 0.05;

std::optional<double> share_of_roof(const Effort& effort) {
  if (!effort.is_mostly_roofed()) return std::nullopt;
  return 1.0 * effort.roof_ns / effort.roofed_ns;
}

// People see a step's time where there are steps, and else the run's.
class WorkTables {
 public:
  explicit WorkTables(const ModelRows& rows)
      : is_on_cpu_(rows.is_on_cpu), has_usage_(rows.has_usage()) {
    for (const StepTimes& steps : rows.steps) gpus_ += steps.effort.ns > 0 ? 1 : 0;
    shown_ = gpus_ > 0 ? &WorkRow::step : &WorkRow::all;
    for (const WorkRow& row : rows.classes) {
      whole_ns_ += (row.*shown_).ns;
      has_roofs_ |= row.all.roofed_ns > 0;
    }
  }

  uint64_t shown_ns(const WorkRow& row) const { return (row.*shown_).ns; }

  template <class Rows>
  ResultTable make(const std::string& name, const std::string& title, Rows&& rows,
                   WorkColumns columns, bool is_in_terminal = true) const {
    uint64_t covered_ns = 0;
    for (const WorkRow& row : rows) covered_ns += shown_ns(row);
    is_in_terminal &= covered_ns >= kLeastCoveredShare * whole_ns_;
    std::vector<size_t> order;
    for (size_t row = 0; row < rows.size() && is_in_terminal; ++row) {
      if (shown_ns(rows[row]) >= kLeastShownShare * whole_ns_) order.push_back(row);
    }
    std::ranges::stable_sort(order, std::greater(),
                             [&](size_t row) { return shown_ns(rows[row]); });
    add_figures(columns);
    // A table that is given its rows keeps them where they are.
    const WorkRow* first = rows.data();
    ResultTable table = make_table<WorkRow>(name, title, std::forward<Rows>(rows), columns);
    add_usage_columns(
        table, [first](size_t row) -> const Effort& { return first[row].all; }, has_usage_);
    table.terminal_rows = std::move(order);
    return table;
  }

 private:
  void add_figures(WorkColumns& columns) const {
    const auto if_modelled = [](double Effort::* member) {
      return [member](const WorkRow& row) {
        const bool is_known = row.all.modelled_calls + row.all.modelled_ns > 0;
        return is_known ? std::optional(row.all.*member) : std::nullopt;
      };
    };
    const auto step_ns = [gpus = gpus_](const WorkRow& row) {
      return gpus > 0 ? std::optional(row.step.ns / gpus) : std::nullopt;
    };
    const auto share = [*this](const WorkRow& row) { return 1.0 * shown_ns(row) / whole_ns_; };
    const auto of_roof = [*this](const WorkRow& row) { return share_of_roof(row.*shown_); };
    const auto calls = [*this](const WorkRow& row) {
      return (row.*shown_).calls / std::max<uint64_t>(gpus_, 1);
    };
    const auto ns_if = [](bool counts) {
      return [counts](const WorkRow& row) { return counts ? row.all.ns : 0; };
    };
    const uint32_t if_no_steps = gpus_ > 0 ? kNotInTerminal : 0;
    columns.insert(
        columns.end(),
        {{"calls", "", kCount, [](const WorkRow& row) { return row.all.calls; }},
         {"step_ns", gpus_ > 0 ? "Per step" : "", kNanoseconds, step_ns},
         {"gpu_ns", is_on_cpu_ ? "" : "GPU time", kNanoseconds, ns_if(!is_on_cpu_), if_no_steps},
         {is_on_cpu_ ? "cpu_ns" : "", is_on_cpu_ ? "CPU time" : "", kNanoseconds, ns_if(true),
          if_no_steps},
         {"", "Share", kShare, share},
         {"", "Calls", kCount, calls, kDashForZero | (has_usage_ ? kNotInTerminal : 0)},
         {"flops", "", kCount, if_modelled(&Effort::flops)},
         {"share_of_peak", has_roofs_ ? "Of peak" : "", kShare, of_roof},
         {"bytes", has_usage_ && has_roofs_ ? "Modelled" : "", kBytes, if_modelled(&Effort::bytes),
          kNotInTerminal}});
  }

  bool is_on_cpu_;
  bool has_usage_;
  bool has_roofs_ = false;
  uint64_t gpus_ = 0;  // that have steps
  Effort WorkRow::* shown_;
  uint64_t whole_ns_ = 0;
};

// Joins the rows that have one key. A group has the texts of its largest row.
std::vector<WorkRow> grouped(const std::vector<WorkRow>& rows, const WorkTables& tables,
                             const auto& name_of) {
  std::map<std::pair<std::string, std::string>, std::vector<const WorkRow*>> members;
  for (const WorkRow& row : rows) {
    if (row.all.ns > 0) members[{name_of(row), row.kind}].push_back(&row);
  }
  std::vector<WorkRow> groups;
  for (const auto& [key, same] : members) {
    const auto time_of = [&](const WorkRow* row) { return tables.shown_ns(*row); };
    const WorkRow& largest = **std::ranges::max_element(same, {}, time_of);
    WorkRow& group = groups.emplace_back(same.size() > 1 ? key.first : largest.name, largest.shapes,
                                         largest.dtypes, largest.kind);
    for (const WorkRow* row : same) {
      group.all += row->all;
      group.step += row->step;
    }
  }
  std::ranges::stable_sort(groups, std::greater(), [](const WorkRow& row) { return row.all.ns; });
  return groups;
}

// "[[8,4],[],[]]" and ["float32","",""] give "float32 [8,4]".
std::string brief_inputs(const WorkRow& row) {
  std::string_view shapes = row.shapes;
  shapes = shapes.substr(1, shapes.size() - 2);
  std::string text = replace_all(replace_all(shapes, ",[]", ""), "],[", "] [");
  if (text.starts_with("[]")) text = trim(text.substr(2));
  const std::vector<std::string_view> types = split(row.dtypes, "[],\"");
  return text.empty() || types.empty() ? text : fmt::format("{} {}", types[0], text);
}

WorkColumns operator_columns(bool is_group) {
  const auto with_inputs = [is_group](const WorkRow& row) {
    const std::string inputs = brief_inputs(row);
    if (inputs.empty()) return row.name;
    return fmt::format("{}{} {}", row.name, is_group ? ", most on" : "", inputs);
  };
  WorkColumns columns{{"name", "Name", kName, &WorkRow::name, 0, with_inputs},
                      {"class", "", kWord, &WorkRow::kind}};
  if (is_group) return columns;
  const auto nested = [](std::string WorkRow::* member) {
    return [member](const WorkRow& row) { return model::JsonText{row.*member}; };
  };
  columns.insert(columns.end(), {{"shapes", "", kPlain, nested(&WorkRow::shapes)},
                                 {"dtypes", "", kPlain, nested(&WorkRow::dtypes)}});
  return columns;
}

WorkColumns module_columns() {
  // The end of a path says most.
  const auto with_type = [](const WorkRow& row) {
    constexpr size_t kLongest = 48;
    std::string_view path = row.name;
    while (path.size() > kLongest && path.find('.') != std::string_view::npos) {
      path.remove_prefix(path.find('.') + 1);
    }
    const bool names_type = path.substr(path.rfind('.') + 1).starts_with(row.kind);
    return fmt::format("{}{}{}", path.size() < row.name.size() ? "…." : "", path,
                       names_type ? "" : " (" + row.kind + ")");
  };
  return {{"name", "Name", kName, &WorkRow::name, 0, with_type},
          {"type", "", kWord, &WorkRow::kind}};
}

ResultTable collective_table(const ModelRows& rows) {
  using Row = CollectiveRow;
  const auto if_known = [](uint64_t Row::* member) {
    return [member](const Row& row) {
      return row.*member != 0 ? std::optional(row.*member) : std::nullopt;
    };
  };
  const auto bus_rate = [](const Row& row) {
    const double rate = row.bus_bytes_per_second();
    return rate > 0 ? std::optional(rate) : std::nullopt;
  };
  const auto heading = [&](const char* text, auto is_known) {
    const auto has_it = [&](const Row& row) { return std::invoke(is_known, row) > 0; };
    return std::ranges::any_of(rows.collectives, has_it) ? text : "";
  };
  return make_table<Row>(
      "collectives", "Collectives", rows.collectives,
      {{"name", "Name", kName, &Row::name},
       {"dtype", "", kWord, &Row::dtype},
       {"gpu_ns", "GPU time", kNanoseconds, &Row::ns},
       {"calls", "Calls", kCount, &Row::calls},
       {"bytes", heading("Size", &Row::bytes), kBytes, if_known(&Row::bytes)},
       {"ranks", "", kCount, if_known(&Row::ranks)},
       {"bus_bytes_per_second", heading("Bus rate", &Row::bus_bytes_per_second), kBytesPerSecond,
        bus_rate},
       {"skew_ns", heading("Skew", &Row::skew_ns), kNanoseconds, &Row::skew_ns, kDashForZero}});
}

ResultTable slow_step_table(const ModelRows& rows) {
  const StepTimes* steps = rows.typical_steps();
  return make_table<SlowStep>("slow_steps", "Slow steps",
                              steps != nullptr ? steps->slow : std::span<const SlowStep>(),
                              {{"step", "Step", kPlain, &SlowStep::number},
                               {"start_ns", "", kNanoseconds, &SlowStep::start},
                               {"duration_ns", "Duration", kNanoseconds, &SlowStep::duration_ns},
                               {"difference", "What differs", kName, &SlowStep::difference}});
}

ResultTable critical_path_table(const CriticalPath& path) {
  uint64_t whole_ns = 0;
  for (const PathRow& row : path.rows) whole_ns += row.step_ns;
  const auto share = [whole_ns](const PathRow& row) { return 1.0 * row.step_ns / whole_ns; };
  ResultTable table = make_table<PathRow>("critical_path", "Critical path", path.rows,
                                          {{"name", "Name", kName, &PathRow::name},
                                           {"kind", "Kind", kWord, &PathRow::kind, kNotInTerminal},
                                           {"step_ns", "Per step", kNanoseconds, &PathRow::step_ns},
                                           {"share", "Share", kShare, share}});
  if (path.unprofiled_share > 0) table.remark = "The profiler's own cost is taken out.";
  return table;
}

}  // namespace

std::vector<ResultTable> model_tables(const ModelRows& rows) {
  const WorkTables tables(rows);
  const WorkColumns name{{"name", "Name", kName, &WorkRow::name}};
  WorkColumns of_modules = module_columns();
  const auto with_inner = [](const WorkRow& row) { return row.all.ns + row.inside_ns; };
  of_modules.push_back({"total_ns", "With inner ones", kNanoseconds, with_inner});
  const auto has_class = [](const WorkRow& row) {
    return row.name != "other" && row.name != "copy";
  };
  const auto layer_of = [](const WorkRow& row) { return without_layer_numbers(row.name); };
  const auto name_of = [](const WorkRow& row) { return row.name; };
  std::vector<ResultTable> all;
  all.push_back(tables.make("kernel_classes",
                            std::ranges::any_of(rows.classes, has_class) ? "Classes of work" : "",
                            rows.classes, name));
  all.push_back(tables.make("operator_groups", "Operators",
                            grouped(rows.operators, tables, name_of), operator_columns(true)));
  all.push_back(tables.make("operators", "Operators by shape", rows.operators,
                            operator_columns(false), false));
  all.push_back(tables.make("module_groups", "Modules", grouped(rows.modules, tables, layer_of),
                            module_columns()));
  all.push_back(tables.make("modules", "Modules one by one", rows.modules, of_modules, false));
  all.push_back(tables.make("lines", "Lines", rows.lines, name, rows.modules.empty()));
  all.push_back(collective_table(rows));
  all.push_back(critical_path_table(rows.critical_path));
  all.push_back(slow_step_table(rows));
  return all;
}

}  // namespace waveprof::analysis
