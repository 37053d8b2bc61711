#pragma once

namespace waveprof::cli {

// What --version prints, with its newline.
const char* version_line();

}  // namespace waveprof::cli
