#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/export.h"
#include "launch/plan.h"
#include "report/rocprof_summary.h"
#include "trace/select/selection.h"

namespace waveprof::compat {

// The files and tables that rocprofv3 makes of a run.
struct RunOutputs {
  std::string folder;  // these two may hold %keys%
  std::string prefix = "%hostname%/%pid%";
  std::string pass_folder;  // "pass_" or "pmc_"; if it is set, a single pass gets a folder too
  std::vector<formats::Format> formats;
  formats::ExportOptions layout{.statistics = false};
  trace::Selection names;
  uint64_t least_kilobytes = 0;
  bool with_config = false;

  report::RocprofSummaryChoice summary;
  std::string summary_file = "stderr";

  bool wants_any() const {
    return !formats.empty() || layout.statistics || summary.wants_any() || with_config;
  }
  // From this launcher's share of the finished capture.
  void write(const launch::Plan& plan) const;
};

}  // namespace waveprof::compat
