#pragma once

#include <string>
#include <vector>

#include "base/text.h"

namespace waveprof::cli {

// rocprof-compute takes `-b 2,7` as it does `-b 2 7`.
inline std::vector<std::string> split_at_commas(const std::vector<std::string>& words) {
  const std::string text = join(words, ",");
  const std::vector<std::string_view> pieces = split(text, ",");
  return pieces.empty() ? words : std::vector<std::string>(pieces.begin(), pieces.end());
}

}  // namespace waveprof::cli
