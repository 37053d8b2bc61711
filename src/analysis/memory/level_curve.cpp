#include "analysis/memory/level_curve.h"

#include <span>

namespace waveprof::analysis {

void LevelCurve::begin_stretch(const MemoryLevel& level) {
  stretches_.push_back({level.time, level, level, level});
  while (stretches_.size() > most_stretches_) {
    length_ns_ *= 2;
    size_t kept = 0;
    for (const Stretch& next : std::span(stretches_).subspan(1)) {
      Stretch& last = stretches_[kept];
      if (next.start - last.start >= length_ns_) {
        stretches_[++kept] = next;
        continue;
      }
      for (const MemoryLevel& each : {next.least, next.most, next.last}) last.add(each);
    }
    stretches_.resize(kept + 1);
  }
  end_ = stretches_.back().start + length_ns_;
}

std::vector<MemoryLevel> LevelCurve::levels() const {
  std::vector<MemoryLevel> levels;
  for (const auto& [start, least, most, last] : stretches_) {
    const bool rises = least.time <= most.time;
    for (const MemoryLevel& level : {rises ? least : most, rises ? most : least, last}) {
      const bool is_repeat = !levels.empty() && levels.back().time == level.time &&
                             levels.back().used_bytes == level.used_bytes;
      if (!is_repeat) levels.push_back(level);
    }
  }
  return levels;
}

}  // namespace waveprof::analysis
