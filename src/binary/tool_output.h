#pragma once

#include <string>
#include <vector>

namespace waveprof::binary {

struct ToolOutput {
  std::string text;
  bool succeeded;
};

// Runs a tool that lists something about a binary. Its diagnostics are dropped.
ToolOutput output_of(const std::vector<std::string>& command);

}  // namespace waveprof::binary
