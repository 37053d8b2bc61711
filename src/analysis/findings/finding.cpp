#include "analysis/findings/finding.h"

#include <fmt/core.h>

#include <algorithm>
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

void rank_by_cost(std::vector<Finding>& findings) {
  std::stable_sort(findings.begin(), findings.end(),
                   [](const Finding& a, const Finding& b) { return a.cost_ns > b.cost_ns; });
}

std::string brief_name(std::string_view name) {
  constexpr size_t kLongest = 80;
  const std::optional<std::string> python = python_function_at_line(name);
  return shorten_name(python ? *python : without_signature(name), kLongest);
}

}  // namespace waveprof::analysis
