#include "report/findings_view.h"

#include <fmt/core.h>

#include "report/terminal.h"

namespace waveprof::report {

std::string findings_text(std::span<const analysis::Finding> findings, size_t count) {
  if (findings.empty()) return "";
  const size_t width = terminal_width();
  std::string text = findings.size() > count
                         ? fmt::format("\nWhat to fix ({} of {})\n", count, findings.size())
                         : "\nWhat to fix\n";
  for (size_t i = 0; i < findings.size() && i < count; ++i) {
    const analysis::Finding& finding = findings[i];
    const std::string amount = finding.step_cost_ns
                                   ? format_duration(*finding.step_cost_ns) + " a step"
                                   : format_duration(finding.cost_ns);
    const std::string stake = finding.cost_ns > 0 ? " (" + amount + " at stake)" : "";
    text += wrap(fmt::format("{}. {}{}", i + 1, finding.title, stake), 2, width);
    text += wrap(finding.evidence, 5, width);
    text += wrap("Next: " + finding.advice, 5, width);
  }
  return text;
}

}  // namespace waveprof::report
