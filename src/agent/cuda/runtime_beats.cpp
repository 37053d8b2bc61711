#include "agent/cuda/runtime_beats.h"

#include <dlfcn.h>

#include "agent/beats.h"
#include "agent/cuda/libraries.h"
#include "agent/gpu/preludes.h"

namespace waveprof::cuda {

void beat_in_runtime_calls() {
  static void* runtime = nullptr;
  if (runtime != nullptr) return;
  runtime = loaded_library_with("cudaDeviceSynchronize");
  if (runtime == nullptr) return;
  const auto call = [](const char* name) {
    return agent::LibraryFunction{name, dlsym(runtime, name)};
  };
  agent::run_before([] { agent::beat(capture::Beat::Kind::kGpuCall); },
                    {call("cudaDeviceSynchronize"), call("cudaStreamSynchronize"),
                     call("cudaEventSynchronize"), call("cudaGraphLaunch"), call("cudaMemcpy")});
}

}  // namespace waveprof::cuda
