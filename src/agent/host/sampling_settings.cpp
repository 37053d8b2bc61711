#include "agent/host/sampling_settings.h"

#include <cstdlib>

#include "agent/agent.h"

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
      .cpu = {number("WAVEPROF_SAMPLE_PERIOD_NS"), number("WAVEPROF_SAMPLE_DELAY_NS"),
              setting("WAVEPROF_SAMPLE_THREADS")},
      .wall = {number("WAVEPROF_WALL_PERIOD_NS"), number("WAVEPROF_WALL_DELAY_NS"),
               setting("WAVEPROF_WALL_THREADS")},
      .overflow = {number("WAVEPROF_OVERFLOW_PERIOD"), number("WAVEPROF_OVERFLOW_DELAY_NS"),
                   setting("WAVEPROF_OVERFLOW_THREADS")},
      .overflow_type = static_cast<uint32_t>(number("WAVEPROF_OVERFLOW_TYPE")),
      .overflow_config = number("WAVEPROF_OVERFLOW_CONFIG"),
      .launched = number("WAVEPROF_LAUNCH_NS"),
      .duration_ns = number("WAVEPROF_SAMPLE_DURATION_NS"),
      .ticks_only = number("WAVEPROF_SAMPLE_TICKS_ONLY") != 0,
      .stacks = {.python_frames = number("WAVEPROF_NO_PYTHON_FRAMES") == 0,
                 .interpreter_frames = number("WAVEPROF_INTERPRETER_FRAMES") != 0,
                 .own_frames = number("WAVEPROF_PROFILER_FRAMES") != 0}};
  if (settings.wall.period != 0) settings.wall.event = intern("wall");
  if (const char* name = setting("WAVEPROF_OVERFLOW_EVENT")) settings.overflow.event = intern(name);
  return settings;
}

}  // namespace waveprof::agent::host
