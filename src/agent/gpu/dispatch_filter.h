// Decides, at each launch, whether a kernel is measured and with which set of counters.
// Any thread may ask. It allocates and locks, which is nothing beside the cost of measuring.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace waveprof::agent {

struct LaunchShape {
  uint64_t work_items = 0;
  uint32_t workgroup_size = 0;
  uint32_t shared_bytes = 0;
};

class DispatchFilter {
 public:
  // Reads the settings of kernel_settings.h.
  DispatchFilter();
  ~DispatchFilter();

  // Empty when no counters were asked for.
  const std::vector<std::vector<std::string>>& counter_sets() const { return counter_sets_; }

  // Counts one dispatch, and gives the index of its set (0 if there are none), or nothing when the
  // filters leave it out. Do not ask while collection is paused.
  std::optional<size_t> select(std::string_view mangled_name, const LaunchShape& shape);

 private:
  struct State;

  std::vector<std::vector<std::string>> counter_sets_;
  std::unique_ptr<State> state_;
};

}  // namespace waveprof::agent
