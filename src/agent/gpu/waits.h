// Ties a wait for an event to the call that recorded the event.
#pragma once

#include "model/events.h"

namespace waveprof::agent {

// What a function of a runtime has to do with waiting.
enum class WaitCall : uint8_t {
  kUnknown,  // it has not been looked at
  kNone,
  kRecordEvent,
  kDestroyEvent,
  kStreamForEvent,
  kHostForEvent,
  kHostForStream,
  kHostForDevice,
};

// An event is the runtime's handle of it.
void note_event(const void* event, uint64_t correlation, model::StreamId stream);
void forget_event(const void* event);

// Gives it the present time, and what is known of the event. A wait whose stream or event is not
// known is left out, and is then inferred from times.
void emit_wait(model::Wait wait, const void* event = nullptr);

}  // namespace waveprof::agent
