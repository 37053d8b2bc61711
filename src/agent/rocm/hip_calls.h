// The HIP calls that we understand, and where their arguments are. A function's parameters never
// change, so neither do these places. tests/rocm/sdk_abi_check.cpp compares them with the SDK's.
//
// The SDK has a service that reports streams, but in 1.0 it throws into the program for
// hipStreamPerThread, and for a stream that was made during a pause.
#pragma once

#include <cstdint>
#include <cstring>

#include "agent/rocm/sdk_types.h"

namespace waveprof::rocm {

enum class Role : uint8_t {
  kOther,
  kOnStream,
  // What a graph's capture turns into nodes.
  kLaunch,                   // of a function of the host, which is the first argument
  kLaunchModule,             // of a module's function, likewise
  kLaunchTuned,              // the same from AMD's libraries, which is never an operator by itself
  kLaunchWithConfiguration,  // these two have a configuration first, and the function second
  kLaunchModuleWithConfiguration,
  kCopy,
  kFill,
  // The rest that goes to a stream, or waits.
  kLaunchGraph,
  kRecordEvent,
  kDestroyEvent,
  kStreamForEvent,
  kHostForEvent,
  kHostForStream,
  // What changes the program's state, and so is followed during a pause too.
  kCreateStream,
  kDestroyStream,
  kBeginCapture,
  kEndCapture,
  kInstantiateGraph,
  kUpdateGraph,
  kCloneGraph,
  kDestroyGraph,
  kAllocate,
  kAllocateManaged,
};

// Both kinds of launch configuration have the stream here.
inline constexpr int kStreamInConfiguration = 32;

// A function, its role, and the offset of its stream among its arguments. The function that ends in
// _spt has the same arguments.
#define WAVEPROF_HIP_STREAM_CALLS(X)                     \
  X(hipLaunchKernel, kLaunch, 48)                        \
  X(hipExtLaunchKernel, kLaunch, 48)                     \
  X(hipLaunchCooperativeKernel, kLaunch, 48)             \
  X(hipModuleLaunchKernel, kLaunchModule, 40)            \
  X(hipModuleLaunchCooperativeKernel, kLaunchModule, 40) \
  X(hipExtModuleLaunchKernel, kLaunchTuned, 40)          \
  X(hipHccModuleLaunchKernel, kLaunchTuned, 40)          \
  X(hipMemcpyAsync, kCopy, 32)                           \
  X(hipMemcpyWithStream, kCopy, 32)                      \
  X(hipMemcpyDtoDAsync, kCopy, 24)                       \
  X(hipMemcpyDtoHAsync, kCopy, 24)                       \
  X(hipMemcpyHtoDAsync, kCopy, 24)                       \
  X(hipMemcpyAtoHAsync, kCopy, 32)                       \
  X(hipMemcpyHtoAAsync, kCopy, 32)                       \
  X(hipMemcpy2DAsync, kCopy, 56)                         \
  X(hipMemcpy2DFromArrayAsync, kCopy, 64)                \
  X(hipMemcpy2DToArrayAsync, kCopy, 64)                  \
  X(hipMemcpyParam2DAsync, kCopy, 8)                     \
  X(hipMemcpy3DAsync, kCopy, 8)                          \
  X(hipDrvMemcpy3DAsync, kCopy, 8)                       \
  X(hipMemcpyPeerAsync, kCopy, 40)                       \
  X(hipMemcpyFromSymbolAsync, kCopy, 40)                 \
  X(hipMemcpyToSymbolAsync, kCopy, 40)                   \
  X(hipMemsetAsync, kFill, 24)                           \
  X(hipMemsetD8Async, kFill, 24)                         \
  X(hipMemsetD16Async, kFill, 24)                        \
  X(hipMemsetD32Async, kFill, 24)                        \
  X(hipMemset2DAsync, kFill, 40)                         \
  X(hipMemset3DAsync, kFill, 64)                         \
  X(hipMemPrefetchAsync, kOnStream, 24)                  \
  X(hipMallocAsync, kOnStream, 16)                       \
  X(hipMallocFromPoolAsync, kOnStream, 24)               \
  X(hipFreeAsync, kOnStream, 8)                          \
  X(hipStreamWaitValue32, kOnStream, 0)                  \
  X(hipStreamWaitValue64, kOnStream, 0)                  \
  X(hipStreamWriteValue32, kOnStream, 0)                 \
  X(hipStreamWriteValue64, kOnStream, 0)                 \
  X(hipGraphLaunch, kLaunchGraph, 8)                     \
  X(hipEventRecord, kRecordEvent, 8)                     \
  X(hipEventRecordWithFlags, kRecordEvent, 8)            \
  X(hipStreamWaitEvent, kStreamForEvent, 0)              \
  X(hipStreamSynchronize, kHostForStream, 0)             \
  X(hipStreamCreate, kCreateStream, 0)                   \
  X(hipStreamCreateWithFlags, kCreateStream, 0)          \
  X(hipStreamCreateWithPriority, kCreateStream, 0)       \
  X(hipExtStreamCreateWithCUMask, kCreateStream, 0)      \
  X(hipStreamDestroy, kDestroyStream, 0)                 \
  X(hipStreamBeginCapture, kBeginCapture, 0)             \
  X(hipStreamBeginCaptureToGraph, kBeginCapture, 0)      \
  X(hipStreamEndCapture, kEndCapture, 0)

// A function without such an argument, and its role.
#define WAVEPROF_HIP_OTHER_CALLS(X)                       \
  X(hipLaunchKernelExC, kLaunchWithConfiguration)         \
  X(hipDrvLaunchKernelEx, kLaunchModuleWithConfiguration) \
  X(hipEventDestroy, kDestroyEvent)                       \
  X(hipEventSynchronize, kHostForEvent)                   \
  X(hipGraphInstantiate, kInstantiateGraph)               \
  X(hipGraphInstantiateWithFlags, kInstantiateGraph)      \
  X(hipGraphInstantiateWithParams, kInstantiateGraph)     \
  X(hipGraphExecUpdate, kUpdateGraph)                     \
  X(hipGraphClone, kCloneGraph)                           \
  X(hipGraphDestroy, kDestroyGraph)                       \
  X(hipGraphExecDestroy, kDestroyGraph)                   \
  X(hipMalloc, kAllocate)                                 \
  X(hipExtMallocWithFlags, kAllocate)                     \
  X(hipMallocManaged, kAllocateManaged)

// The word at this offset.
inline const void* word_at(const void* start, int offset) {
  const void* word = nullptr;
  std::memcpy(static_cast<void*>(&word), static_cast<const char*>(start) + offset, sizeof word);
  return word;
}

// The arguments of one call. Those that we read first or second are all of 8 bytes.
class HipArguments {
 public:
  explicit HipArguments(const sdk::CallbackRecord& record)
      : start_(static_cast<const sdk::HipCallData*>(record.payload) + 1) {}

  const void* at(int offset) const { return word_at(start_, offset); }
  const void* first() const { return at(0); }
  const void* second() const { return at(8); }

 private:
  const void* start_;
};

// What a call has written to `place`, which a program may leave null.
inline const void* result_at(const void* place) {
  return place != nullptr ? word_at(place, 0) : nullptr;
}

}  // namespace waveprof::rocm
