// The tool library that rocprofiler-sdk loads, as its services see each other.
//
// The SDK takes configuration only while the tool initializes, so every set_up function runs then,
// on one thread. Callbacks come from the program's threads and from the SDK's, even during exit;
// what they use is therefore never destroyed.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "agent/agent.h"
#include "agent/rocm/sdk_functions.h"

namespace waveprof::rocm {

using sdk::or_empty;

extern sdk::Functions api;

// Warns that it "cannot <action>", with the SDK's reason, unless `status` is success.
bool check(sdk::Status status, std::string_view action);

// When a context runs.
enum class Runs {
  kAlways,           // it follows the program's state, which a later attach needs too
  kWhileRecording,   // its callbacks obey pause and resume by themselves
  kWhileCollecting,  // it stops while paused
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

// Makes a file beside the process's part, and gives its name there; "" after a failure.
std::string save_file(const std::string& suffix, std::string_view bytes, bool append = false);

// The SDK takes one set of further definitions, and only until any tool first asks for a counter.
// So this alone runs earlier, while the tools are configured.
void define_counters();

void set_up_markers();
void set_up_tracing(bool needs_kernels);
// These return whether they were asked for.
bool set_up_counters();
bool set_up_pc_sampling();
bool set_up_thread_trace();

// The GPU's counter with this name, or 0.
sdk::Handle find_counter(sdk::Handle agent, std::string_view name);

}  // namespace waveprof::rocm
