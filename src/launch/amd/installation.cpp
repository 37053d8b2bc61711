#include "launch/amd/installation.h"

#include <cstdlib>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "base/variables.h"
#include "launch/amd/topology.h"

namespace waveprof::launch {

std::string rocm_root() {
  const std::string chosen = environment(variable::kRocmPath);
  return chosen.empty() ? "/opt/rocm" : chosen;
}

std::string rocm_version() {
  const std::string file = join_path(rocm_root(), ".info/version");
  return exists(file) ? std::string(trim(read_file(file))) : environment("ROCM_VER");
}

int rocm_major_version() {
  return static_cast<int>(std::strtol(rocm_version().c_str(), nullptr, 10));
}

std::string resolve_library(const std::string& path) {
  if (exists(path)) return path;
  const std::string folder = parent_folder(path);
  if (!is_folder(folder)) return "";
  for (const std::string& other : list_folder(folder)) {
    if (file_name(other).starts_with(file_name(path) + ".")) return other;
  }
  return "";
}

std::vector<std::string> rocm_library_candidates(const std::string& name) {
  const std::string installed = resolve_library(join_path(rocm_root(), "lib/" + name));
  if (installed.empty()) return {name};
  return {installed, name};
}

bool can_load_rocm_collector() {
  if (!exists(system_path("/dev/kfd"))) return true;
  const std::string folders = fmt::format("{}/lib:{}:/usr/lib64:/usr/lib/x86_64-linux-gnu:/usr/lib",
                                          rocm_root(), environment(variable::kLdLibraryPath));
  for (const std::string_view folder : split(folders, ":")) {
    if (!resolve_library(join_path(folder, "librocprofiler-sdk.so")).empty()) return true;
  }
  static bool warned = false;
  if (!std::exchange(warned, true)) {
    warn(
        "AMD GPU work is not recorded: {}/lib has no librocprofiler-sdk.so; install "
        "rocprofiler-sdk, or set ROCM_PATH",
        rocm_root());
  }
  return false;
}

}  // namespace waveprof::launch
