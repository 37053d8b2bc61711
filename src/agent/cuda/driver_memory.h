// Records the GPU memory that the process asks of the driver, and who asks. CUPTI's own records of
// it come late, so a crash loses them, and they lack the requests that fail.
#pragma once

#include <cupti_callbacks.h>

#include <cstdint>
#include <string_view>

namespace waveprof::cuda {

enum class MemoryCall : uint8_t {
  kNone,
  kAllocate,
  kAllocatePitched,
  kAllocateOnStream,
  kFree,
  kCreate,
  kRelease,
  kMap,
  kUnmap,
};

// Of a function of the driver, through which the runtime gets all its memory.
MemoryCall memory_call_of(std::string_view name);

// For both the entry and the exit of a call.
void follow_memory(MemoryCall kind, const CUpti_CallbackData& call);

}  // namespace waveprof::cuda
