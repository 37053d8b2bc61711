#include "formats/input_format.h"
#include "formats/workload/folder.h"

namespace waveprof::formats {
namespace {

// A joined file of counters stands for its folder.
bool recognise_workload(Input& input, std::string_view /*head*/) {
  if (is_folder(input.path)) return is_workload_folder(input.path);
  if (!file_name(input.path).starts_with("pmc_perf.csv")) return false;
  input.readable_path = parent_folder(input.path);
  return true;
}

// Its sysinfo.csv may lie in a capture's folder by chance.
const FormatRegistration kWorkload({.name = "workload",
                                    .clue = Clue::kName,
                                    .content = Content::kWorkload,
                                    .is_guess = true,
                                    .recognise = recognise_workload});

}  // namespace
}  // namespace waveprof::formats
