#include "threadtrace/tokens/readers.h"

#include <algorithm>

namespace waveprof::threadtrace {

uint64_t skip_zeros(const TokenRange& range, uint64_t offset, ShaderEngine& engine) {
  constexpr uint64_t kLongestPadding = 64;
  const uint64_t limit = std::max(offset + 2, range.end / kNibblesPerByte);
  uint64_t end = offset;
  while (end < limit) {
    const std::string_view stretch = range.bytes.substr(end, std::min(kStretch, limit - end));
    const size_t zeros = stretch.find_first_not_of('\0');
    end += std::min(zeros, stretch.size());
    if (zeros != std::string_view::npos || stretch.empty()) break;
    engine.report_progress(end);
  }
  if (end - offset <= kLongestPadding) return end;
  if (end == range.bytes.size()) {
    engine.problems().add(Problem::Kind::kZeroFilled, offset,
                          "the last {} bytes are zeros: nothing was written there", end - offset);
  } else {
    engine.problems().add(Problem::Kind::kZeroFilled, offset,
                          "{} bytes are zeros, so tokens are missing and later times are too early",
                          end - offset);
    engine.distrust_waves();
  }
  return end;
}

}  // namespace waveprof::threadtrace
