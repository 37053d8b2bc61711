#pragma once

#include <string>

#include "formats/input_format.h"

namespace waveprof::formats {

// Asks the registered formats what a file or folder is. If it gets none, its `refusal` says why.
Input recognise(const std::string& path);

}  // namespace waveprof::formats
