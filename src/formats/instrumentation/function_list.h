// Reads the JSON and XML lists of functions that `instrument` and rocprof-sys-instrument write.
#pragma once

#include <string>
#include <utility>
#include <vector>

namespace waveprof::formats {

struct ListedFunctions {
  std::string list;                                            // such as "instrumented"
  std::vector<std::pair<std::string, std::string>> functions;  // module and name
};

ListedFunctions read_function_list(const std::string& path);

}  // namespace waveprof::formats
