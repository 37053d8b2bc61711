#include "report/findings_view.h"

#include <fmt/core.h>

#include <cmath>

#include "report/terminal.h"

namespace waveprof::report {
namespace {

std::string gain_text(const analysis::Finding& finding) {
  std::string text = finding.prediction.sentence();
  if (finding.prediction.gain || finding.cost_ns == 0) return text;
  const std::string amount = finding.step_cost_ns
                                 ? format_duration(*finding.step_cost_ns) + " a step"
                                 : format_duration(finding.cost_ns);
  return fmt::format("{} At stake: {}.", text, amount);
}

}  // namespace

std::string findings_text(std::span<const analysis::Finding> findings, size_t count,
                          const std::optional<analysis::JointGain>& joint) {
  if (findings.empty()) return "";
  const size_t width = terminal_width();
  std::string text = findings.size() > count
                         ? fmt::format("\nWhat to fix ({} of {})\n", count, findings.size())
                         : "\nWhat to fix\n";
  for (size_t i = 0; i < findings.size() && i < count; ++i) {
    const analysis::Finding& finding = findings[i];
    text += wrap(fmt::format("{}. {}", i + 1, finding.title), 2, width);
    if (finding.urgency == analysis::Urgency::kAdvice) {
      text += wrap("Gain: " + gain_text(finding), 5, width);
    }
    text += wrap(finding.evidence, 5, width);
    text += wrap("Next: " + finding.advice, 5, width);
  }
  if (joint) text += wrap(joint->name() + ": " + joint->gain.sentence(), 2, width);
  return text;
}

void write_gain_fields(JsonWriter& json, const analysis::Prediction& prediction) {
  const analysis::Gain gain = prediction.gain.value_or(analysis::Gain{NAN, NAN, NAN, {}, NAN});
  json.field("gain", gain.likely);
  json.field("gain_low", gain.low);
  json.field("gain_high", gain.high);
  prediction.gain ? json.field("gain_of", gain.name_of_whole()) : json.field("gain_of", NAN);
  json.field("before_ns", std::round(gain.before_ns));
  json.field("after_ns", std::round(gain.before_ns * (1 - gain.likely)));
  json.field("prediction", prediction.sentence());
}

}  // namespace waveprof::report
