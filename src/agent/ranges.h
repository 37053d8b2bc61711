// Ranges that the program names. ROCTx, NVTX and the user API all end here, and share one stack on
// each thread. They obey pause and resume, and are off when the setting WAVEPROF_RANGES is 0.
#pragma once

#include <cstdint>

#include "agent/agent.h"

namespace waveprof::agent {

// The ROCm collector sets this, so that a stream's name reaches the work on it.
WAVEPROF_EXPORT extern std::atomic<uint64_t (*)(const void* stream)> hip_stream_numbering;

}  // namespace waveprof::agent

extern "C" {
// Both return the range's level, from 0; popping nothing gives -1.
WAVEPROF_EXPORT int waveprof_range_push(const char* name);
WAVEPROF_EXPORT int waveprof_range_pop();
// Ends the range at `level`. Those above it go on, each one level lower.
WAVEPROF_EXPORT void waveprof_range_remove(int level);

// These need not nest, and any thread may stop one. The id is never 0.
WAVEPROF_EXPORT uint64_t waveprof_range_start(const char* name);
WAVEPROF_EXPORT void waveprof_range_stop(uint64_t id);

WAVEPROF_EXPORT void waveprof_mark(const char* name);
WAVEPROF_EXPORT void waveprof_name_thread(uint32_t tid, const char* name);
WAVEPROF_EXPORT void waveprof_name_device(uint32_t index, const char* name);
WAVEPROF_EXPORT void waveprof_name_stream(uint64_t number, const char* name);
WAVEPROF_EXPORT void waveprof_name_hip_stream(const void* stream, const char* name);
WAVEPROF_EXPORT void waveprof_name_hsa_agent(uint64_t handle, const char* name);
WAVEPROF_EXPORT void waveprof_set_collecting(bool resume);
}
