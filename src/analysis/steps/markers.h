// What the names of ranges say about a training or inference loop.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/step_names.h"

namespace waveprof::analysis {

// The name of a range that marks one step: "ProfilerStep#7", "iteration 12" or "train_step_3".
struct MarkerName {
  std::string_view stem;  // all before the number
  uint64_t number;

  // What all the steps are called in a table, such as "ProfilerStep#N".
  std::string common_name() const { return std::string(stem) + "N"; }
};

std::optional<MarkerName> parse_marker_name(std::string_view name);

// Whether a range of this name shows that torch.compile is at work.
bool names_compilation(std::string_view name);
// A compiler may run kernels meanwhile, on any thread, to choose among them.
bool names_tuning(std::string_view name);

// Whether a range is the data loader's fetching of a batch.
bool names_data_loading(std::string_view name);
// Whether PyTorch opened a range by itself, and not the user.
bool is_framework_range(std::string_view name);

}  // namespace waveprof::analysis
