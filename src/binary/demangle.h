#pragma once

#include <string>
#include <string_view>

namespace waveprof::binary {

// A C++ or Rust symbol as people write it; any other name is returned unchanged.
std::string demangle_host_symbol(std::string_view symbol);

}  // namespace waveprof::binary
