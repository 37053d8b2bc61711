// The catalog ids of CUDA's things, each defined on first use. Any thread may ask.
#pragma once

#include <cstdint>
#include <string_view>

#include "model/ids.h"

namespace waveprof::cuda {

model::DeviceId device_id(uint32_t ordinal);
model::StreamId stream_id(uint32_t number);

// Kernels of one name differ in their resources when a compiler such as Triton tunes them.
model::SymbolId symbol_id(std::string_view mangled_name, uint32_t registers,
                          uint32_t static_shared_bytes);
size_t symbol_count();

// A kernel's stack and spills for each thread, which its trace records leave out.
void set_local_bytes(model::SymbolId symbol, uint32_t bytes);
uint32_t local_bytes_of(model::SymbolId symbol);

// Dispatches are numbered from 1. One that is measured gets its number at the launch, and its
// trace record finds that number again by the correlation id.
uint64_t next_dispatch();
uint64_t reserve_dispatch(uint32_t correlation);
uint64_t claim_dispatch(uint32_t correlation);

}  // namespace waveprof::cuda
