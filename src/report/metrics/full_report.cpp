#include "report/metrics/full_report.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "report/metrics/listings.h"
#include "report/metrics/memory_chart_view.h"
#include "report/metrics/roofline_view.h"
#include "report/terminal.h"

namespace waveprof::report {
namespace {

using metrics::Block;
using metrics::Study;

// A drawing comes with a whole block, but not with a table or row of it.
bool is_whole(const Block& block, const Study& study) {
  const std::vector<std::string>& filters = study.options.blocks;
  return filters.empty() ||
         std::any_of(filters.begin(), filters.end(), [&](const std::string& word) {
           return word == std::to_string(block.id) || to_lower(word) == block.alias;
         });
}

std::string render_samples(const Study& study, const ReportLook& look) {
  const std::vector<metrics::KernelHotspots> kernels = find_hotspots(study);
  if (!kernels.empty()) return render_hotspots(kernels, look.most_kernels, look.hotspots);
  if (!study.workload.sample_paths.empty()) return "  The selected kernels have no samples.\n";
  return study.options.blocks.empty() ? "" : "  There are none; profile with --pc-sampling.\n";
}

// What a block shows of one workload, before the tables that compare them.
std::string render_own_part(const Block& block, const Study& study, const ReportLook& look) {
  const int decimals = look.tables.decimals;
  switch (block.id) {
    case metrics::kTopKernelsBlock:
      if (study.rows.empty()) return "";
      return list_kernels(study, look.most_kernels, decimals) + "\n" +
             list_dispatches(study, look.most_kernels, decimals);
    case metrics::kSystemBlock:
      return study.workload.system.entries.empty() ? "" : list_system_info(study);
    case metrics::kMemoryChartBlock:
      return is_whole(block, study) ? render_memory_chart(make_overview(study, 0).all.memory_chart)
                                    : "";
    case metrics::kRooflineBlock:
      return is_whole(block, study) ? render_roofline(make_overview(study, look.most_kernels)) : "";
    case metrics::kPcSamplingBlock:
      return render_samples(study, look);
    default:
      return "";
  }
}

std::string render_footer(std::span<const Study> studies, std::span<const metrics::Tables> tables) {
  std::string text;
  bool has_impossible = false;
  for (size_t i = 0; i < studies.size(); ++i) {
    for (const metrics::TableValues& table : tables[i]) {
      for (const metrics::Line& line : table.lines) has_impossible |= line.has_impossible_cell();
    }
    const std::string zeros = tables[i].empty() ? "" : describe_zero_counters(studies[i]);
    const std::string whose = studies.size() > 1 ? fmt::format("#{}: ", i + 1) : "";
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

std::string render_blocks(std::span<const Study> studies, const ReportLook& look) {
  std::string text;
  std::vector<metrics::Tables> tables;
  for (const Study& study : studies) {
    tables.push_back(evaluate_tables(study));
    if (studies.size() > 1)
      text += fmt::format("#{} is {}\n", tables.size(), printable(study.workload.path));
  }
  for (const Block& block : studies[0].blocks) {
    std::string body;
    for (size_t i = 0; i < studies.size(); ++i) {
      const std::string part = render_own_part(block, studies[i], look);
      if (part.empty()) continue;
      body += studies.size() > 1 ? fmt::format("\n#{}\n{}", i + 1, part) : "\n" + part;
    }
    body += render_block(block.id, tables, look.tables);
    if (body.empty()) continue;
    text += fmt::format("{}{:-<80}\n{}. {}\n{}", text.empty() ? "" : "\n", "", block.id,
                        printable(block.title), body);
  }
  return text + render_footer(studies, tables);
}

std::string describe_zero_counters(const Study& study) {
  if (study.zero_counters.empty()) return "";
  return "These counters are 0 in every dispatch: " + join(study.zero_counters, ", ");
}

}  // namespace waveprof::report
