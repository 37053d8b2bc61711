#include "agent/rocm/sdk_exit.h"

#include <cxxabi.h>

#include <atomic>

#include "agent/gpu/redirection.h"
#include "agent/rocm/hip_library.h"

namespace waveprof::rocm {
namespace {

struct Handler {
  void (*function)(void*);
  void* argument;
};

constinit std::atomic<bool> skips = false;

void run_unless_skipped(void* data) {
  const Handler handler = *static_cast<Handler*>(data);
  delete static_cast<Handler*>(data);
  if (!skips) handler.function(handler.argument);
}

int add_handler(void (*function)(void*), void* argument, void* library) {
  return abi::__cxa_atexit(run_unless_skipped, new Handler{function, argument}, library);
}

void (*unregister_code)(void*) = nullptr;

void unregister_unless_skipped(void* code) {
  if (!skips) unregister_code(code);
}

}  // namespace

void guard_unloading_of_code() {
  constexpr char kName[] = "__hipUnregisterFatBinary";
  void* real = find_hip_function(kName);
  unregister_code = reinterpret_cast<void (*)(void*)>(real);
  const agent::Redirection function{kName, real,
                                    reinterpret_cast<void*>(unregister_unless_skipped)};
  agent::redirect({&function, 1}, agent::InnerCalls::kKept);
}

void guard_exit_of(const void* address) {
  agent::redirect_calls_of(address, {"__cxa_atexit", reinterpret_cast<void*>(abi::__cxa_atexit),
                                     reinterpret_cast<void*>(add_handler)});
}

void skip_exit_of_sdk() {
  skips = true;
}

}  // namespace waveprof::rocm
