#pragma once

#include <functional>
#include <string_view>

namespace waveprof::formats {

// Calls `visit(name, value)` for each field of a span's details. AMD's files hold values as text.
void for_each_argument(std::string_view details,
                       const std::function<void(std::string_view, std::string_view)>& visit);

}  // namespace waveprof::formats
