#include "agent/rocm/installations.h"

#include <glob.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <numeric>

#include "agent/gpu/text_settings.h"
#include "agent/rocm/sdk_functions.h"
#include "base/variables.h"

namespace waveprof::rocm {
namespace {

constexpr char kDefinitionsVariable[] = "ROCPROFILER_METRICS_PATH";
constexpr char kDefinitionsFolder[] = "/share/rocprofiler-sdk";

std::string value_of(const char* variable) {
  return sdk::or_empty(std::getenv(variable));
}

bool exists(const std::string& path) {
  return access(path.c_str(), F_OK) == 0;
}

// The file was renamed in 2026.
std::string definitions_in(const std::string& folder) {
  for (const char* name : {"/counter_defs.yaml", "/config.yaml"}) {
    if (exists(folder + name)) return folder + name;
  }
  return "";
}

std::string parent_of(const std::string& path) {
  return path.substr(0, path.rfind('/'));
}

// The runtimes read a list of indices or UUIDs up to the first unknown entry.
std::vector<uint32_t> visible_under(std::string list, const std::vector<uint32_t>& gpus,
                                    std::span<const std::string> uuids) {
  if (list.empty()) return gpus;
  std::ranges::replace(list, ' ', ',');
  std::vector<uint32_t> visible;
  for (const std::string& entry : agent::pieces_of(list, ',')) {
    size_t index = 0;
    while (index < gpus.size() && entry != std::to_string(index) && entry != uuids[gpus[index]]) {
      ++index;
    }
    if (index == gpus.size()) break;
    visible.push_back(gpus[index]);
  }
  return visible;
}

}  // namespace

std::vector<std::string> paths_like(const std::string& pattern) {
  glob_t found{};
  glob(pattern.c_str(), 0, nullptr, &found);
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  std::ranges::sort(paths, [](const std::string& one, const std::string& other) {
    return strverscmp(one.c_str(), other.c_str()) > 0;
  });
  return paths;
}

std::string literally(const std::string& path) {
  std::string pattern;
  for (const char letter : path) {
    if (std::strchr("\\*?[", letter) != nullptr) pattern += '\\';
    pattern += letter;
  }
  return pattern;
}

std::vector<std::string> installed_roots() {
  const std::string usual = value_of(variable::kSystemRoot) + "/opt/rocm";
  std::vector<std::string> roots = paths_like(literally(usual) + "-[0-9]*");
  if (exists(usual)) roots.insert(roots.begin(), usual);
  if (const std::string chosen = value_of(variable::kRocmPath); !chosen.empty()) {
    roots.insert(roots.begin(), chosen);
  }
  return roots;
}

std::string resolve_library(const std::string& path) {
  if (exists(path)) return path;
  const std::vector<std::string> versioned = paths_like(literally(path) + ".[0-9]*");
  return versioned.empty() ? "" : versioned.front();
}

std::string find_counter_definitions(const std::string& library, uint32_t version) {
  if (const char* chosen = std::getenv(kDefinitionsVariable)) return definitions_in(chosen);
  std::string file = definitions_in(parent_of(parent_of(library)) + kDefinitionsFolder);
  for (const std::string& root : installed_roots()) {
    const std::string same = root + "/lib/" + kSdkLibrary + "." + sdk::text_of_version(version);
    if (!file.empty() || !exists(same)) continue;
    file = definitions_in(root + kDefinitionsFolder);
    if (!file.empty()) setenv(kDefinitionsVariable, parent_of(file).c_str(), 1);
  }
  return file;
}

std::vector<uint32_t> gpus_in_hip_order(std::span<const std::string> uuids) {
  std::vector<uint32_t> gpus(uuids.size());
  std::iota(gpus.begin(), gpus.end(), 0);
  gpus = visible_under(value_of(variable::kRocrVisibleDevices), gpus, uuids);
  const std::string list = value_of("HIP_VISIBLE_DEVICES");
  return visible_under(list.empty() ? value_of(variable::kCudaVisibleDevices) : list, gpus, uuids);
}

}  // namespace waveprof::rocm
