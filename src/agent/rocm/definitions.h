// The SDK's definitions of counters, and those that we add.
#pragma once

#include <string_view>

namespace waveprof::rocm {

// Our definitions have names that no SDK's can clash with.
inline constexpr char kOwnCounterPrefix[] = "WAVEPROF_";

// The SDK takes one set of further definitions, and only until any tool first asks for a counter.
// So this runs while the tools are configured, before they initialize.
void define_counters();

// If not, it warns that there will be no `purpose`.
bool has_counter_definitions(std::string_view purpose);

}  // namespace waveprof::rocm
