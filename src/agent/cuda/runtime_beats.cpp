#include "agent/cuda/runtime_beats.h"

#include <dlfcn.h>

#include <utility>

#include "agent/beats.h"
#include "agent/cuda/libraries.h"
#include "agent/gpu/redirection.h"

namespace waveprof::cuda {
namespace {

constexpr const char* kCalls[] = {"cudaDeviceSynchronize", "cudaStreamSynchronize",
                                  "cudaEventSynchronize", "cudaGraphLaunch", "cudaMemcpy"};

using Word = uintptr_t;
using Call = int(Word, Word, Word, Word);
void* real_calls[std::size(kCalls)];

// A function that takes fewer arguments ignores the rest.
template <size_t kPlace>
int stand_in(Word a, Word b, Word c, Word d) {
  agent::beat(capture::Beat::Kind::kGpuCall);
  return reinterpret_cast<Call*>(real_calls[kPlace])(a, b, c, d);
}

template <size_t... kPlaces>
void redirect_calls(void* library, std::index_sequence<kPlaces...>) {
  const agent::Redirection calls[] = {{kCalls[kPlaces],
                                       real_calls[kPlaces] = dlsym(library, kCalls[kPlaces]),
                                       reinterpret_cast<void*>(stand_in<kPlaces>)}...};
  agent::redirect(calls, agent::InnerCalls::kKept);
}

}  // namespace

void beat_in_runtime_calls() {
  if (real_calls[0] != nullptr) return;
  if (void* runtime = loaded_library_with(kCalls[0])) {
    redirect_calls(runtime, std::make_index_sequence<std::size(kCalls)>());
  }
}

}  // namespace waveprof::cuda
