#include "command/version.h"

namespace waveprof {

const char* version_line() {
  return "waveprof " WAVEPROF_VERSION "\n";
}

}  // namespace waveprof
