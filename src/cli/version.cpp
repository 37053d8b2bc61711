#include "cli/version.h"

namespace waveprof::cli {

const char* version_line() {
  return "waveprof " WAVEPROF_VERSION "\n";
}

}  // namespace waveprof::cli
