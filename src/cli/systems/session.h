// One run of a rocprof-sys front end: from settings to a plan, and from its capture to the files
// that rocprofiler-systems writes.
#pragma once

#include <string>
#include <vector>

#include "launch/recording.h"
#include "launch/settings/path_keys.h"
#include "launch/settings/settings.h"

namespace waveprof::cli {

class SystemsSession {
 public:
  // `settings` have been loaded.
  SystemsSession(launch::Settings settings, std::vector<std::string> command);
  SystemsSession(const SystemsSession&) = delete;

  const launch::Settings& settings() const { return settings_; }

  // OUTPUT_PATH[/TIME]/PREFIX + `name`.
  std::string output_path(const std::string& name) const;

  launch::Plan plan();
  // Runs the plan and writes the outputs.
  launch::Outcome record(const launch::Plan& plan);
  // For a capture that was recorded another way, such as by attaching.
  void write_outputs(const launch::Plan& plan);

 private:
  std::string capture_folder() const;

  launch::Settings settings_;
  std::vector<std::string> command_;
  launch::PathKeys keys_;
  std::vector<std::string> counters_;
};

}  // namespace waveprof::cli
