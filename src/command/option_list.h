#pragma once

#include <string>
#include <vector>

#include "command/command.h"

namespace waveprof {

struct ListedOption {
  std::vector<std::string> names;  // with their dashes; a positional argument has none
  std::string label;
  std::string group;
  std::string help;
};

// What the command's help shows, in its order.
std::vector<ListedOption> list_options(const CommandInfo& info);

}  // namespace waveprof
