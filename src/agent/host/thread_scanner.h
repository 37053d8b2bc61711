#pragma once

#include "agent/host/sampling_settings.h"

namespace waveprof::agent::host {

// For a process that was attached to, where pthread_create is not ours: a background thread finds
// the threads in /proc and has them sampled.
void start_thread_scanner(const SamplingSettings& settings);
void stop_thread_scanner();
void forget_thread_scanner_after_fork();

}  // namespace waveprof::agent::host
