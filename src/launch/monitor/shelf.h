// Saves stretches on a thread of its own, and removes the least telling when they take too much
// space.
#pragma once

#include <future>
#include <vector>

#include "launch/monitor/stretch.h"

namespace waveprof::launch {

class Shelf {
 public:
  Shelf(const CaptureFolder& capture, std::string folder, uint64_t most_bytes)
      : capture_(capture), folder_(std::move(folder)), most_bytes_(most_bytes) {}

  bool is_busy() const;
  // Waits for the one before. `parts` are those that it is cut from.
  void begin_saving(const Stretch& stretch, std::vector<std::string> parts);
  void wait();

 private:
  struct Kept {
    Stretch stretch;
    std::string path;
    uint64_t bytes;
  };

  void save(const Stretch& stretch, const std::vector<std::string>& parts);
  void make_room();

  const CaptureFolder& capture_;
  std::string folder_;
  uint64_t most_bytes_;
  std::vector<Kept> kept_;  // oldest first
  std::future<void> saving_;
};

}  // namespace waveprof::launch
