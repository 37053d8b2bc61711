// Linked into the sanitized waveprof only. Tests preload ASan's runtime into every program, and the
// launcher adds the agent behind it. ASan sees the agent's threads only if the agent comes first.
#include <unistd.h>

#include <cstdlib>
#include <string>

#include "base/text.h"

extern "C" int execvp(const char* file, char* const* arguments) noexcept {
  const std::string list = waveprof::environment("LD_PRELOAD");
  const std::string first = list.substr(0, list.find(':'));
  if (first != list && first.find("libclang_rt.") != std::string::npos) {
    setenv("LD_PRELOAD", (list.substr(first.size() + 1) + ":" + first).c_str(), 1);
  }
  return execvpe(file, arguments, environ);
}
