// A piece of a monitored run that is worth keeping, as a finished capture of its own.
#pragma once

#include <string>
#include <vector>

#include "launch/capture_folder.h"

namespace waveprof::launch {

struct Stretch {
  // The earlier ones are given up first when space runs out.
  enum class Reason { kRoutine, kSlowStep, kStall, kCrash };

  Reason reason = Reason::kRoutine;
  model::Time start = 0;
  model::Time end = 0;
  model::Time traced_from = 0;  // 0 if it was not traced

  // The step that was late. A stall has lasted so long when the stretch ends.
  model::Time late_from = 0;
  uint64_t late_ns = 0;
  uint64_t usual_ns = 0;
  uint32_t pid = 0;
  uint32_t tid = 0;
};

// Why it was kept, as a sentence without its full stop.
std::string describe(const Stretch& stretch);

// Copies it out of those parts of a running capture into a new folder inside `shelf`, and returns
// that.
std::string save_stretch(const Stretch& stretch, const std::vector<std::string>& parts,
                         const CaptureFolder& from, const std::string& shelf);

}  // namespace waveprof::launch
