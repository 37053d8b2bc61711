// Decoding through some other librocprof-trace-decoder.so, such as AMD's, for `att_tool --lib`.
#pragma once

#include <functional>
#include <string>

#include "threadtrace/decoder.h"

namespace waveprof::threadtrace {

// Gives a function like decode_stream(). Its waves are always whole, and its problems have no
// byte offsets, which the C interface does not carry.
std::function<decltype(decode_stream)> load_other_library(const std::string& path);

}  // namespace waveprof::threadtrace
