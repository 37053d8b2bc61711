// Runs plans. Every command that starts or attaches to a program comes through here.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "launch/recording.h"

namespace waveprof::launch {

// Runs the plan's program once, or once for each set of counters if they need that. All passes go
// into one capture, which is finished on return.
Outcome run(const Plan& plan, const CaptureReader& reader = {});

// Several runs of a program, each with a plan of its own. Indexes count from 0.
struct Passes {
  size_t count = 0;
  // Called just before the pass. No plan skips it.
  std::function<std::optional<Plan>(size_t index)> plan_of;
  // What the progress line says of a pass, if anything.
  std::function<std::string(size_t index)> describe;
  // Takes the results of a pass that has ended.
  std::function<void(size_t index)> keep;

  bool quiet = false;  // no progress lines
  // If this is set, a failed pass is an error and is not kept, and this tells the user what to do.
  std::string advice_on_failure;
};

// Stops at the first pass that fails or is interrupted, and returns the last one's outcome.
Outcome run_passes(const Passes& passes);

}  // namespace waveprof::launch
