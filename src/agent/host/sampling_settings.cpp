#include "agent/host/sampling_settings.h"

#include <cstdlib>

#include "agent/agent.h"
#include "base/variables.h"

namespace waveprof::agent::host {
namespace {

uint64_t number(std::string_view name) {
  return number_setting(name, 0);
}

}  // namespace

bool SampleKind::covers(uint32_t thread_ordinal) const {
  if (period == 0 || threads == nullptr) return period != 0;
  for (char* next = const_cast<char*>(threads);; ++next) {
    if (std::strtoul(next, &next, 10) == thread_ordinal) return true;
    if (*next != ',') return false;
  }
}

SamplingSettings SamplingSettings::load() {
  SamplingSettings settings{
      .cpu = {number(variable::kSamplePeriodNs), number(variable::kSampleDelayNs),
              setting(variable::kSampleThreads)},
      .wall = {number(variable::kWallPeriodNs), number(variable::kWallDelayNs),
               setting(variable::kWallThreads)},
      .overflow = {number(variable::kOverflowPeriod), number(variable::kOverflowDelayNs),
                   setting(variable::kOverflowThreads)},
      .overflow_type = static_cast<uint32_t>(number(variable::kOverflowType)),
      .overflow_config = number(variable::kOverflowConfig),
      .launched = number(variable::kLaunchNs),
      .duration_ns = number(variable::kSampleDurationNs),
      .ticks_only = number(variable::kSampleTicksOnly) != 0,
      .stacks = {.python_frames = number(variable::kNoPythonFrames) == 0,
                 .interpreter_frames = number(variable::kInterpreterFrames) != 0,
                 .own_frames = number(variable::kOwnFrames) != 0}};
  if (settings.wall.period != 0) settings.wall.event = intern("wall");
  if (const char* name = setting(variable::kOverflowEvent)) settings.overflow.event = intern(name);
  return settings;
}

}  // namespace waveprof::agent::host
