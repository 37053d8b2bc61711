// What one run of causal experiments measured.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/ids.h"

namespace waveprof::model {

// A function or a line that an experiment can speed up.
struct CausalLocation {
  std::string name;  // the function, or "file:line"
  bool is_line = false;
  std::string function;
  std::string file;
  uint32_t line = 0;
  std::string module;
  uint64_t address = 0;  // of one sample, as in the ELF file
  uint64_t samples = 0;
};

struct CausalProgress {
  std::string name;
  uint64_t visits = 0;
  uint64_t arrivals = 0;
  uint64_t departures = 0;
  double mean_in_flight = 0;  // arrived and not departed, averaged over the experiment
};

struct CausalExperiment {
  uint32_t location = 0;  // an index into the run's
  uint32_t speedup_percent = 0;
  Time start = 0;
  Time end = 0;
  uint64_t delay_ns = 0;
  uint64_t selected_samples = 0;
  std::vector<CausalProgress> progress;

  // How long the same progress would have taken with the speed-up.
  uint64_t duration_ns() const { return end - start > delay_ns ? end - start - delay_ns : 0; }
};

struct CausalRun {
  uint64_t started_unix_ns = 0;
  uint64_t runtime_ns = 0;
  uint64_t sampling_period_ns = 0;
  std::vector<CausalLocation> locations;
  std::vector<CausalExperiment> experiments;
};

}  // namespace waveprof::model
