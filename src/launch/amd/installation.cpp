#include "launch/amd/installation.h"

#include <cstdlib>

#include "agent/rocm/installations.h"
#include "base/files.h"
#include "base/text.h"
#include "base/variables.h"

namespace waveprof::launch {
namespace {

std::string version_file(const std::string& root) {
  return join_path(root, ".info/version");
}

// The folder above the first one on PATH that has `program`, or "".
std::string prefix_of(const char* program) {
  const std::string folders = environment(variable::kPath);
  for (const std::string_view folder : split(folders, ":")) {
    if (exists(join_path(folder, program))) return join_path(folder, "..");
  }
  return "";
}

// TheRock's wheels have ROCm in a package of its own, and PyTorch's in theirs.
std::vector<std::string> wheels_with_sdk() {
  std::vector<std::string> roots;
  const std::string prefix = prefix_of("python3");
  if (prefix.empty()) return roots;
  const std::string site = rocm::literally(absolute_path(prefix)) + "/lib/python3*/site-packages/";
  for (const char* package : {"_rocm_sdk_core", "torch"}) {
    for (std::string& root : rocm::paths_like(site + package)) {
      const std::string sdk = rocm::resolve_library(root + "/lib/" + rocm::kSdkLibrary);
      if (!sdk.empty()) roots.push_back(std::move(root));
    }
  }
  return roots;
}

std::vector<std::string> rocm_roots() {
  if (std::string chosen = environment(variable::kRocmPath); !chosen.empty()) return {chosen};
  std::vector<std::string> roots = wheels_with_sdk();
  const std::string on_path = prefix_of("hipconfig");
  if (!on_path.empty() && exists(version_file(on_path))) roots.push_back(absolute_path(on_path));
  for (std::string& root : rocm::installed_roots()) roots.push_back(std::move(root));
  return roots;
}

}  // namespace

std::string rocm_root() {
  const std::vector<std::string> roots = rocm_roots();
  return roots.empty() ? "/opt/rocm" : roots.front();
}

std::string rocm_version() {
  const std::string file = version_file(rocm_root());
  return exists(file) ? std::string(trim(read_file(file))) : environment("ROCM_VER");
}

int rocm_major_version() {
  return static_cast<int>(std::strtol(rocm_version().c_str(), nullptr, 10));
}

std::string find_in_rocm(const std::string& library) {
  for (const std::string& root : rocm_roots()) {
    std::string found = rocm::resolve_library(join_path(root, "lib/" + library));
    if (!found.empty()) return found;
  }
  return "";
}

std::vector<std::string> rocm_library_candidates(const std::string& name) {
  const std::string installed = find_in_rocm(name);
  if (installed.empty()) return {name};
  return {installed, name};
}

}  // namespace waveprof::launch
