#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/output_keys.h"

namespace waveprof::launch {

class Settings;

// The placeholders of rocprof-sys paths: those of OutputKeys, hashes of the command line, and
// settings. A variable may hold folders here, as in %env{SCRATCH}%/results.
class PathKeys {
 public:
  struct Meaning {
    const char* key;
    const char* text;
  };
  static std::span<const Meaning> meanings();

  // `settings` must outlive this; without them %cfg{NAME}% stays as it is.
  explicit PathKeys(const std::vector<std::string>& command = {},
                    const Settings* settings = nullptr);

  void set_process(int pid, int rank) { keys_.set_process(pid, rank); }
  std::string expand(std::string_view pattern) const;

 private:
  size_t expand_lookup(std::string_view text, std::string& result) const;

  OutputKeys keys_;
  const Settings* settings_;
};

// OUTPUT_PATH[/TIME]/PREFIX + `name`.
std::string output_path(const Settings& settings, const PathKeys& keys, const std::string& name);

}  // namespace waveprof::launch
