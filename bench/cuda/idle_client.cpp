// The floor for GPU tracing: asks CUPTI for the records that waveprof keeps, and discards them.
// Load it with CUDA_INJECTION64_PATH.
#include <cupti.h>

#include <cstdlib>

#include "agent/cuda/libraries.h"

namespace {

constexpr size_t kBufferBytes = 1 << 20;

void lend(uint8_t** buffer, size_t* bytes, size_t* max_records) {
  *buffer = static_cast<uint8_t*>(std::malloc(kBufferBytes));
  *bytes = kBufferBytes;
  *max_records = 0;
}

void discard(CUcontext, uint32_t, uint8_t* buffer, size_t, size_t) {
  std::free(buffer);
}

}  // namespace

extern "C" int InitializeInjection() {
  CUPTI_CALL(cuptiActivityRegisterCallbacks, lend, discard);
  for (const CUpti_ActivityKind kind :
       {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
        CUPTI_ACTIVITY_KIND_MEMSET, CUPTI_ACTIVITY_KIND_MEMORY2}) {
    CUPTI_CALL(cuptiActivityEnable, kind);
  }
  // Of the calls that waveprof records, the benchmarks make only launches in numbers.
  CUPTI_CALL(cuptiActivityEnableRuntimeApi, CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000, 1);
  CUPTI_CALL(cuptiActivityEnableDriverApi, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, 1);
  return 1;
}
