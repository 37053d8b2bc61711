#include "report/metrics/full_report.h"

#include <fmt/core.h>

#include "base/text.h"
#include "report/metrics/listings.h"
#include "report/metrics/memory_chart_view.h"
#include "report/metrics/roofline_view.h"
#include "report/terminal.h"

namespace waveprof::report {
namespace {

using metrics::Block;
using metrics::Study;

std::string render_samples(const metrics::Results& results, const ReportLook& look) {
  const Study& study = *results.study;
  const std::vector<metrics::KernelHotspots>& kernels = results.hotspots;
  if (!kernels.empty()) return render_hotspots(kernels, look.most_kernels, look.hotspots);
  if (study.workload.has_samples) return "  The selected kernels have no samples.\n";
  return study.options.blocks.empty() ? "" : "  There are none; profile with --pc-sampling.\n";
}

// What a block shows of one workload, before the tables that compare them.
std::string render_own_part(const Block& block, const metrics::Results& results,
                            const ReportLook& look) {
  const Study& study = *results.study;
  const bool is_drawn = results.overview && shows_whole_block(study, block.id);
  const int decimals = look.tables.decimals;
  switch (block.id) {
    case metrics::kTopKernelsBlock:
      if (study.rows.empty()) return "";
      return list_kernels(study, look.most_kernels, decimals) + "\n" +
             list_dispatches(study, look.most_kernels, decimals);
    case metrics::kSystemBlock:
      return study.workload.system.entries.empty() ? "" : list_system_info(study);
    case metrics::kMemoryChartBlock:
      return is_drawn ? render_memory_chart(results.overview->all.memory_chart) : "";
    case metrics::kRooflineBlock:
      return is_drawn ? render_roofline(*results.overview) : "";
    case metrics::kPcSamplingBlock:
      return render_samples(results, look);
    default:
      return "";
  }
}

std::string render_footer(std::span<const metrics::Results> results) {
  std::string text;
  bool has_impossible = false;
  for (size_t i = 0; i < results.size(); ++i) {
    for (const metrics::TableValues& table : results[i].tables) {
      for (const metrics::Line& line : table.lines) has_impossible |= line.has_impossible_cell();
    }
    const std::string zeros =
        results[i].tables.empty() ? "" : describe_zero_counters(*results[i].study);
    const std::string whose = results.size() > 1 ? fmt::format("#{}: ", i + 1) : "";
    if (!zeros.empty()) text += "\n" + wrap(whose + zeros, 0, terminal_width());
  }
  if (!has_impossible) return text;
  return text + "\n" +
         wrap(
             "! marks an impossible value: negative, or over 100%. Its counters usually come from "
             "passes in which the kernel behaved differently; --explain ID shows them.",
             0, terminal_width());
}

}  // namespace

std::string render_blocks(std::span<const metrics::Results> results, const ReportLook& look) {
  std::string text;
  std::vector<metrics::Tables> tables;
  for (const metrics::Results& each : results) {
    tables.push_back(each.tables);
    if (results.size() > 1)
      text += fmt::format("#{} is {}\n", tables.size(), printable(each.study->workload.path));
  }
  for (const Block& block : results[0].study->blocks) {
    std::string body;
    for (size_t i = 0; i < results.size(); ++i) {
      const std::string part = render_own_part(block, results[i], look);
      if (part.empty()) continue;
      body += results.size() > 1 ? fmt::format("\n#{}\n{}", i + 1, part) : "\n" + part;
    }
    body += render_block(block.id, tables, look.tables);
    if (body.empty()) continue;
    text += fmt::format("{}{:-<80}\n{}. {}\n{}", text.empty() ? "" : "\n", "", block.id,
                        printable(block.title), body);
  }
  return text + render_footer(results);
}

std::string describe_zero_counters(const Study& study) {
  if (study.zero_counters.empty()) return "";
  return "These counters are 0 in every dispatch: " + join(study.zero_counters, ", ");
}

}  // namespace waveprof::report
