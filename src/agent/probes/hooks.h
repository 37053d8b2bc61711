// How a probe sees a function return, and the interface of hooks.S.
//
// The entry hook swaps the return address for that of a return stub. Each call site gets its own
// stub for good, and the stub's slot in `waveprof_return_addresses` says where it returns to. So
// control never depends on a record of open calls: exceptions, longjmp, coroutines, fork and
// detaching need no help, and the stubs' unwind information leads to the real caller.
#pragma once

#define WAVEPROF_STUB_COUNT (1 << 18)
#define WAVEPROF_STUB_BYTES 16
#define WAVEPROF_STUB_PUSHED 10 /* from this offset on, a stub has pushed the return address */

#ifndef __ASSEMBLER__

#include <atomic>
#include <cstdint>

#include "binary/patch/image.h"

#pragma GCC visibility push(hidden)
extern "C" {

// In hooks.S.
extern const char waveprof_return_stubs[];
extern std::atomic<uint64_t> waveprof_return_addresses[];
void waveprof_hook_enter_function();
void waveprof_hook_enter_loop();
void waveprof_hook_leave_loop();
void waveprof_hook_close_abandoned();
// Saves the vector and x87 registers around `work`, in `waveprof_vector_state_bytes` of stack.
void waveprof_call_saving_vectors(void (*work)(const void*), const void* argument);

// In hook_settings.cpp.
extern uint64_t waveprof_vector_state_bytes;  // 0 when the processor has no xsave
extern uint64_t waveprof_stub_frame_bytes;    // as unwinders see it
void waveprof_prepare_hooks();

// What the hooks call, in calls.cpp. The first returns the stub to call through, or null.
const char* waveprof_enter_function(waveprof::binary::patch::Site* site, const uint64_t* slot);
void waveprof_leave_function(uint64_t slot);
void waveprof_enter_loop(waveprof::binary::patch::Site* site, uint64_t sp);
void waveprof_leave_loop(waveprof::binary::patch::Site* site, uint64_t sp);
void waveprof_close_abandoned(waveprof::binary::patch::Site* unused, uint64_t sp);
}
#pragma GCC visibility pop

#endif
