#include "report/metrics/listings.h"

#include <fmt/core.h>

#include <cmath>

#include "base/text.h"
#include "report/metrics/numbers.h"
#include "report/terminal.h"

namespace waveprof::report {
namespace {

using Align = TextTable::Align;

constexpr size_t kUnlimitedWidth = SIZE_MAX / 2;
constexpr size_t kLongestLeaf = 60;

std::string left_out(size_t shown, size_t total) {
  return shown >= total ? ""
                        : fmt::format("  and {} more; --list-stats shows all\n", total - shown);
}

// A full listing is for finding a name, so it keeps them whole.
size_t width_for(size_t most_rows) {
  return most_rows == SIZE_MAX ? kUnlimitedWidth : terminal_width();
}

std::string list_rows(const metrics::Catalogue& catalogue, const metrics::Table& table,
                      const std::string& id) {
  TextTable rows({{"", Align::kLeft},
                  {"", Align::kLeft},
                  {"", Align::kLeft},
                  {"", Align::kLeft},
                  {"", Align::kLeft}});
  for (const metrics::Row& row : table.rows) {
    const metrics::Metric& metric = catalogue.at(row.metric);
    rows.add_row({fmt::format("  {}.{}", id, table.per_channel ? "N" : std::to_string(row.index)),
                  row.label, metric.name, metric.unit, metric.about});
  }
  return rows.render(kUnlimitedWidth);
}

}  // namespace

std::string list_metrics(const metrics::Catalogue& catalogue) {
  std::string text;
  if (!catalogue.architecture->checked) {
    text = fmt::format("The metrics of {} have not been checked against a recording.\n",
                       catalogue.architecture->name);
  }
  for (const metrics::Block& block : catalogue.blocks) {
    text += fmt::format("{} -> {} ({})\n", block.id, block.title, block.alias);
    for (const metrics::Table& table : block.tables) {
      const std::string id = fmt::format("{}.{}", block.id, table.id);
      text += fmt::format("  {} -> {}{}", id, table.title, list_rows(catalogue, table, id));
    }
  }
  return text;
}

std::string list_blocks(const metrics::Catalogue& catalogue) {
  TextTable table({{"Id"}, {"Alias", Align::kLeft}, {"Block", Align::kLeft}});
  for (const metrics::Block& block : catalogue.blocks) {
    table.add_row({std::to_string(block.id), block.alias, block.title});
  }
  return table.render();
}

std::string list_kernels(const metrics::Study& study, size_t most_rows, int decimals) {
  const std::string& unit = study.options.time_unit;
  const bool marks = !study.options.selection.kernels.empty();
  TextTable table({{"Id"},
                   {"Count"},
                   {fmt::format("Sum({})", unit)},
                   {fmt::format("Mean({})", unit)},
                   {fmt::format("Median({})", unit)},
                   {"Pct"},
                   {"Kernel_Name", Align::kLeftElided}});
  const auto time = [&](double nanoseconds) {
    return fixed_number(nanoseconds / study.nanoseconds_per_time_unit(), decimals);
  };
  size_t shown = 0;
  for (size_t id = 0; id < study.kernels.size(); ++id) {
    const metrics::TopKernel& kernel = study.kernels[id];
    const bool is_marked = marks && kernel.selected;
    if (id >= most_rows && !is_marked) continue;
    table.add_row({fmt::format("{}{}", is_marked ? "* " : "", id),
                   std::to_string(kernel.rows.size()), time(kernel.total), time(kernel.mean),
                   time(kernel.median), fixed_number(100 * kernel.share, decimals),
                   kernel.stored_name});
    ++shown;
  }
  return "0.1 Top Kernels\n" + table.render(width_for(most_rows)) +
         left_out(shown, study.kernels.size());
}

std::string list_dispatches(const metrics::Study& study, size_t most_rows, int decimals) {
  const formats::Dispatches& all = study.workload.dispatches;
  const formats::Column* durations = all.find(formats::kDurationColumn);
  TextTable table({{"Dispatch_ID"},
                   {"GPU_ID"},
                   {fmt::format("Duration({})", study.options.time_unit)},
                   {"Kernel_Name", Align::kLeftElided}});
  for (size_t i = 0; i < study.rows.size() && i < most_rows; ++i) {
    const formats::Dispatch& dispatch = all.rows[study.rows[i]];
    const double duration = durations == nullptr ? NAN : (*durations)[study.rows[i]];
    table.add_row({std::to_string(dispatch.id), std::to_string(dispatch.gpu),
                   fixed_number(duration / study.nanoseconds_per_time_unit(), decimals),
                   all.kernel_names[dispatch.kernel]});
  }
  return "0.2 Dispatch List\n" + table.render() + left_out(most_rows, study.rows.size());
}

std::string list_operators(const metrics::OperatorNode& root, const metrics::Study& study,
                           int decimals) {
  std::vector<TextTable::Column> columns = {{"Dispatches"}};
  for (const char* title : {"Sum", "Mean", "Min", "Max"}) {
    columns.push_back({fmt::format("{}({})", title, study.options.time_unit)});
  }
  columns.push_back({"Operator, and its kernels", Align::kLeft});
  TextTable table(columns);
  const std::function<void(const metrics::OperatorNode&, size_t)> add_children =
      [&](const metrics::OperatorNode& parent, size_t indent) {
        for (const metrics::OperatorNode& node : parent.children) {
          std::vector<std::string> cells = {std::to_string(node.dispatches)};
          for (const double time :
               {node.total, node.total / node.dispatches, node.least, node.greatest}) {
            cells.push_back(fixed_number(time / study.nanoseconds_per_time_unit(), decimals));
          }
          const std::string name =
              node.is_kernel ? "> " + elide(node.name, kLongestLeaf) : node.name;
          cells.push_back(std::string(indent, ' ') + name);
          table.add_row(std::move(cells));
          add_children(node, indent + 2);
        }
      };
  add_children(root, 0);
  return table.render();
}

std::string list_system_info(const metrics::Study& study) {
  formats::SystemInfo system = study.workload.system;
  for (const auto& [name, value] : study.filled_facts) {
    system.set(name, fmt::format("{} (from the table of chips)", value));
  }
  TextTable table({{"Name", Align::kLeft}, {"Value", Align::kLeft}});
  for (const auto& [name, value] : system.entries) table.add_row({name, value});
  return table.render();
}

}  // namespace waveprof::report
