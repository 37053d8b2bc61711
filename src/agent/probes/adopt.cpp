// Part of the core, so that the probes library is only loaded for programs that have probes.
#include <dlfcn.h>

#include <climits>

#include "agent/agent.h"
#include "agent/fixed_text.h"
#include "agent/guards.h"

// Called by a rewritten program or library as it starts.
extern "C" WAVEPROF_EXPORT void waveprof_adopt_image(const void* image) {
  using namespace waveprof::agent;
  const KeptErrno kept;
  Dl_info core{};
  if (!active() || dladdr(reinterpret_cast<const void*>(&active), &core) == 0) return;
  const std::string_view core_path = core.dli_fname;
  FixedText<PATH_MAX> path;
  path.add(core_path.substr(0, core_path.rfind('/') + 1)).add("libwaveprof-probes.so");
  void* library = dlopen(path.c_str(), RTLD_NOW);
  void* adopt = library == nullptr ? nullptr : dlsym(library, "waveprof_probes_adopt");
  if (adopt == nullptr) return warn(path.add(" cannot be loaded; calls are not recorded").view());
  reinterpret_cast<void (*)(const void*)>(adopt)(image);
}
