// SIMULATED HIP and HIPRTC, for the kernels that waveprof itself runs. Nothing is compiled or run:
// every kernel does 8 units of work, or SIMULATED_WORK, for each thread and round, and a round
// takes a microsecond.
#include <cstring>

#include "simulator.h"

namespace {

float last_milliseconds = 0;

}  // namespace

extern "C" {

#define SUCCEEDS(name) \
  int name() {         \
    return 0;          \
  }
SUCCEEDS(hipSetDevice)
SUCCEEDS(hipDrvLaunchKernelEx)
SUCCEEDS(hipEventCreateWithFlags)
SUCCEEDS(hipEventRecord)
SUCCEEDS(hipModuleLoadData)
SUCCEEDS(hipMalloc)
SUCCEEDS(hipMemsetD32)
SUCCEEDS(hipFree)
SUCCEEDS(hiprtcCreateProgram)
SUCCEEDS(hiprtcCompileProgram)
SUCCEEDS(hiprtcGetCodeSize)
SUCCEEDS(hiprtcGetCode)
SUCCEEDS(hiprtcDestroyProgram)

int hipInit(unsigned /*flags*/) {
  simulated::start_gpu();
  return 0;
}

int hipGetDevice(int* index) {
  *index = 0;
  return 0;
}

void simulated_launch() {
  simulated::launch("addition", 256, 0);
}

int hipModuleGetFunction(void** kernel, void* /*module*/, const char* name) {
  constexpr int kNotFound = 500;
  if (std::strstr(name, "F4") != nullptr || std::strstr(name, "F6F") != nullptr) return kNotFound;
  *kernel = strdup(name);
  return 0;
}

int hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int* groups, void*, int, size_t) {
  *groups = 2;
  return 0;
}

int hipModuleLaunchKernel(const char* kernel, unsigned groups, unsigned, unsigned, unsigned threads,
                          unsigned, unsigned, unsigned, void* /*stream*/, void** arguments,
                          void** /*extra*/) {
  if (arguments != nullptr) last_milliseconds = *static_cast<int*>(arguments[2]) / 1000.0F;
  simulated::launch(kernel, groups * threads, 0);
  return 0;
}

int hipEventSynchronize(void* /*event*/) {
  simulated::synchronize();
  return 0;
}

int hipEventElapsedTime(float* milliseconds, void* /*start*/, void* /*stop*/) {
  *milliseconds = last_milliseconds;
  return 0;
}

int hipMemcpyDtoH(double* destination, uint64_t /*source*/, size_t /*bytes*/) {
  *destination = std::strtod(simulated::setting("SIMULATED_WORK", "8"), nullptr);
  return 0;
}
}
