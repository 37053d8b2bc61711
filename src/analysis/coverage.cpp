#include "analysis/coverage.h"

#include <algorithm>
#include <cstring>
#include <map>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "binary/patch/coverage_layout.h"
#include "binary/patch/image.h"

namespace waveprof::analysis {
namespace {

using namespace binary::patch;

void add_counts(const std::string& path, std::map<std::string, uint64_t>& by_label) {
  const std::string bytes = read_file(path);
  CoverageHeader header{};
  bytes.copy(reinterpret_cast<char*>(&header), sizeof header);
  // Without its header, the process ended before it could count anything.
  if (header.magic != kCoverageMagic) return;
  uint64_t offset = kPageBytes;
  const std::string_view labels =
      std::string_view(bytes).substr(std::min(header.labels_offset, bytes.size()));
  for (const std::string_view label : split(labels, "\n")) {
    uint64_t count = 0;
    if (offset + sizeof count > header.labels_offset) fail("{} is damaged", path);
    std::memcpy(&count, &bytes[offset], sizeof count);
    offset += sizeof count;
    by_label[std::string(label)] += count;
  }
}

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

Coverage read_coverage(const std::string& capture_folder) {
  std::map<std::string, uint64_t> by_label;
  for (const std::string& path : list_folder(capture_folder)) {
    if (path.ends_with(kCoverageSuffix)) add_counts(path, by_label);
  }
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
