#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/output_keys.h"
#include "compat/settings/settings.h"

namespace waveprof::compat {

// The placeholders of rocprof-sys paths: those of OutputKeys, hashes of the command line, and
// settings. A variable may hold folders here, as in %env{SCRATCH}%/results.
class PathKeys {
 public:
  struct Meaning {
    const char* key;
    const char* text;
  };
  static std::span<const Meaning> meanings();

  // Without `settings`, %cfg{NAME}% stays as it is.
  PathKeys() : PathKeys(std::vector<std::string>()) {}
  explicit PathKeys(const std::vector<std::string>& command, const Settings* settings = nullptr);

  void set_process(int pid, int rank) { keys_.set_process(pid, rank); }
  std::string expand(std::string_view pattern) const;

 private:
  size_t expand_lookup(std::string_view text, std::string& result) const;

  OutputKeys keys_;
  std::optional<Settings> settings_;
};

// Where result files go.
struct OutputPlace {
  // FOLDER[/TIME]/PREFIX + `name`.
  std::string path(const std::string& name) const;

  PathKeys keys;
  std::string folder;  // these two may hold keys
  std::string prefix;
  bool dated = false;
};

OutputPlace output_place(const Settings& settings, const std::vector<std::string>& command);

}  // namespace waveprof::compat
