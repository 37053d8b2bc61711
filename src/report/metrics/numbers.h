#pragma once

#include <string>
#include <string_view>

namespace waveprof::report {

// All of these give "N/A" for NaN.
std::string fixed_number(double value, int decimals);
std::string short_number(double value);  // three significant digits: "0.125", "12.3", "4.19 M"
// A short number with its unit, scaled if that is a rate: "1.25 TB/s", "97.1%".
std::string with_unit(double value, std::string_view unit);

}  // namespace waveprof::report
