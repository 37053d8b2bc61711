// Flags that do nothing but write settings.
#pragma once

#include <string>
#include <vector>

#include "command/options.h"
#include "compat/settings/settings.h"

namespace waveprof::compat {

class SettingFlags {
 public:
  using Words = Options::Words;

  SettingFlags(Options& options, Settings& settings) : options_(options), settings_(settings) {}

  // A flag for one setting, with the type, choices and description that the table gives it.
  Option add(const std::string& names, const std::string& setting);
  // A flag whose words go to `settings` in turn, the last of which takes all that remain. Using
  // it turns `switches` on.
  Option add_positional(const std::string& names, int min_words, const Words& settings,
                        const Words& switches, const std::string& help);
  // --lower-case-name for each setting of rocprof-sys whose name is not a flag yet.
  void add_generated();

  void note_taken(const std::string& names);

 private:
  Options& options_;
  Settings& settings_;
  Words taken_;
};

}  // namespace waveprof::compat
