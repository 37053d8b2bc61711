// Part of the core, so that the probes library is only loaded for programs that have probes.
#include "agent/agent.h"
#include "agent/guards.h"
#include "agent/libraries.h"

// Called by a rewritten program or library as it starts.
extern "C" WAVEPROF_EXPORT void waveprof_adopt_image(const void* image) {
  using namespace waveprof::agent;
  const KeptErrno kept;
  if (!active()) return;
  void* adopt = entry_of_collector("libwaveprof-probes.so", "waveprof_probes_adopt");
  if (adopt != nullptr) reinterpret_cast<void (*)(const void*)>(adopt)(image);
}
