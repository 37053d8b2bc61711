// Traces kernels, copies and allocations. CUPTI fills buffers on the program's threads, and hands
// them back on its own thread or on the one that flushes, where they become rows.
#pragma once

namespace waveprof::cuda {

void start_activity();
// For a process whose GPUs were set up before that.
void describe_devices();
// CUPTI has been shut down, and tracing with it.
void forget_activity();

// Work is traced if tracing was on at its launch.
void set_tracing(bool on);
// For when tracing cannot be switched off.
void discard_activity(bool discards);
// Tracing adds instructions to kernels, so it stands aside while counters are read. It also looks
// away from the collector's own allocations.
enum class Suspension { kNone, kKernels, kAll };
void suspend_tracing(Suspension suspension);

// Closes the buffers that are being filled, and writes out those whose work has all finished.
void flush_activity();
bool has_unwritten_activity();
// Gives queued work a moment to finish, then writes out everything.
void finish_activity();

// False when another client of CUPTI has registered for the buffers in our place.
bool still_receives_activity();

}  // namespace waveprof::cuda
