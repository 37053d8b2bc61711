// How often each counted function or basic block ran, over all processes of a capture.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "formats/instrumentation/coverage_counts.h"

namespace waveprof::analysis {

struct CoveragePoint {
  uint64_t count = 0;
  uint64_t address = 0;  // in its ELF file
  std::string module;
  std::string function;
  std::string file;
  uint64_t line = 0;
};

struct CoveredShare {
  uint64_t covered = 0;
  uint64_t possible = 0;

  double share() const { return possible == 0 ? 0 : static_cast<double>(covered) / possible; }
};

struct Coverage {
  std::vector<CoveragePoint> points;  // highest count first; none if nothing was counted
  CoveredShare code;
  CoveredShare functions;
  CoveredShare modules;
};

Coverage coverage_of(const formats::CoverageCounts& by_label);

}  // namespace waveprof::analysis
