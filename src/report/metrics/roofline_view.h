// The roofline: operations a second against operations per byte, on logarithmic axes.
#pragma once

#include <string>
#include <vector>

#include "analysis/metrics/kernel_verdict.h"
#include "report/picture.h"

namespace waveprof::report {

// What both drawings show. The axes run over whole powers of ten.
struct RooflineLayout {
  std::vector<metrics::Ceiling> slopes;  // in the overview's order; NaN where unknown
  std::vector<metrics::Ceiling> roofs;   // those that a kernel uses, and the first; highest first
  std::string operation, rate_unit;      // "FLOP", "GFLOP/s"
  std::vector<const metrics::KernelVerdict*> kernels;  // those with floating-point work
  int left = 0, right = 0, bottom = 0, top = 0;

  explicit RooflineLayout(const metrics::Overview& overview);
  bool drawable() const { return !roofs.empty(); }
  // From 0 at the left or bottom to 1.
  double across(double intensity) const;
  double up(double gflops) const;
};

std::string render_roofline(const metrics::Overview& overview);
Picture draw_roofline(const metrics::Overview& overview);

}  // namespace waveprof::report
