#include "launch/amd/installation.h"

#include <cstdlib>

#include "base/files.h"
#include "base/text.h"

namespace waveprof::launch {

std::string rocm_root() {
  const std::string chosen = environment("ROCM_PATH");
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

}  // namespace waveprof::launch
