/* A simulated NVML with two GPUs, whose readings are fixed. */
#include <stdint.h>
#include <stdio.h>

int nvmlInit_v2(void) {
  return 0;
}
int nvmlDeviceGetCount_v2(unsigned* count) {
  *count = 2;
  return 0;
}
int nvmlDeviceGetHandleByIndex_v2(unsigned index, uintptr_t* gpu) {
  *gpu = index + 1;
  return 0;
}
int nvmlDeviceGetName(uintptr_t gpu, char* name, unsigned size) {
  snprintf(name, size, "Simulated %u", (unsigned)gpu - 1);
  return 0;
}
int nvmlDeviceGetUtilizationRates(uintptr_t gpu, unsigned* rates) {
  rates[0] = 40 + gpu;
  rates[1] = 20 + gpu;
  return 0;
}
int nvmlDeviceGetPowerUsage(uintptr_t gpu, unsigned* milliwatts) {
  *milliwatts = 100500 * gpu;
  return 0;
}
int nvmlDeviceGetClockInfo(uintptr_t gpu, int clock, unsigned* megahertz) {
  *megahertz = 1000 * clock + gpu;
  return 0;
}
int nvmlDeviceGetMemoryInfo_v2(uintptr_t gpu, uint64_t* memory) {
  if ((uint32_t)memory[0] != 0x02000028) return 25; /* a version mismatch */
  memory[4] = gpu << 33;
  return 0;
}
int nvmlDeviceGetTemperature(void) {
  return 3; /* not supported */
}
