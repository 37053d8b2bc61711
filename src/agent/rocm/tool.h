// The tool library that rocprofiler-sdk loads, as its services see each other.
//
// The SDK takes configuration only while the tool initializes, so every set_up function runs then,
// on one thread. Callbacks come from the program's threads and from the SDK's, even during exit;
// what they use is therefore never destroyed.
#pragma once

#include <string>
#include <string_view>

#include "agent/agent.h"
#include "agent/rocm/sdk_functions.h"

namespace waveprof::rocm {

using sdk::or_empty;

extern sdk::Functions api;

// Warns that it "cannot <action>", with the SDK's reason, unless `status` is success.
bool check(sdk::Status status, std::string_view action);

// Whether the launcher turned `setting` on, or else `default_setting`.
bool is_on(const char* setting, const char* default_setting = nullptr);

// What the SDK calls first, and whether it has.
sdk::ToolFunctions* configure_tool(uint32_t version, const char* description, uint32_t priority,
                                   sdk::ClientId* client);
bool is_configured();
inline constexpr char kNeeds[] =
    "waveprof's collector needs version 1 of rocprofiler-sdk (ROCm 7 or later). "
    "`waveprof profile --no-native-tool` works with ROCm 6 too";

// Emits a row without its last columns, which are zero. Writing the bytes to the file is half of a
// record's cost.
template <class Row>
void emit_start(const Row& row, size_t bytes, agent::Clock clock = agent::Clock::kNanoseconds) {
  agent::emit_row(Row::kTable, &row, bytes, clock);
}

// Makes a file beside the process's part, and gives its name there; "" after a failure.
std::string save_file(const std::string& suffix, std::string_view bytes, bool append = false);

void set_up_markers();
// These return whether they were asked for.
bool set_up_work(bool needs_kernels);
bool set_up_counters();
bool set_up_pc_sampling();
bool set_up_thread_trace();
// Whether SDK 1.0 would end the program if the GPU's runtime were to report to it now.
bool would_thread_trace_crash();

// The GPU's counter with this name, or 0.
sdk::Handle find_counter(sdk::Handle agent, std::string_view name);

}  // namespace waveprof::rocm
