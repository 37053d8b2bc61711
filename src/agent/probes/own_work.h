// How a probe leaves its fast path. All of this is safe with the program's vector registers live.
#pragma once

#include <csignal>
#include <cstdint>

#include "agent/agent.h"
#include "agent/guards.h"
#include "agent/probes/hooks.h"

namespace waveprof::agent::probes {

extern WAVEPROF_THREAD_LOCAL bool in_own_work;

// While one exists, this thread's probes record nothing, since the calls that it makes are ours.
// Signals wait, so that the calls of their handlers are not missed.
class OwnWork {
 public:
  OwnWork();
  ~OwnWork();

 private:
  uint64_t blocked_before_ = 0;
  bool was_inside_;
};

// Runs `work`, which may call the C library and the agent.
template <class Work>
[[gnu::noinline, gnu::cold]] void slowly(Work work) {
  const OwnWork own;
  const auto run = [](const void* argument) {
    const KeptErrno kept;
    (*static_cast<const Work*>(argument))();
  };
  waveprof_call_saving_vectors(run, &work);
}

// Only the agent blocks the signals that glibc keeps for itself. It may hold its lock then, and be
// calling a function of the program that stands in for one of libc's.
bool called_by_agent();

// As the kernel has it; the sampler shows the program another.
stack_t signal_stack();

}  // namespace waveprof::agent::probes
