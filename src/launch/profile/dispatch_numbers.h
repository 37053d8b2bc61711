// Gives a dispatch the same number in every pass. It is known by its GPU, kernel and launch
// shape, and by how many like it came before; so threads or streams may interleave as they like.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace waveprof::launch {

struct DispatchKey {
  std::string kernel;
  uint64_t gpu = 0;
  uint64_t grid = 0;
  uint64_t workgroup = 0;
  uint64_t shared_bytes = 0;

  auto operator<=>(const DispatchKey&) const = default;
};

class DispatchNumbers {
 public:
  // From 1. Call it for a pass's dispatches in order.
  uint64_t next(const DispatchKey& key);
  // Says how the pass differed from those before it, or "" if it did not.
  std::string end_pass();
  // Goes through a pass that an earlier run of waveprof finished.
  void recall_pass(const std::string& results_path);

 private:
  struct History {
    std::vector<uint64_t> numbers;
    size_t in_first_pass = 0;
    size_t in_this_pass = 0;
  };

  std::map<DispatchKey, History> histories_;
  uint64_t count_ = 0;
  bool first_pass_ = true;
};

}  // namespace waveprof::launch
