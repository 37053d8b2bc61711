// Numbers HIP's streams as AMD's tools do: 0 is the default one, and the others count up as they
// are made. Any thread may call.
#pragma once

#include <cstdint>

#include "model/ids.h"

namespace waveprof::rocm {

// HIP may give a new stream the address of an old one.
void note_new_stream(const void* stream);
void forget_stream(const void* stream);

uint64_t number_of_stream(const void* stream);
// The default stream of a call that ends in _spt.
uint64_t number_of_thread_stream();

model::StreamId stream_numbered(uint64_t number);

}  // namespace waveprof::rocm
