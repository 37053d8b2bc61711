#include "analysis/findings/finding.h"

#include <algorithm>
#include <charconv>

#include "base/text.h"

namespace waveprof::analysis {

namespace {

// The demangler gives up on what newer compilers write, but the name at the front is easy to read.
std::string name_in_symbol(std::string_view symbol) {
  std::vector<std::string> parts;
  std::string_view rest = symbol.substr(symbol.starts_with("_ZN") ? 3 : 2);
  for (size_t length = 0;; rest.remove_prefix(length)) {
    const auto [after, error] = std::from_chars(rest.begin(), rest.end(), length);
    rest = {after, rest.end()};
    if (error != std::errc() || length > rest.size()) break;
    parts.emplace_back(rest.substr(0, length));
    if (!symbol.starts_with("_ZN")) break;
  }
  return parts.empty() ? std::string(symbol) : join(parts, "::");
}

}  // namespace

void rank_by_cost(std::vector<Finding>& findings) {
  std::stable_sort(findings.begin(), findings.end(),
                   [](const Finding& a, const Finding& b) { return a.cost_ns > b.cost_ns; });
}

std::string brief_name(std::string_view name) {
  constexpr size_t kLongest = 60;
  if (name.starts_with("void ")) name.remove_prefix(5);
  std::string brief = name.starts_with("_Z") ? name_in_symbol(name)
                                             : replace_all(name, "(anonymous namespace)::", "");
  if (const size_t arguments = brief.find('('); arguments > 0) brief = brief.substr(0, arguments);
  if (const size_t parameters = brief.find('<');
      parameters > 0 && (brief.size() > kLongest || !brief.ends_with('>'))) {
    brief = brief.substr(0, parameters);
  }
  return brief.size() > kLongest ? valid_utf8(brief.substr(0, kLongest)) + "…" : brief;
}

}  // namespace waveprof::analysis
