// Every process that the launcher saw, and the programs that each ran.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "model/ids.h"

namespace waveprof::launch {

struct SeenProgram {
  model::Time start = 0;
  std::string name;
  std::string command;          // empty if the process ended before it could be read
  bool needs_an_agent = false;  // it loaded a GPU runtime, or a library for ranges
};

struct SeenProcess {
  uint32_t pid = 0;
  uint32_t parent_pid = 0;
  model::Time start = 0;
  model::Time end = 0;                // 0 while it runs
  std::vector<SeenProgram> programs;  // none in a child that only forked
  std::string found_command;          // if its start was not seen
};

// In the order in which they were seen. An id comes twice if the system has used it again.
using ProcessHistory = std::deque<SeenProcess>;

}  // namespace waveprof::launch
