// The SDK's contexts and buffers, and when each runs.
#pragma once

#include <span>

#include "agent/rocm/tool.h"

namespace waveprof::rocm {

enum class Runs {
  kAlways,           // it follows the program's state, which a later attach needs too
  kWhileRecording,   // its callbacks obey pause and resume by themselves
  kWhileCollecting,  // it stops while paused
  kWhileCollectingOrCapturing,
  // From the start of recording on. Stopping a service that runs kernels one at a time would
  // deadlock a queue if another thread were launching.
  kToTheEnd,
  // As kToTheEnd, once the GPU's runtime has started. Until then a forked child can use the GPU,
  // and it would lack the thread that the SDK starts for counters.
  kWithRuntime,
  // As kWhileCollecting, but not in a forked child: the driver's PC sampling stays the parent's.
  kInFirstProcess,
};
sdk::Handle create_context(Runs runs);

// No operations stands for all.
void trace(sdk::Handle context, sdk::Kind kind, sdk::TracingCallback callback,
           std::span<const int32_t> operations = {}, void* data = nullptr);

// The buffer is flushed on pause and at the end. `deliver` gets one batch at a time, and records
// that the SDK dropped are counted under `loss_name`. With no watermark, each record is a batch.
using Batch = std::span<sdk::RecordHeader* const>;
sdk::Handle create_buffer(sdk::Handle context, size_t bytes, size_t watermark,
                          void (*deliver)(Batch), const char* loss_name);
void flush_buffers();

// From now on the contexts follow the recording.
void run_contexts();
// After a graph's capture has begun or ended.
void update_contexts();
void note_runtime_start();

// The SDK stops every context of a tool before it detaches or finalizes it.
void note_detach();
void note_end_of_sdk();

}  // namespace waveprof::rocm
