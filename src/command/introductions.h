// What a command's --help and man page open with.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace waveprof {

struct Example {
  std::string_view purpose;
  std::string_view command;  // after "waveprof"
};

struct Introduction {
  std::vector<Example> examples;
  // The flags that most people need. Empty for a command that has few.
  std::vector<std::string_view> common_flags;
};

// Of "" for waveprof as a whole.
Introduction introduction_of(std::string_view command);
std::string examples_text(const Introduction& introduction);

}  // namespace waveprof
