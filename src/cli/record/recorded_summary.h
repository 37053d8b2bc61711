#pragma once

#include <string>

#include "launch/recording.h"

namespace waveprof::cli {

// Shows what a run recorded, on stderr: stdout belongs to the target. In a job only rank 0 speaks,
// and of its own processes, since the other ranks may still be running.
class RecordedSummary {
 public:
  // For launch::run(), which makes the summary sooner with it.
  launch::CaptureReader reader();
  void print(const std::string& folder);

 private:
  std::string text_;
};

}  // namespace waveprof::cli
