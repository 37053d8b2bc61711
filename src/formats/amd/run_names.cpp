#include "formats/amd/run_names.h"

#include <fmt/core.h>

#include "base/files.h"
#include "formats/amd/vocabulary.h"
#include "formats/io/input_file.h"

namespace waveprof::formats {
namespace {

std::optional<std::string> rocprof_prefix(const std::string& path) {
  std::vector<std::string> names = {"results",
                                    "agent_info",
                                    "thread_info",
                                    "regions_trace",
                                    "counter_collection",
                                    "counter_collection_trace",
                                    "pc_sampling_host_trap",
                                    "pc_sampling_stochastic"};
  for (size_t i = 0; i < kGroupCount; ++i) {
    names.push_back(fmt::format("{}_trace", names_of(static_cast<Group>(i)).file));
  }
  const std::string file = file_name(path) + ".";
  for (const std::string& name : names) {
    const size_t at = file.rfind(name + ".");
    if (at == std::string::npos) continue;
    return file.substr(0, at > 0 && file[at - 1] == '_' ? at - 1 : at);
  }
  return std::nullopt;
}

}  // namespace

bool has_rocprof_name(const std::string& path) {
  const std::string_view name = without_compression_suffix(path);
  return (name.ends_with(".csv") || name.ends_with(".db") || name.ends_with("_results.json")) &&
         rocprof_prefix(path);
}

std::string run_of(const std::string& path) {
  const std::string file(without_compression_suffix(file_name(path)));
  return absolute_path(parent_folder(path)) + "/" +
         rocprof_prefix(path).value_or(file.substr(0, file.rfind('.')));
}

}  // namespace waveprof::formats
