#include "analysis/coverage.h"

#include <algorithm>
#include <map>

#include "base/text.h"

namespace waveprof::analysis {
namespace {

CoveragePoint parse_label(std::string_view label, uint64_t count) {
  const auto next = [&label] {
    const std::string_view field = label.substr(0, label.find('\t'));
    label.remove_prefix(std::min(field.size() + 1, label.size()));
    return std::string(field);
  };
  return {count,  parse_unsigned(next()).value_or(0), next(), next(),
          next(), parse_unsigned(next()).value_or(0)};
}

CoveredShare share_of(const std::vector<CoveragePoint>& points, const auto& group_of) {
  std::map<std::string, bool> groups;
  for (const CoveragePoint& point : points) groups[group_of(point)] |= point.count > 0;
  CoveredShare result{.possible = groups.size()};
  for (const auto& [name, is_covered] : groups) result.covered += is_covered;
  return result;
}

}  // namespace

Coverage coverage_of(const formats::CoverageCounts& by_label) {
  Coverage coverage;
  for (const auto& [label, count] : by_label) {
    coverage.points.push_back(parse_label(label, count));
    coverage.code.covered += count > 0;
  }
  std::stable_sort(
      coverage.points.begin(), coverage.points.end(),
      [](const CoveragePoint& a, const CoveragePoint& b) { return a.count > b.count; });
  coverage.code.possible = coverage.points.size();
  coverage.modules =
      share_of(coverage.points, [](const CoveragePoint& point) { return point.module; });
  coverage.functions = share_of(coverage.points, [](const CoveragePoint& point) {
    return point.module + '\t' + point.function;
  });
  return coverage;
}

}  // namespace waveprof::analysis
