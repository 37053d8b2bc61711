#include "report/memory_view.h"

#include <fmt/core.h>

#include "analysis/memory/memory_tables.h"
#include "base/units.h"
#include "report/terminal.h"

namespace waveprof::report {
namespace {

std::string peak_of(const analysis::GpuMemory& memory, const analysis::Summary& summary) {
  std::string text = format_bytes(memory.peak.level.used_bytes);
  if (memory.capacity_bytes > 0) text += " of " + format_bytes(memory.capacity_bytes);
  text += " on " + name_of_gpu(memory, summary);
  if (summary.memory.size() > 1) text += fmt::format(", the fullest of {}", summary.memory.size());
  if (memory.failure.count > 0) text += ", which ran out";
  if (!memory.has_tensors) return text + " (from the driver)";
  if (memory.most_reserved_bytes == 0) return text;
  text += fmt::format(" ({} reserved", format_bytes(memory.most_reserved_bytes));
  const uint64_t outside = memory.peak.level.outside_bytes;
  return text + (outside > 0 ? fmt::format(", {} outside PyTorch)", format_bytes(outside)) : ")");
}

}  // namespace

std::string memory_text(const analysis::Summary& summary) {
  const analysis::GpuMemory* memory = fullest_gpu(summary);
  std::string text = memory != nullptr ? peak_of(*memory, summary) : "";
  if (const uint64_t host = summary.host_peak_bytes()) {
    text += fmt::format("{}{} on the host", text.empty() ? "" : "; ", format_bytes(host));
  }
  if (text.empty()) return "";
  text = wrap("Peak memory: " + text, 0, terminal_width());
  const std::string kinds = memory != nullptr ? kinds_in_words(memory->peak) : "";
  return kinds.empty() ? text : text + wrap(kinds, 2, terminal_width());
}

bool is_memory_tight(const analysis::Summary& summary) {
  const analysis::GpuMemory* memory = fullest_gpu(summary);
  return memory != nullptr && (memory->failure.count > 0 ||
                               (memory->capacity_bytes > 0 &&
                                memory->peak.level.used_bytes > memory->capacity_bytes / 2));
}

}  // namespace waveprof::report
