#include "analysis/findings/finding.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/kernel_name.h"
#include "base/text.h"

namespace waveprof::analysis {

namespace {

// PyTorch writes a Python call as "app/data.py(42): tokenize".
std::optional<std::string> python_function_at_line(std::string_view name) {
  constexpr size_t kLongestPath = 40;
  const size_t close = name.rfind("): ");
  const size_t open = name.rfind('(', close);
  if (close == std::string_view::npos || open == std::string_view::npos) return std::nullopt;
  const std::optional<uint64_t> line = parse_unsigned(name.substr(open + 1, close - open - 1));
  if (!line) return std::nullopt;
  std::string_view path = name.substr(0, open);
  while (path.size() > kLongestPath && path.find('/') != std::string_view::npos) {
    path.remove_prefix(path.find('/') + 1);
  }
  return fmt::format("{} ({}:{})", name.substr(close + 3), path, *line);
}

}  // namespace

void Finding::set(Prediction predicted) {
  prediction = std::move(predicted);
  if (!prediction.gain) return;
  const Gain& gain = *prediction.gain;
  const double saved_ns = std::max(gain.likely, 0.0) * gain.before_ns;
  cost_ns = std::llround(saved_ns * static_cast<double>(gain.count));
  step_cost_ns.reset();
  if (gain.of == Gain::Of::kStep) step_cost_ns = std::llround(saved_ns);
}

void Finding::set_saving(Estimate saved_ns, double whole_ns, Gain::Of of) {
  const Estimate share =
      saved_ns.map([&](double ns) { return std::clamp(ns / whole_ns, 0.0, 1.0); });
  set({Gain{share.likely, share.poor, share.good, of, whole_ns}});
}

void rank_by_cost(std::vector<Finding>& findings) {
  std::stable_sort(findings.begin(), findings.end(), [](const Finding& a, const Finding& b) {
    return std::pair(a.urgency, a.cost_ns) > std::pair(b.urgency, b.cost_ns);
  });
  if (findings.empty() || findings.front().urgency != Urgency::kFatal) return;
  std::erase_if(findings, [](const Finding& each) { return each.urgency == Urgency::kAdvice; });
}

std::string brief_name(std::string_view name) {
  constexpr size_t kLongest = 80;
  const std::optional<std::string> python = python_function_at_line(name);
  return shorten_name(python ? *python : without_signature(name), kLongest);
}

}  // namespace waveprof::analysis
