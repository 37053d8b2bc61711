// Notices `import torch`, so that operators are recorded from the first one, also without a GPU.
// PyTorch's Python module calls c10::initLogging() as it starts. The core is preloaded, so its
// definition is the one that gets called.
#include "agent/agent.h"
#include "agent/libraries.h"
#include "agent/next_function.h"
#include "base/variables.h"

namespace {

using namespace waveprof;

void watch_operators() {
  if (!agent::active() || agent::number_setting(variable::kOperators, 0) == 0) return;
  void* watch = agent::entry_of_collector("libwaveprof-operators.so", "waveprof_watch_operators");
  if (watch != nullptr) reinterpret_cast<void (*)()>(watch)();
}

}  // namespace

namespace c10 {

WAVEPROF_EXPORT void initLogging() {  // NOLINT(readability-identifier-naming): PyTorch's name
  void* real = agent::replaced_definition(
      "_ZN3c1011initLoggingEv", reinterpret_cast<void*>(initLogging), __builtin_return_address(0));
  if (real != nullptr) reinterpret_cast<void (*)()>(real)();
  watch_operators();
}

}  // namespace c10
