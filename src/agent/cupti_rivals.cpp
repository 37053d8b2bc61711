// CUPTI serves one tool at a time, and does not tell that tool when it turns another away. The
// core is preloaded, so it can see the other's call and say why that tool gets no GPU events.
#include <dlfcn.h>

#include <initializer_list>

#include "agent/agent.h"

namespace {

constexpr int kNotInitialized = 15;
constexpr int kMultipleSubscribersNotSupported = 39;

// RTLD_NEXT does not reach a library that came by dlopen, as PyTorch's does.
void* real_function(const char* name) {
  for (const char* file : {"libcupti.so.13", "libcupti.so.12", "libcupti.so"}) {
    if (void* library = dlopen(file, RTLD_LAZY | RTLD_NOLOAD)) return dlsym(library, name);
  }
  return dlsym(RTLD_NEXT, name);
}

}  // namespace

extern "C" WAVEPROF_EXPORT int cuptiSubscribe(void* subscriber, void* callback, void* data) {
  const auto real = reinterpret_cast<decltype(&cuptiSubscribe)>(real_function("cuptiSubscribe"));
  const int result = real != nullptr ? real(subscriber, callback, data) : kNotInitialized;
  if (result == kMultipleSubscribersNotSupported) {
    waveprof::agent::warn(
        "another profiler in this process (torch.profiler, for example) asked for CUPTI, which "
        "serves one tool at a time. It gets no GPU events; run it without waveprof");
  }
  return result;
}
