// The signal that asks a thread for a sample, and the illusion that the target still has it.
//
// It is SIGURG: few programs use it, it does not queue up, and by default it is ignored, so one
// that outlives its handler (across exec, or when a daemon resets all signals) does no harm.
// libc's calls for actions, masks and alternate stacks are replaced, so that the target reads back
// what it set and gets its own SIGURG, while the real signal stays ours and unblocked.
#pragma once

#include <ucontext.h>

#include <csignal>
#include <cstddef>

namespace waveprof::agent::causal {

inline constexpr int kSampleSignal = SIGURG;

// Runs with all signals blocked, perhaps on a small stack. Returns false if the signal is not ours.
using SampleHandler = bool (*)(const siginfo_t& info, const ucontext_t& context);

// Stops or restarts the calling thread's samples. It too runs with all signals blocked.
using SampleSwitch = void (*)(bool on);

void take_sample_signal(SampleHandler handler, SampleSwitch sample_switch);
void keep_sample_signal_after_fork();

// Unblocks the signal on the calling thread, and has it delivered on `stack` unless the target
// sets an alternate stack of its own. A thread's own stack may have no room for a signal frame.
void prepare_thread_for_signal(void* stack, size_t bytes);
void withdraw_signal_stack();

}  // namespace waveprof::agent::causal
