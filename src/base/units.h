// Quantities as people read them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace waveprof {

std::string format_duration(double nanoseconds);                    // "12.3 ms"
std::string format_bytes(double bytes);                             // "1.50 MB", in powers of 1000
std::string format_count(uint64_t count);                           // "1,234,567"
std::string format_counted(uint64_t count, std::string_view noun);  // "1 gap", "2 processes"
std::string format_percent(double share);                           // 0.123 gives "12.3%"

}  // namespace waveprof
