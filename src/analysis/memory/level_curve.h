#pragma once

#include <vector>

#include "analysis/memory/memory_rows.h"

namespace waveprof::analysis {

// Thins out levels, which come in order of time, to what GpuMemory::curve holds.
class LevelCurve {
 public:
  explicit LevelCurve(size_t most_stretches) : most_stretches_(most_stretches) {}

  void add(const MemoryLevel& level) {
    if (level.time < end_ && !stretches_.empty()) [[likely]] {
      return stretches_.back().add(level);
    }
    begin_stretch(level);
  }

  void clear() { *this = LevelCurve(most_stretches_); }
  std::vector<MemoryLevel> levels() const;

 private:
  struct Stretch {
    model::Time start;
    MemoryLevel least;
    MemoryLevel most;
    MemoryLevel last;

    void add(const MemoryLevel& level) {
      if (level.used_bytes < least.used_bytes) least = level;
      if (level.used_bytes > most.used_bytes) most = level;
      last = level;
    }
  };

  void begin_stretch(const MemoryLevel& level);

  size_t most_stretches_;
  std::vector<Stretch> stretches_;
  uint64_t length_ns_ = 1;
  model::Time end_ = 0;  // of the last stretch
};

}  // namespace waveprof::analysis
