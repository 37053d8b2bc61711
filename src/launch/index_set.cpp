#include "launch/index_set.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace waveprof::launch {

IndexSet::IndexSet(std::string_view text) {
  constexpr uint64_t kMaxIndex = 1'000'000;
  const std::string lower = to_lower(trim(text));
  all_ = lower.empty() || lower == "all" || lower == "on";
  if (all_ || lower == "none" || lower == "off") return;
  std::vector<std::pair<uint32_t, uint32_t>> ranges;
  for (const std::string_view word : split(lower, " \t,;")) {
    const size_t dash = word.find('-');
    const auto first = parse_unsigned(word.substr(0, dash));
    const auto last =
        dash == std::string_view::npos ? first : parse_unsigned(word.substr(dash + 1));
    if (!first || !last || *first > *last || *last > kMaxIndex) {
      fail_usage("expected all, none, or numbers and ranges such as 0-4, found '{}'", word);
    }
    ranges.emplace_back(*first, *last);
  }
  std::sort(ranges.begin(), ranges.end());
  uint32_t next = 0;
  for (const auto& [first, last] : ranges) {
    for (next = std::max(next, first); next <= last; ++next) members_.push_back(next);
  }
}

bool IndexSet::contains(uint32_t index) const {
  return all_ || std::binary_search(members_.begin(), members_.end(), index);
}

}  // namespace waveprof::launch
