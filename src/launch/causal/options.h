#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace waveprof::launch {

// What one run of a program experiments on.
struct CausalOptions {
  // egrep patterns. An empty `include` takes everything.
  struct Scope {
    std::vector<std::string> include;
    std::vector<std::string> exclude;
  };
  static constexpr std::string_view kMainProgram = "%MAIN%";

  bool by_line = false;
  Scope binaries{.include = {std::string(kMainProgram)}};
  Scope sources;  // matched against "file" and "file:line"
  Scope functions;
  bool skip_library_internals = true;

  std::vector<uint32_t> speedups;  // in percent; never empty
  bool end_to_end = false;
  double delay_seconds = 0;
  double duration_seconds = 0;  // 0 for no limit
  uint64_t seed = 0;            // 0 picks one
};

// From words such as "0,10,20-50" and "0-40:10". A bad one is a UsageError.
std::vector<uint32_t> parse_speedups(std::string_view text);

// From patterns with semicolons between them.
std::vector<std::string> parse_patterns(std::string_view text);

}  // namespace waveprof::launch
