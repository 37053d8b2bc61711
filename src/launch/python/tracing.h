#pragma once

#include <string>
#include <vector>

#include "launch/variables.h"

namespace waveprof::launch {

// Which calls of the target's Python processes are traced; python/waveprof/selection.py applies it.
struct PythonTracing {
  struct Filter {
    std::vector<std::string> include;
    std::vector<std::string> exclude;
    std::vector<std::string> restrict_to;
  };

  // Throws a UsageError for a malformed pattern.
  void add_variables(Variables& variables) const;

  bool only_marked = false;  // inside @profile and `with profile:`
  Filter functions;
  Filter files;
  std::vector<std::string> label;  // any of "args", "file" and "line"
  bool full_paths = false;
  bool qualified_names = false;
  bool c_calls = false;
  bool details = false;
  int verbosity = 0;
  std::string setup_file;
};

}  // namespace waveprof::launch
