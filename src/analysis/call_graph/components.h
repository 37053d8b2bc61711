// What a call graph can measure for each region, under the names that timemory gave them.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "model/host_series.h"

namespace waveprof::analysis {

struct Component {
  enum class Kind {
    kTime,     // nanoseconds
    kMemory,   // bytes
    kCount,    // occurrences
    kPercent,  // the quantity over wall time
    kCalls,
    kCounters,  // one graph for each CPU counter
  };

  std::string_view name;
  Kind kind;
  std::optional<model::HostQuantity> quantity;  // whose change it is; none: wall time
  std::string_view description;
  std::string_view aliases = "";  // separated by spaces
};

std::span<const Component> components();
// By name or alias; null if there is none.
const Component* find_component(std::string_view name);

}  // namespace waveprof::analysis
