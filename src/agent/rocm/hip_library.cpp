#include "agent/rocm/hip_library.h"

#include <dlfcn.h>

#include <atomic>

#include "agent/libraries.h"

namespace waveprof::rocm {
namespace {

// Not WAVEPROF_THREAD_LOCAL: the SDK loads this library late, when the room for that may be gone.
__thread bool is_calling = false;

template <class Result, class... Arguments>
class HipFunction {
 public:
  constexpr HipFunction(const char* name, Result if_absent) : name_(name), if_absent_(if_absent) {}

  Result operator()(Arguments... arguments) {
    if (!was_sought_) {
      address_ = find_hip_function(name_);
      was_sought_ = true;
    }
    if (address_ == nullptr) return if_absent_;
    is_calling = true;
    const Result result = reinterpret_cast<Result (*)(Arguments...)>(address_.load())(arguments...);
    is_calling = false;
    return result;
  }

 private:
  const char* name_;
  Result if_absent_;
  std::atomic<void*> address_ = nullptr;
  std::atomic<bool> was_sought_ = false;
};

constexpr int kInvalidValue = 1;
constexpr int kOutOfMemory = 2;

constinit HipFunction<const char*, const void*, const void*> name_by_pointer(
    "hipKernelNameRefByPtr", nullptr);
constinit HipFunction<const char*, const void*> name_by_handle("hipKernelNameRef", nullptr);
constinit HipFunction<int> peek_at_error("hipPeekAtLastError", kInvalidValue);
constinit HipFunction<int, int*> get_device("hipGetDevice", kInvalidValue);
constinit HipFunction<int, size_t*, size_t*> get_memory("hipMemGetInfo", kInvalidValue);

}  // namespace

void* find_hip_function(const char* name) {
  const char* path = agent::find_loaded_library(kHipLibrary);
  return dlsym(path != nullptr ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : RTLD_DEFAULT, name);
}

// HIP cannot be asked for its version while it starts, and a wheel's file has none in its name.
bool is_hip_before_7() {
  return agent::find_loaded_library(kHipLibrary) != nullptr &&
         find_hip_function("hipDrvLaunchKernelEx") == nullptr;
}

bool is_own_hip_call() {
  return is_calling;
}

const char* name_of_host_function(const void* function, const void* stream) {
  return function != nullptr ? name_by_pointer(function, stream) : nullptr;
}

const char* name_of_module_function(const void* function) {
  return function != nullptr ? name_by_handle(function) : nullptr;
}

bool was_out_of_memory() {
  return peek_at_error() == kOutOfMemory;
}

std::optional<int> current_gpu() {
  int gpu = 0;
  return get_device(&gpu) == 0 ? std::optional(gpu) : std::nullopt;
}

std::optional<uint64_t> free_bytes() {
  size_t free = 0;
  size_t total = 0;
  return get_memory(&free, &total) == 0 ? std::optional<uint64_t>(free) : std::nullopt;
}

}  // namespace waveprof::rocm
