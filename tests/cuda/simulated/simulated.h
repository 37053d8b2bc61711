// SIMULATED: what the test program does in place of calling CUDA. The stand-ins follow
// NVIDIA's headers, and what its real libraries were seen to do on an H200.
#pragma once

#include <cstdint>

namespace simulated {

// Makes the API callbacks of one call. A runtime call has a driver call inside it.
void call(const char* runtime_name, const char* driver_name);
// A call that also launches a kernel of 1,000 ns; an unfinished one never gets its times.
void launch(const char* runtime_name, const char* kernel, bool finishes = true);
// The same for a kernel that ran at these times.
void launch_at(const char* kernel, uint64_t start, uint64_t end);
bool is_tracing();
void slow_launches_down(uint32_t microseconds);
// While stalled, no buffer comes back.
void stall_flushes(bool stalled);
void wait_for_flush();

// It fails if the address is 0.
void allocate(uint64_t address, uint64_t bytes);
void free(uint64_t address);
void instantiate_graph(uint64_t flags);
void copy_batch(uint64_t copies, uint64_t bytes);
void migrate(uint64_t bytes);
void skip_calls(uint32_t count);
void fail_fatally();

}  // namespace simulated
