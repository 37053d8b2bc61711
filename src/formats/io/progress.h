#pragma once

#include <cstdint>
#include <string>

namespace waveprof::formats {

// A line on stderr that appears once work has taken a while, if stderr is a terminal.
class Progress {
 public:
  explicit Progress(std::string activity);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  // For each row. `share_done` gives 0 to 1, and is called only now and then.
  void tick(const auto& share_done) {
    if (++ticks_ % kTicksPerUpdate == 0) show(share_done());
  }
  // For work that comes in large pieces.
  void show(double share_done);
  void tick_of(uint64_t total_ticks) {
    tick([&] { return static_cast<double>(ticks_) / static_cast<double>(total_ticks); });
  }

 private:
  static constexpr uint64_t kTicksPerUpdate = 4096;

  std::string activity_;
  bool on_terminal_;
  bool shown_ = false;
  double next_update_;
  uint64_t ticks_ = 0;
};

}  // namespace waveprof::formats
