#include "analysis/findings/finding.h"

#include <algorithm>

#include "base/text.h"

namespace waveprof::analysis {

void rank_by_cost(std::vector<Finding>& findings) {
  std::stable_sort(findings.begin(), findings.end(),
                   [](const Finding& a, const Finding& b) { return a.cost_ns > b.cost_ns; });
}

std::string brief_name(std::string_view name) {
  constexpr size_t kLongest = 60;
  if (name.starts_with("void ")) name.remove_prefix(5);
  if (name.ends_with(".kd")) name.remove_suffix(3);
  std::string brief = replace_all(name, "(anonymous namespace)::", "");
  if (const size_t arguments = brief.find('('); arguments > 0) brief = brief.substr(0, arguments);
  if (const size_t parameters = brief.find('<');
      parameters > 0 && (brief.size() > kLongest || !brief.ends_with('>'))) {
    brief = brief.substr(0, parameters);
  }
  return brief.size() > kLongest ? valid_utf8(brief.substr(0, kLongest)) + "…" : brief;
}

}  // namespace waveprof::analysis
