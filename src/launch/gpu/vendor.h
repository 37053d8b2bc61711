// What the launcher asks of a GPU vendor before it runs anything. Libraries are loaded on first
// use, and a failure is an Error that names the cause and the fix.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "model/ids.h"

namespace waveprof::launch {

struct Gpu {
  uint32_t index = 0;        // the CUDA or HIP ordinal
  std::string name;          // "NVIDIA H100 80GB HBM3"
  std::string model;         // "H100", "MI300X": names the workload's folder
  std::string architecture;  // "sm_90", "gfx942"
  std::string uuid;
  // Columns of sysinfo.csv, such as cu_per_gpu. gpu_model and gpu_arch come from the fields above.
  std::map<std::string, std::string> facts;

  uint64_t number(const std::string& fact, uint64_t otherwise = 0) const;
};

struct CounterInfo {
  std::string name;
  std::string description;
  std::string block;
  std::string expression;  // of a derived counter
};

using CounterSet = std::vector<std::string>;

struct SamplingMethod {
  std::string name;  // "stochastic" or "host_trap"
  std::string unit;  // "cycles", "instructions", or "time" in microseconds
  uint64_t min_interval = 1;
  uint64_t max_interval = UINT64_MAX;
  uint64_t default_interval = 0;
  bool power_of_two = false;
};

class GpuVendor {
 public:
  virtual ~GpuVendor() = default;

  virtual model::Vendor id() const = 0;
  // Empty, and no error, when the machine has none of this vendor's.
  virtual std::vector<Gpu> gpus() = 0;

  virtual std::vector<CounterInfo> counters(const Gpu& gpu) = 0;
  // Throws for a name that `gpu` does not know, suggesting the nearest.
  virtual void check_counters(const Gpu& gpu, const CounterSet& names) = 0;
  // Throws when this user may not read counters.
  virtual void check_access(const Gpu& gpu) = 0;

  // The fewest sets that can each be read while a kernel runs once. A group is one metric's
  // counters, kept in one set where possible.
  virtual std::vector<CounterSet> split_into_passes(const Gpu& gpu,
                                                    const std::vector<CounterSet>& groups) = 0;
  // Whether the collector takes a set of any size, by running each kernel several times.
  virtual bool replays_kernels() const = 0;
  // The runs that these counters need even so, because replay would disturb some of them.
  virtual std::vector<CounterSet> split_for_replay(const Gpu& /*gpu*/, const CounterSet& all) {
    return {all};
  }

  // The preferred one comes first.
  virtual std::vector<SamplingMethod> sampling_methods(const Gpu& gpu) = 0;
};

struct FoundGpu {
  std::shared_ptr<GpuVendor> vendor;
  Gpu gpu;
};

// Every GPU of this machine, AMD's first.
std::vector<FoundGpu> find_gpus();
// Whether the machine has a driver for computing on GPUs. This loads no library.
bool has_gpu_driver();

}  // namespace waveprof::launch
