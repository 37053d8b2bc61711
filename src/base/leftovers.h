// Removes half-written files and temporary folders when Ctrl-C, `kill` or a closed pipe ends the
// process, which runs no destructor. A signal that the program handles or ignores is left alone.
// Any thread may call these.
#pragma once

#include <string>

namespace waveprof {

void remove_if_interrupted(const std::string& path);
void keep_if_interrupted(const std::string& path);  // undoes that

}  // namespace waveprof
