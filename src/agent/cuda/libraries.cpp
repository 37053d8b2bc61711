#include "agent/cuda/libraries.h"

#include <cupti_version.h>
#include <dlfcn.h>
#include <glob.h>
#include <link.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

#include "base/variables.h"

namespace waveprof::cuda {
namespace {

constexpr int kMajorVersions[] = {13, 12};

std::string versioned(const std::string& library, int major) {
  return library + ".so." + std::to_string(major);
}

void* already_loaded(const std::string& name) {
  return dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD);
}

std::string path_of(void* library) {
  const link_map* map = nullptr;
  return dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0 ? map->l_name : "";
}

std::string folder_of(void* library) {
  const std::string path = path_of(library);
  return path.substr(0, path.rfind('/'));
}

void* load_matching(const std::string& pattern) {
  glob_t matches{};
  void* library = nullptr;
  if (glob(pattern.c_str(), 0, nullptr, &matches) == 0) {
    library = dlopen(matches.gl_pathv[0], RTLD_LAZY);
  }
  globfree(&matches);
  return library;
}

// Looks where toolkits, conda and NVIDIA's Python wheels put it.
void* load_under(const std::string& root, const std::string& name) {
  for (const char* folder : {"/", "/lib64/", "/lib/", "/extras/CUPTI/lib64/", "/cuda_cupti/lib/",
                             "/lib/python3*/site-packages/nvidia/*/lib/"}) {
    if (void* library = load_matching(std::string(root).append(folder).append(name))) {
      return library;
    }
  }
  return nullptr;
}

void* load_cupti(int major) {
  const std::string name = versioned("libcupti", major);
  if (void* runtime = already_loaded(versioned("libcudart", major))) {
    for (const char* up : {"", "/..", "/../.."}) {
      if (void* library = load_under(folder_of(runtime) + up, name)) return library;
    }
  }
  if (void* library = dlopen(name.c_str(), RTLD_LAZY)) return library;
  for (const char* variable :
       {variable::kCudaHome, variable::kCudaPath, "VIRTUAL_ENV", "CONDA_PREFIX"}) {
    const char* root = std::getenv(variable);
    if (void* library = root != nullptr ? load_under(root, name) : nullptr) return library;
  }
  return load_under("/usr/local/cuda*", name);
}

// Filled once, before any thread but the first calls CUPTI.
std::vector<std::pair<std::string_view, void*>>& kept_functions() {
  static auto* const kept = new std::vector<std::pair<std::string_view, void*>>;
  return *kept;
}

// A second copy would compete for the driver, so the process's own comes first. After that comes
// the version of its CUDA runtime, and then the newest that the driver can serve.
void* find_cupti() {
  if (void* library = loaded_library_with("cuptiActivityRegisterCallbacks")) return library;
  if (const char* path = std::getenv(variable::kCuptiLibrary)) {
    if (void* library = dlopen(path, RTLD_LAZY)) return library;
    throw Failure(std::string("cannot load ") + variable::kCuptiLibrary + ": " + dlerror());
  }
  int driver_version = 0;
  const int newest = has_driver() && DRIVER_TRY(cuDriverGetVersion, &driver_version) == CUDA_SUCCESS
                         ? driver_version / 1000
                         : kMajorVersions[0];
  for (const bool must_match_runtime : {true, false}) {
    for (const int major : kMajorVersions) {
      if (major > newest) continue;
      if (must_match_runtime && already_loaded(versioned("libcudart", major)) == nullptr) continue;
      if (void* library = load_cupti(major)) return library;
    }
  }
  throw Failure("no CUPTI 12 or 13 was found for this CUDA " + std::to_string(newest) +
                " driver; install the toolkit's cuda-cupti package, or set " +
                variable::kCuptiLibrary + " to a libcupti.so");
}

void* cupti() {
  static void* const library = find_cupti();
  return library;
}

void* driver() {
  static void* const library = dlopen("libcuda.so.1", RTLD_LAZY);
  return library;
}

std::string advice_for(CUptiResult result) {
  switch (result) {
    case CUPTI_ERROR_INSUFFICIENT_PRIVILEGES:
    case CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES:
      return std::string("; ") + kNoCounterAccess;
    case CUPTI_ERROR_HARDWARE_BUSY:
      return "; another profiler or a monitor is using the GPU's counters. Let it finish, or for "
             "DCGM run `dcgmi profile --pause`";
    default:
      return "";
  }
}

}  // namespace

void* loaded_library_with(const char* name) {
  std::vector<std::string> files;
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t, void* list) {
        static_cast<std::vector<std::string>*>(list)->emplace_back(library->dlpi_name);
        return 0;
      },
      &files);
  for (const std::string& file : files) {
    void* library = already_loaded(file);
    if (library == nullptr) continue;
    Dl_info owner{};
    void* function = dlsym(library, name);
    if (function != nullptr && dladdr(function, &owner) != 0 && file == owner.dli_fname) {
      return library;
    }
    dlclose(library);
  }
  return nullptr;
}

bool has_driver() {
  return driver() != nullptr;
}

void* driver_function(const char* name) {
  void* function = has_driver() ? dlsym(driver(), name) : nullptr;
  if (function == nullptr) throw Failure(std::string("no NVIDIA driver that has ") + name);
  return function;
}

void* keep_cupti_function(const char* name) {
  return kept_functions().emplace_back(name, dlsym(cupti(), name)).second;
}

void* cupti_function(const char* name) {
  for (const auto& [kept, function] : kept_functions()) {
    if (kept == name && function != nullptr) return function;
  }
  void* function = dlsym(cupti(), name);
  if (function == nullptr) {
    throw Failure(cupti_path() + " lacks " + name + "; this needs the CUPTI of CUDA 12.6 or later");
  }
  return function;
}

uint32_t cupti_version() {
  static const uint32_t kept = [] {
    uint32_t version = 0;
    CUPTI_TRY(cuptiGetVersion, &version);
    return version;
  }();
  return kept;
}

std::string cupti_path() {
  return path_of(cupti());
}

std::string uuid_text(const CUuuid& uuid) {
  std::string text = "GPU";
  for (int i = 0; i < 16; ++i) {
    const bool starts_group = i == 0 || (i >= 4 && i <= 10 && i % 2 == 0);
    char digits[4];
    std::snprintf(digits, sizeof digits, starts_group ? "-%02x" : "%02x", uuid.bytes[i] & 0xff);
    text += digits;
  }
  return text;
}

void check(CUresult result, const char* function) {
  if (result == CUDA_SUCCESS) return;
  const char* name = nullptr;
  DRIVER_TRY(cuGetErrorName, result, &name);
  throw Failure(std::string(function) + " failed with " + (name != nullptr ? name : "an error"));
}

void check(CUptiResult result, const char* function) {
  if (result == CUPTI_SUCCESS) return;
  const char* name = nullptr;
  CUPTI_TRY(cuptiGetResultString, result, &name);
  throw Failure(std::string(function) + " failed with " + (name != nullptr ? name : "an error") +
                advice_for(result));
}

}  // namespace waveprof::cuda
