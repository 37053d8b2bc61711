#include "agent/rocm/offer.h"

#include <unistd.h>

#include <cstdlib>
#include <optional>

#include "agent/libraries.h"
#include "agent/rocm/hip_library.h"
#include "agent/rocm/installations.h"
#include "agent/rocm/sdk_exit.h"
#include "agent/rocm/tool.h"
#include "base/variables.h"

namespace waveprof::rocm {
namespace {

constexpr int kNoTools = 1;  // from rocprofiler-register

enum class Offer { kUndecided, kDeclined, kMade };
// No lock guards this: the calls come from constructors, under the loader's lock.
constinit std::atomic<Offer> offer = Offer::kUndecided;

std::string path_of(const void* address) {
  Dl_info place{};
  return dladdr(address, &place) != 0 ? place.dli_fname : "";
}

std::string sdk_beside(const std::string& library) {
  if (library.empty()) return "";
  return resolve_library(library.substr(0, library.rfind('/') + 1) + kSdkLibrary);
}

// The second is WSL's, and the variable gives ROCm a model of a GPU in place of the driver.
bool has_driver() {
  const std::string root = or_empty(std::getenv(variable::kSystemRoot));
  return access((root + "/dev/kfd").c_str(), F_OK) == 0 ||
         access((root + "/dev/dxg").c_str(), F_OK) == 0 ||
         std::getenv("HSA_MODEL_TOPOLOGY") != nullptr;
}

// First what ROCm would take by itself: an SDK that the program has loaded or names, or one that
// came with its runtime. An installed one serves a wheel that brings none.
std::vector<std::string> sdk_candidates(const void* function) {
  std::vector<std::string> paths = {path_of(dlsym(RTLD_DEFAULT, "rocprofiler_set_api_table")),
                                    or_empty(agent::find_loaded_library(kSdkLibrary)),
                                    or_empty(std::getenv("ROCPROFILER_REGISTER_LIBRARY")),
                                    sdk_beside(path_of(function)),
                                    sdk_beside(or_empty(agent::find_loaded_library(kHipLibrary)))};
  std::erase(paths, "");
  // Another release's SDK would bring a second copy of the compiler's library beside this one's.
  if (!paths.empty()) return {paths.front()};
  paths = {kSdkLibrary, kSdkLibrary + std::string(".1")};
  for (const std::string& root : installed_roots()) {
    const std::string path = resolve_library(root + "/lib/" + kSdkLibrary);
    if (!path.empty() && path.find(".so.0") == std::string::npos) paths.push_back(path);
  }
  return paths;
}

bool decline(const std::string& reason) {
  agent::warn("AMD GPU work is not recorded: " + reason);
  return false;
}

bool load_sdk(const void* function) {
  if (!has_driver()) {
    agent::note("ROCm started, but there is no /dev/kfd here, so there is no GPU work to record");
    return false;
  }
  if (is_hip_before_7()) return decline(std::string("the program's HIP is older, and ") + kNeeds);
  std::string reason = "no rocprofiler-sdk is beside " + path_of(function) +
                       " or in $ROCM_PATH/lib or /opt/rocm" +
                       "; install rocprofiler-sdk, or set ROCM_PATH";
  for (const std::string& path : sdk_candidates(function)) {
    void* library = dlopen(path.c_str(), RTLD_LAZY);
    if (library == nullptr) {
      if (path.find('/') != std::string::npos) reason = or_empty(dlerror());
      continue;
    }
    sdk::Functions found;
    found.bind(library);
    if (!sdk::is_supported(found.version())) {
      reason = path + " is version " + sdk::text_of_version(found.version()) + ", and " + kNeeds;
      continue;
    }
    // rocprofiler-register looks among the global symbols first.
    if (dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL) == nullptr) continue;
    guard_exit_of(reinterpret_cast<const void*>(found.get_version));
    // Another tool may have started it already. SDKs from 1.3.2 on take ours even so.
    int stage = 0;
    if (found.is_initialized(&stage) != sdk::Status::kSuccess || stage == 0) return true;
    return is_configured() || found.force_configure(configure_tool) == sdk::Status::kSuccess ||
           decline("another tool started " + path + " first, and it takes no more");
  }
  return decline(reason);
}

// Adds our tool to the variable for as long as it lives.
class NamedTool {
 public:
  NamedTool() {
    if (const char* others = std::getenv(variable::kRocmToolLibraries)) others_ = others;
    const std::string ours = path_of(&offer);
    // Of several entries, the SDK drops a last one that no colon follows.
    const std::string all = others_ && !others_->empty() ? *others_ + ":" + ours + ":" : ours;
    setenv(variable::kRocmToolLibraries, all.c_str(), 1);
  }
  NamedTool(const NamedTool&) = delete;
  NamedTool& operator=(const NamedTool&) = delete;
  ~NamedTool() {
    others_ ? setenv(variable::kRocmToolLibraries, others_->c_str(), 1)
            : unsetenv(variable::kRocmToolLibraries);
  }

 private:
  std::optional<std::string> others_;
};

}  // namespace
}  // namespace waveprof::rocm

int waveprof_offer_rocm_tool(const void* function, int (*call)(void*), void* data) {
  using namespace waveprof::rocm;
  const bool is_first = offer == Offer::kUndecided;
  if (is_first) offer = load_sdk(function) ? Offer::kMade : Offer::kDeclined;
  if (offer == Offer::kDeclined) return call(data);
  if (would_thread_trace_crash()) {
    decline(
        "ROCR_VISIBLE_DEVICES changed after ROCm was loaded, which this rocprofiler-sdk does not "
        "survive under --att-consecutive-kernels; set it before the program starts");
    return kNoTools;
  }
  const NamedTool named;
  const int result = call(data);
  if (is_first && !is_configured()) {
    decline("ROCm did not start its SDK; see whether a ROCPROFILER_REGISTER_ variable forbids it");
  }
  return result;
}
