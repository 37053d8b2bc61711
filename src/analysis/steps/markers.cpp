#include "analysis/steps/markers.h"

#include "base/text.h"
#include "formats/xplane/threads.h"

namespace waveprof::analysis {

std::optional<MarkerName> parse_marker_name(std::string_view name) {
  const std::string_view stem = without_final_number(name);
  const std::optional<uint64_t> number = parse_unsigned(name.substr(stem.size()));
  if (!number || !ends_with_word_for_step(stem)) return std::nullopt;
  return MarkerName{stem, *number};
}

// The first is our agent's, and the others are in PyTorch's own traces.
bool names_compilation(std::string_view name) {
  return name == "torch.compile" || name.starts_with("_compile.") ||
         name.starts_with("_compile (") || name.starts_with("entire_frame_compile");
}

bool names_tuning(std::string_view name) {
  return formats::is_xla_compilation(name) || name.starts_with("CachingAutotuner.") ||
         names_compilation(name);
}

bool names_data_loading(std::string_view name) {
  return name.starts_with("enumerate(DataLoader)");
}

bool is_framework_range(std::string_view name) {
  for (const std::string_view start : {"ProfilerStep#", "Optimizer.", "DistributedDataParallel.",
                                       "nccl:", "## Call Compiled", "Torch-Compiled"}) {
    if (name.starts_with(start)) return true;
  }
  return names_data_loading(name) || names_compilation(name);
}

}  // namespace waveprof::analysis
