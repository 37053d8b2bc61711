#pragma once

namespace waveprof {

// What --version prints, with its newline.
const char* version_line();

}  // namespace waveprof
