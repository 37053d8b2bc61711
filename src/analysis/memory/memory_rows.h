// What a summary says of each GPU's memory: how much was held over time, by whom, and what went
// wrong with it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/ids.h"

namespace waveprof::analysis {

// At one time. Where only the driver's allocations are known, they are all `used_bytes`.
struct MemoryLevel {
  model::Time time = 0;
  uint64_t used_bytes = 0;
  uint64_t reserved_bytes = 0;  // by the framework, with what is in use
  uint64_t outside_bytes = 0;   // what the process has from the driver beside that
};

// What one place in the program holds. Like layers of a model are one place.
struct MemoryOwner {
  std::string name;  // all of the below in words
  std::string kind;  // "parameters", "gradients", "optimizer state", "activations", ...
  std::string module;
  std::string line;       // "file:line", the innermost outside the framework
  std::string user_line;  // the innermost outside any library
  uint64_t bytes = 0;
  uint64_t blocks = 0;
};

struct MemoryShare {
  std::string name;
  uint64_t bytes = 0;
};

// Each largest first. The first two add up to the level's `used_bytes`.
struct MemoryHolders {
  MemoryLevel level;
  std::vector<MemoryOwner> owners;
  std::vector<MemoryShare> kinds;
  std::vector<MemoryShare> modules;
  std::vector<MemoryShare> lines;
};

// The last request that could not be met.
struct MemoryFailure {
  uint64_t count = 0;  // of all such requests
  MemoryOwner request;
  std::string operator_name;
  bool is_of_framework = false;  // or else of the driver
  bool has_gone_on = false;      // the program allocated or launched more afterwards
  int64_t free_bytes = -1;       // on the whole GPU, if that is known
  MemoryHolders held;
};

// Memory that one line keeps more of in each step.
struct MemoryGrowth {
  MemoryOwner owner;  // its largest part, with the bytes and blocks that the whole line kept
  uint64_t step_bytes = 0;
  uint64_t steps = 0;      // over which it was seen
  bool is_by_step = true;  // or else the run has no steps, and these count the line's own calls
  bool is_outside = false;
  bool is_concatenated = false;  // one tensor that grows, instead of ever more of them
  uint32_t places = 1;           // the operators and modules under the line whose results are kept
  model::Time start = 0;
  model::Time end = 0;
};

// A GPU as one process uses it.
struct GpuMemory {
  uint32_t gpu = 0;
  uint32_t pid = 0;
  int rank = -1;
  uint64_t capacity_bytes = 0;  // 0 if it is not known
  bool has_tensors = false;     // a framework's blocks are known, and not only the driver's
  bool knows_outside = false;   // both are
  bool has_operators = false;

  MemoryHolders peak;
  uint64_t most_reserved_bytes = 0;
  uint64_t most_taken_bytes = 0;  // from the driver: reserved and outside together
  // A bounded number of levels, in order of time. Each holds until the next. Of the events in a
  // stretch of time, those with the least and the most in use are kept, so the peak is among them.
  std::vector<MemoryLevel> curve;

  MemoryFailure failure;
  std::vector<MemoryGrowth> growth;  // the fastest first

  // The order of GPUs: one on which a request failed comes before any other.
  auto fullness() const { return std::pair(failure.count > 0, peak.level.used_bytes); }
};

}  // namespace waveprof::analysis
