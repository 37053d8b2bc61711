#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "report/call_graph/call_graph_view.h"
#include "report/terminal.h"

namespace waveprof::report {
namespace {

using Cells = std::vector<std::string>;

// Deeper rows are indented no further; their depth is in its column.
constexpr uint32_t kMaxIndentLevels = 32;

std::string format_number(double value, const NumberStyle& style) {
  return style.scientific ? fmt::format("{:{}.{}e}", value, style.width, style.precision)
                          : fmt::format("{:{}.{}f}", value, style.width, style.precision);
}

Cells cells_of(const analysis::CallGraph& graph, const analysis::CallGraphRow& row,
               std::string label, const NumberStyle& style) {
  const auto scaled = [&](double value) {
    return format_number(row.values.calls == 0 ? 0 : value / style.unit_size, style);
  };
  const double variance = row.values.variance();
  const double self = row.total == 0 ? 100 : std::clamp(100 * row.self / row.total, 0.0, 100.0);
  return {std::move(label),
          std::to_string(row.values.calls),
          std::to_string(row.depth),
          printable(graph.name),
          style.unit,
          scaled(row.total),
          scaled(row.values.mean()),
          scaled(row.values.min),
          scaled(row.values.max),
          scaled(variance / style.unit_size),
          scaled(std::sqrt(variance)),
          fmt::format("{:.1f}", self)};
}

std::string render(const std::string& title, const Cells& titles, const std::vector<Cells>& rows) {
  std::vector<size_t> widths;
  std::string rule = "|";
  std::string header = "|";
  for (size_t i = 0; i < titles.size(); ++i) {
    size_t width = titles[i].size();
    for (const Cells& row : rows) width = std::max(width, characters(row[i]));
    widths.push_back(width);
    rule += std::string(width + 2, '-') + "|";
    header += fmt::format(" {:^{}} |", titles[i], width);
  }
  const std::string border = "|" + std::string(rule.size() - 2, '-') + "|\n";
  std::string text = fmt::format("{0}|{1:^{2}}|\n{0}{3}\n{4}\n", border, to_upper(printable(title)),
                                 rule.size() - 2, header, rule);
  for (const Cells& row : rows) {
    text += "|";
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - characters(row[i]), ' ');
      const bool is_text = i == 0 || i == 3 || i == 4;
      text += fmt::format(" {}{} |", is_text ? row[i] : padding, is_text ? padding : row[i]);
    }
    text += "\n";
  }
  return text + border;
}

}  // namespace

std::string call_graph_label(const analysis::CallGraph& graph,
                             const analysis::ProcessCalls& process,
                             const analysis::ThreadCalls& thread,
                             const analysis::CallGraphRow& row) {
  std::string label;
  if (process.rank >= 0) {
    label = fmt::format("|{}", process.rank);
  } else if (graph.processes.size() > 1) {
    label = fmt::format("|{}", process.pid);
  }
  label += fmt::format("|{:02}>>> ", thread.number);
  if (row.depth > 0)
    label += std::string(2 * std::min(row.depth - 1, kMaxIndentLevels), ' ') + "|_";
  return label + row.name;
}

std::string call_graph_text(const analysis::CallGraph& graph, const NumberStyle& style,
                            size_t label_width) {
  std::vector<Cells> rows;
  for (const analysis::ProcessCalls& process : graph.processes) {
    for (const analysis::ThreadCalls& thread : process.threads) {
      for (const analysis::CallGraphRow& row : thread.rows) {
        std::string label = printable(call_graph_label(graph, process, thread, row));
        if (label_width > 0) label = elide(label, label_width);
        rows.push_back(cells_of(graph, row, std::move(label), style));
      }
    }
  }
  return render(graph.description,
                {"LABEL", "COUNT", "DEPTH", "METRIC", "UNITS", "SUM", "MEAN", "MIN", "MAX", "VAR",
                 "STDDEV", "% SELF"},
                rows);
}

}  // namespace waveprof::report
