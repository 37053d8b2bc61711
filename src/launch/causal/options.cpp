#include "launch/causal/options.h"

#include "base/error.h"
#include "base/text.h"

namespace waveprof::launch {

std::vector<uint32_t> parse_speedups(std::string_view text) {
  std::vector<uint32_t> speedups;
  for (const std::string_view word : split(text, ",; \t")) {
    const size_t colon = word.find(':');
    const std::string_view range = word.substr(0, colon);
    const size_t dash = range.find('-');
    const auto first = parse_unsigned(range.substr(0, dash));
    const auto last =
        dash == std::string_view::npos ? first : parse_unsigned(range.substr(dash + 1));
    const auto step =
        parse_unsigned(colon == std::string_view::npos ? "5" : word.substr(colon + 1));
    if (!first || !last || !step || *first > *last || *last > 100 || *step == 0 || *step > 100) {
      fail_usage("'{}' is not a speed-up from 0 to 100, or a range such as 20-50 or 0-40:10", word);
    }
    for (uint64_t percent = *first; percent <= *last; percent += *step) speedups.push_back(percent);
  }
  return speedups;
}

std::vector<std::string> parse_patterns(std::string_view text) {
  const std::vector<std::string_view> patterns = split(text, ";\t");
  return {patterns.begin(), patterns.end()};
}

}  // namespace waveprof::launch
