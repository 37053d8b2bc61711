#include "report/metrics/hotspots_view.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/files.h"
#include "base/text.h"
#include "report/terminal.h"

namespace waveprof::report {
namespace {

using Align = TextTable::Align;
using Cells = std::vector<std::string>;
using metrics::KernelHotspots;
using metrics::SampleCounts;

std::string main_reasons(const SampleCounts& counts, size_t most) {
  Cells texts;
  for (const auto& [reason, count] : counts.main_stalls(most)) {
    texts.push_back(fmt::format("{} {:.0f}%", reason, 100.0 * count / counts.total));
  }
  return join(texts, ", ");
}

// Has only the columns that the kernel's kind of sampling can fill.
class CountsTable {
 public:
  CountsTable(const SampleCounts& kernel, const std::vector<TextTable::Column>& subject)
      : kernel_(kernel),
        has_stalls_(kernel.issued + kernel.stalled > 0),
        table_(columns(subject)) {}

  void add(const SampleCounts& counts, const Cells& subject) {
    Cells cells = {std::to_string(counts.total),
                   format_percent(1.0 * counts.total / kernel_.total)};
    if (kernel_.with_lanes > 0)
      cells.push_back(format_percent(counts.active_lane_shares / counts.with_lanes));
    if (has_stalls_) {
      cells.insert(cells.end(), {std::to_string(counts.issued), std::to_string(counts.stalled),
                                 main_reasons(counts, 1)});
    }
    cells.insert(cells.end(), subject.begin(), subject.end());
    table_.add_row(std::move(cells));
  }

  std::string render() const { return table_.render(); }

 private:
  std::vector<TextTable::Column> columns(const std::vector<TextTable::Column>& subject) const {
    std::vector<TextTable::Column> all = {{"Samples"}, {"Share"}};
    if (kernel_.with_lanes > 0) all.push_back({"Lanes"});
    if (has_stalls_) all.insert(all.end(), {{"Issued"}, {"Stalled"}, {"Main stall", Align::kLeft}});
    all.insert(all.end(), subject.begin(), subject.end());
    return all;
  }

  const SampleCounts& kernel_;
  bool has_stalls_;
  TextTable table_;
};

template <class Item>
std::vector<Item> first_rows(const std::vector<Item>& items, const HotspotLook& look) {
  const std::span shown = first_of(items, look.most_rows == 0 ? SIZE_MAX : look.most_rows);
  return {shown.begin(), shown.end()};
}

std::string left_out(size_t shown, size_t total) {
  return shown == total
             ? ""
             : fmt::format("  and {} more; --pc-sampling-rows 0 shows all\n", total - shown);
}

std::string render_instructions(const KernelHotspots& kernel, const HotspotLook& look) {
  std::vector<metrics::InstructionHotspot> shown = first_rows(kernel.instructions, look);
  if (look.by_offset) {
    std::stable_sort(shown.begin(), shown.end(), [](const auto& a, const auto& b) {
      return std::pair(a.code_object, a.offset) < std::pair(b.code_object, b.offset);
    });
  }
  // rocprofv3's CSV has no offsets.
  const bool has_offsets =
      std::any_of(shown.begin(), shown.end(), [](const auto& row) { return row.offset != 0; });
  CountsTable table(kernel.samples, {{has_offsets ? "Offset" : ""},
                                     {"Instruction", Align::kLeft},
                                     {kernel.lines.empty() ? "" : "Source", Align::kLeft}});
  for (const metrics::InstructionHotspot& row : shown) {
    table.add(row.samples, {has_offsets ? fmt::format("{:#x}", row.offset) : "", row.text,
                            row.source.empty() ? "" : file_name(row.source)});
  }
  return table.render() + left_out(shown.size(), kernel.instructions.size());
}

std::string render_lines(const KernelHotspots& kernel, const HotspotLook& look) {
  if (kernel.lines.empty()) return "  No source lines: build the kernel with -g or -lineinfo.\n";
  const std::vector<metrics::LineHotspot> shown = first_rows(kernel.lines, look);
  CountsTable table(kernel.samples, {{"Source line", Align::kLeft}});
  for (const metrics::LineHotspot& row : shown) {
    table.add(row.samples, {row.source.empty() ? "(no line)" : row.source});
  }
  return table.render() + left_out(shown.size(), kernel.lines.size());
}

}  // namespace

std::string render_hotspots(std::span<const KernelHotspots> kernels, size_t most_kernels,
                            const HotspotLook& look) {
  uint64_t total = 0;
  for (const KernelHotspots& kernel : kernels) total += kernel.samples.total;
  std::string text;
  for (const KernelHotspots& kernel : first_of(kernels, most_kernels)) {
    const std::string stalls = main_reasons(kernel.samples, 3);
    const size_t width = std::max<size_t>(terminal_width(), 40);
    const std::string counts =
        fmt::format("{}, {} of all{}{}", format_counted(kernel.samples.total, "sample"),
                    format_percent(1.0 * kernel.samples.total / total),
                    stalls.empty() ? "" : "; stalls: ", stalls);
    text += fmt::format("{}{}\n{}\n{}\n{}", text.empty() ? "" : "\n",
                        elide(printable(kernel.name), width), wrap(counts, 2, width),
                        render_instructions(kernel, look), render_lines(kernel, look));
  }
  if (kernels.size() <= most_kernels) return text;
  return fmt::format("{}\n{} more sampled kernels; --max-stat-num shows more\n", text,
                     kernels.size() - most_kernels);
}

}  // namespace waveprof::report
