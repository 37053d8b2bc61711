// This process's part of the capture: its header and the definitions that records refer to.
// A forked child makes its part only when it first has something to write, so fork followed by
// exec costs nothing.
#pragma once

#include <cstddef>
#include <cstdint>

#include "agent/guards.h"
#include "capture/raw_layout.h"

namespace waveprof::agent::part {

// Reads the settings and makes the files. False if that failed, which has been reported.
bool begin();
void close();
// Around a call to exec, which returns only if it fails.
void mark_exec(bool is_called);
// Nothing is written until the next begin().
void abandon();
void restart_after_fork();
// As abandon(), in a forked child that may make no system call.
void forget();

// Makes the part if need be; null if there is none. Not with mutex() held.
capture::PartHeader* header();
// As header(), but a part that is still to be made stays so.
capture::PartHeader* open_header();
// Changes whenever the part does, so that streams let go of the last one's buffers.
uint32_t generation();
const char* live_path();
const char* log_path();
void count_dropped(uint64_t records);

Mutex& mutex();
// With mutex() held. Returns false, and counts the loss, if there is no room.
bool append_definition(uint32_t type, uint32_t argument, const void* payload, size_t bytes);

}  // namespace waveprof::agent::part
