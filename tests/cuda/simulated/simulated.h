// SIMULATED: what the test program does in place of calling CUDA and PyTorch. The stand-ins follow
// the vendors' headers, and what their real libraries were seen to do on an H200.
#pragma once

#include <functional>

namespace simulated {

// Makes the API callbacks of one call. A runtime call has a driver call inside it.
void call(const char* runtime_name, const char* driver_name);
// A call that also launches a kernel of 1,000 ns; an unfinished one never gets its times.
void launch(const char* runtime_name, const char* kernel, bool finishes = true);
// While stalled, no buffer comes back.
void stall_flushes(bool stalled);
void wait_for_flush();

void run_operator(const char* name, const std::function<void()>& body);

}  // namespace simulated
