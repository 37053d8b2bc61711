#include "base/number_set.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace waveprof {

void NumberSet::add(std::string_view list) {
  const std::vector<std::string_view> runs = split(list, ", ");
  if (runs.empty()) fail_usage("expected numbers such as 0-3,8, found '{}'", printable(list));
  for (const std::string_view run : runs) {
    const size_t dash = run.find('-');
    const std::optional<uint64_t> first = parse_unsigned(run.substr(0, dash));
    const std::optional<uint64_t> last = parse_unsigned(run.substr(dash + 1));
    if (!first || !last || *last < *first) {
      fail_usage("expected numbers such as 0-3,8, found '{}'", printable(run));
    }
    runs_.emplace_back(*first, *last);
  }
}

bool NumberSet::contains(uint64_t number) const {
  return std::any_of(runs_.begin(), runs_.end(),
                     [&](const auto& run) { return run.first <= number && number <= run.second; });
}

std::string NumberSet::text() const {
  constexpr size_t kMostRuns = 16;
  auto runs = runs_;
  std::sort(runs.begin(), runs.end());
  std::vector<std::string> words;
  for (auto run = runs.begin(); run != runs.end();) {
    if (words.size() == kMostRuns) return join(words, ",") + ",...";
    auto [first, last] = *run;
    for (; run != runs.end() && (run->first <= last || run->first == last + 1); ++run) {
      last = std::max(last, run->second);
    }
    words.push_back(first == last ? std::to_string(first) : fmt::format("{}-{}", first, last));
  }
  return join(words, ",");
}

}  // namespace waveprof
