#pragma once

#include <functional>
#include <string>

#include "launch/plan.h"

namespace waveprof::capture {
class Capture;
}

namespace waveprof::launch {

struct Outcome {
  int status = 0;  // the target's exit status, or 128 plus its signal
  int signal = 0;
  bool interrupted = false;  // the launcher got SIGINT or SIGTERM, whatever the target made of it
};

// Offered the capture while a large part is being finished, since reading it then takes almost no
// extra time. It is not called when there is no such part, and an Error in it is ignored.
using CaptureReader = std::function<void(capture::Capture&)>;

// Runs the plan's command once, and finishes the capture in `plan.folder`. Commands call run() in
// launch/passes.h instead.
Outcome record(const Plan& plan, const CaptureReader& reader = {});

// Runs what follows a program's end. A failure in it is printed, and leaves the exit status alone.
void keep_status_through(const std::function<void()>& write_results);

// Records a running process. `attach` puts the agent into it with the given settings; watchers
// then run until `seconds` have passed (0: no limit), the process ends or Ctrl-C is pressed;
// `detach` stops the agents that still live.
void record_attached(const Plan& plan, uint32_t pid, double seconds,
                     const std::function<void(const Variables&)>& attach,
                     const std::function<void()>& detach);

// The variables that record() would give the target, apart from those that identify the run.
Variables target_variables(const Plan& plan);

// The libraries that the target needs beside the agent.
std::vector<std::string> target_libraries(const Plan& plan);

// Replaces this process by the command, unrecorded.
[[noreturn]] void become(std::vector<std::string> command);

}  // namespace waveprof::launch
