// The buffers that streams fill, which are slots of the part's live file, and the log that they
// are emptied into. Safe on any thread and in signal handlers.
#pragma once

#include "capture/raw_layout.h"

namespace waveprof::agent::buffers {

// A zeroed buffer, or null when the disk has no room.
capture::ChunkHeader* acquire();
// Appends the chunk's `words` to the log and zeroes it. What cannot be written is counted.
// The caller has blocked signals.
void empty_into_log(capture::ChunkHeader& chunk, size_t words);
void release(capture::ChunkHeader& chunk);

// Makes every stream take its slow path at its next record, and unmaps the free buffers.
void expire_all();
// Starts over for a new part.
void reset();

}  // namespace waveprof::agent::buffers
