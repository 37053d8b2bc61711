#include "command/command.h"

namespace waveprof {

std::vector<CommandInfo>& commands() {
  static std::vector<CommandInfo> all;
  return all;
}

}  // namespace waveprof
