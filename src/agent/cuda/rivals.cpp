#include "agent/cuda/rivals.h"

#include <atomic>
#include <utility>

#include "agent/agent.h"
#include "agent/cuda/libraries.h"
#include "agent/gpu/preludes.h"
#include "agent/gpu/redirection.h"
#include "agent/sampled_gpus.h"

namespace waveprof::cuda {
namespace {

constexpr const char* kGuarded[] = {"cuptiSubscribe",
                                    "cuptiActivityRegisterCallbacks",
                                    "cuptiActivityRegisterTimestampCallback",
                                    "cuptiActivityEnable",
                                    "cuptiActivityDisable",
                                    "cuptiFinalize"};

using Word = uintptr_t;
using Function = CUptiResult(Word, Word, Word);
void* real_functions[std::size(kGuarded)];
std::atomic<bool> is_guarded = false;
std::atomic<bool> has_warned = false;

// A function that takes fewer arguments ignores the rest.
template <size_t kPlace>
CUptiResult stand_in(Word a, Word b, Word c) {
  if (!is_guarded) return reinterpret_cast<Function*>(real_functions[kPlace])(a, b, c);
  if (!has_warned.exchange(true)) {
    agent::warn(
        "another profiler in this process (torch.profiler, for example) asked for CUPTI, which "
        "serves one tool at a time. It gets no GPU events; run it without waveprof");
  }
  // Only cuptiSubscribe fails in CUPTI itself, so a program need not expect that of the others.
  return kPlace == 0 ? CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED : CUPTI_SUCCESS;
}

template <size_t... kPlaces>
void redirect_guarded(std::index_sequence<kPlaces...>) {
  const agent::Redirection functions[] = {
      {kGuarded[kPlaces], real_functions[kPlaces] = keep_cupti_function(kGuarded[kPlaces]),
       reinterpret_cast<void*>(stand_in<kPlaces>)}...};
  agent::redirect(functions, agent::InnerCalls::kKept);
}

}  // namespace

// If this fails, a rival can take the records, which is found out and said at the exit.
void keep_rivals_from_cupti() {
  is_guarded = true;
  if (real_functions[0] == nullptr) {
    redirect_guarded(std::make_index_sequence<std::size(kGuarded)>());
  }
}

void let_rivals_have_cupti() {
  is_guarded = false;
}

void let_rivals_have_counters() {
  static bool is_done = false;
  if (!agent::launcher_samples_gpus() || std::exchange(is_done, true)) return;
  const auto taker = [](const char* name) {
    return agent::LibraryFunction{name, keep_cupti_function(name)};
  };
  agent::run_before(agent::make_way_for_profiler,
                    {taker("cuptiProfilerInitialize"), taker("cuptiPCSamplingEnable")});
}

}  // namespace waveprof::cuda
