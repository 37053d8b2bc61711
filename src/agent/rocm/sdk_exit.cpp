#include "agent/rocm/sdk_exit.h"

#include <cxxabi.h>

#include <atomic>

#include "agent/gpu/redirection.h"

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

}  // namespace

void guard_exit_of(const void* address) {
  agent::redirect_calls_of(address, {"__cxa_atexit", reinterpret_cast<void*>(abi::__cxa_atexit),
                                     reinterpret_cast<void*>(add_handler)});
}

void skip_exit_of_sdk() {
  skips = true;
}

}  // namespace waveprof::rocm
