// The time for which the collector has CUPTI. A recording from start to end is one session. A
// process that is attached to, or monitored, has one for each stretch that is traced.
#pragma once

namespace waveprof::cuda {

// Subscribes, and prepares the buffers. Nothing is traced until set_tracing(). Throws a Failure.
void begin_session();
// These two are the work of every tenth of a second. The first takes the loader's lock, which a
// thread that exits from a library's constructor holds, so exit must not wait for it unboundedly.
void watch_libraries();
void keep_session();
// False before the first, after the last, and once CUPTI has shut itself down.
bool has_session();

// Takes CUPTI out of the process, which only that makes as fast as before. Returns false, and
// changes nothing, if the program's GPU work does not come to rest in time.
bool try_to_end_session();

}  // namespace waveprof::cuda
