// One run of a rocprof-sys front end: from settings to a plan, and from its capture to the files
// that rocprofiler-systems writes.
#pragma once

#include <string>
#include <vector>

#include "compat/settings/settings.h"
#include "compat/systems/outputs.h"
#include "launch/recording.h"

namespace waveprof::compat {

class SystemsSession {
 public:
  // `settings` have been loaded.
  SystemsSession(Settings settings, std::vector<std::string> command);

  // OUTPUT_PATH[/TIME]/PREFIX + `name`.
  std::string output_path(const std::string& name) const;

  launch::Plan plan();
  // Runs the plan and writes the outputs.
  launch::Outcome record(const launch::Plan& plan);
  // Writes the outputs of a plan that was run another way, such as by attaching.
  launch::Outcome conclude(const launch::Plan& plan, launch::Outcome outcome);

 private:
  // False if a check that the settings ask for fails.
  bool write_outputs(const launch::Plan& plan);
  std::string capture_folder() const;

  Settings settings_;
  std::vector<std::string> command_;
  SystemsOutputs outputs_;
};

}  // namespace waveprof::compat
