#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/job.h"

namespace waveprof {

// Fills the placeholders of an output path: %key% or {key}, the short %h %p %j %r %s, and the
// environment's %env{X}%, $env{X}, $ENV{X} and %q{X}%. Unknown ones stay as they are.
//
// Keys: argv argt args tag argN hostname pid ppid pgid psid psize job rank size nid cwd
// launch_date launch_time.
class OutputKeys {
 public:
  // Describes `command` as run by this process, now.
  explicit OutputKeys(const std::vector<std::string>& command);

  void set(const std::string& key, std::string value);  // adds a key, or replaces one
  // Sets pid, rank and nid for another process. `rank` is -1 outside a job.
  void set_process(int pid, int rank);

  std::string expand(std::string_view pattern) const;
  const std::map<std::string, std::string, std::less<>>& values() const { return values_; }

 private:
  // Expands the placeholder that `text` starts with, and gives its length, or 0 if there is none.
  size_t expand_first(std::string_view text, std::string& result) const;

  std::map<std::string, std::string, std::less<>> values_;
};

}  // namespace waveprof
