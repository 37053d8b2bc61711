// Notices `import torch`, so that operators are recorded from the first one, also without a GPU.
// PyTorch's Python module calls c10::initLogging() as it starts. The core is preloaded, so its
// definition is the one that gets called.
#include <dlfcn.h>

#include <string_view>

#include "agent/agent.h"
#include "agent/fixed_text.h"
#include "base/variables.h"

namespace {

using namespace waveprof;

// RTLD_NEXT does not reach what came by dlopen. The caller's own libraries have the definition.
void* definition_for(void* caller, const char* name) {
  Dl_info place{};
  void* library =
      dladdr(caller, &place) != 0 ? dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  return dlsym(library != nullptr ? library : RTLD_NEXT, name);
}

void watch_operators() {
  Dl_info core{};
  if (!agent::active() || agent::number_setting(variable::kOperators, 0) == 0) return;
  if (dladdr(reinterpret_cast<const void*>(&agent::active), &core) == 0) return;
  const std::string_view core_path = core.dli_fname;
  agent::FixedText<4096> path;
  path.add(core_path.substr(0, core_path.rfind('/') + 1)).add("libwaveprof-operators.so");
  void* library = dlopen(path.c_str(), RTLD_NOW);
  void* watch = library != nullptr ? dlsym(library, "waveprof_watch_operators") : nullptr;
  if (watch == nullptr) return agent::warn("libwaveprof-operators.so is missing or damaged");
  reinterpret_cast<void (*)()>(watch)();
}

}  // namespace

namespace c10 {

WAVEPROF_EXPORT void initLogging() {  // NOLINT(readability-identifier-naming): PyTorch's name
  void* real = definition_for(__builtin_return_address(0), "_ZN3c1011initLoggingEv");
  if (real != nullptr) reinterpret_cast<void (*)()>(real)();
  watch_operators();
}

}  // namespace c10
