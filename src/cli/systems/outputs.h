#pragma once

#include <cstdio>
#include <string>
#include <vector>

#include "launch/plan.h"
#include "launch/settings/path_keys.h"
#include "launch/settings/settings.h"
#include "model/trace.h"

namespace waveprof::cli {

struct OutputRequest {
  const launch::Settings& settings;
  launch::PathKeys keys;
  const launch::Plan& plan;
  const std::vector<std::string>& counters;  // the CPU counters that were counted
  std::FILE* console = stdout;
  bool metadata = true;
};

bool asks_for_files(const launch::Settings& settings);

// Reads this launcher's share of the plan's capture, and writes what the settings ask for.
void write_systems_outputs(OutputRequest request);

// Names a run's files, and remembers which were written.
class OutputFiles {
 public:
  // `suffix` is the rank or the process id.
  OutputFiles(const OutputRequest& request, int suffix) : request_(request), suffix_(suffix) {}

  // Where "wall_clock.txt" goes, as OUTPUT_PATH/wall_clock-1234.txt.
  std::string path(const std::string& name) const;
  void written(const std::string& path);
  const std::vector<std::string>& all() const { return written_; }

 private:
  const OutputRequest& request_;
  int suffix_;
  std::vector<std::string> written_;
};

void write_profiles(const OutputRequest& request, const model::Trace& trace, OutputFiles& files);

}  // namespace waveprof::cli
