#pragma once

#include <string>
#include <utility>
#include <vector>

#include "formats/process_trace.h"

namespace waveprof::formats {

// A value over time, for timeline viewers.
struct CounterTrack {
  std::string name;
  std::string_view unit;
  DeviceId device;
  ThreadId thread;
  std::vector<std::pair<Time, double>> points;  // in time order
};

// The process's series, its hardware counters while each kernel runs, and its allocated bytes.
std::vector<CounterTrack> counter_tracks(const ProcessTrace& trace);

}  // namespace waveprof::formats
