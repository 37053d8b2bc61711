// What limits each kernel, with the evidence. The same for every vendor: the catalogue says which
// metrics feed it. A figure that could not be computed is NaN.
//
//   const Overview overview = make_overview(make_study(workload), 10);
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace waveprof::metrics {

struct Catalogue;
struct Study;

struct Figure {
  std::string label;
  std::string metric;  // its name in the catalogue
  std::string unit;
  double value = 0;
  double share_of_peak = 0;  // 1 at the peak
  std::string why_empty;
};

struct Ceiling {
  std::string label;      // "HBM", "FP32 vector"
  double value = 0;       // GB/s or GFLOP/s
  bool measured = false;  // else it is the chip's specification
};

struct RooflinePoint {
  double gflops = 0;
  std::vector<double> intensities;  // FLOP/byte, for each of the overview's memory ceilings
  // The compute ceiling of the arithmetic that takes the most time; -1 if there is none.
  int compute_ceiling = -1;
  // The lowest roof above the kernel, of the slowest memory and that compute ceiling.
  bool under_memory_roof = false;
  double attainable_gflops = 0;
  std::string why_empty;
};

// In waves on one compute unit.
struct Occupancy {
  double achieved = 0;
  double allowed = 0;   // by the scarcest resource
  double most = 0;      // by the hardware
  std::string limiter;  // that resource; "" if it allows as many as the hardware
};

struct MemoryBox {
  std::string title;
  std::vector<Figure> above, inside, below;
};
using MemoryChart = std::vector<std::vector<MemoryBox>>;  // levels, from the compute units down

enum class Bound {
  kUnknown,    // counters are missing
  kCompute,    // a pipeline is close to its peak
  kMemory,     // a level of memory is
  kSmallGrid,  // there are fewer workgroups than compute units
  kTooShort,   // starting and draining take up the time
  kLatency,    // nothing is busy, so the waves are waiting
};

struct KernelVerdict {
  size_t id = 0;  // its place among the top kernels
  std::string name;
  size_t dispatches = 0;
  double total_ns = 0;
  double mean_ns = 0;
  double share_of_time = 0;

  Bound bound = Bound::kUnknown;
  Figure busiest;  // of the bars
  std::vector<Figure> compute_bars, memory_bars;
  RooflinePoint roofline;
  Occupancy occupancy;
  double workgroups = 0;
  double conflicts_per_access = 0;  // in the LDS or shared memory
  double coalescing_percent = 0;
  double l1_bandwidth = 0;  // in GB/s
  double l2_bandwidth = 0;
  double dram_bandwidth = 0;
  double scratch_bytes = 0;    // of stack and spills, for each thread
  double waiting_percent = 0;  // of a wave's life
  MemoryChart memory_chart;

  // And not so busy computing that this hardly matters.
  bool is_poorly_coalesced() const { return coalescing_percent < 50 && bound != Bound::kCompute; }
};

struct Overview {
  std::string path;
  std::string gpu;  // "MI300X (gfx942)"
  double compute_units = 0;
  size_t dispatch_count = 0;  // selected
  size_t kernel_count = 0;
  std::vector<Ceiling> memory_ceilings;  // slowest first
  std::vector<Ceiling> compute_ceilings;
  std::vector<KernelVerdict> kernels;  // longest first
  KernelVerdict all;                   // the selected dispatches together
};

Overview make_overview(const Study& study, size_t most_kernels);

// The names of the metrics that it reads.
std::vector<std::string> verdict_inputs(const Catalogue& catalogue);

}  // namespace waveprof::metrics
