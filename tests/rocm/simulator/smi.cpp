// A SIMULATED AMD SMI with one GPU, an MI200 under an older release: it has an average power and
// no current one.
#include <cstdint>
#include <cstdio>
#include <cstring>

namespace {

constexpr int kNotSupported = 2;
int gpu = 0;

int list_one(uint32_t* count, void** handles) {
  *count = 1;
  if (handles != nullptr) handles[0] = &gpu;
  return 0;
}

}  // namespace

extern "C" {

int amdsmi_init(uint64_t flags) {
  return flags == 2 ? 0 : kNotSupported;
}

int amdsmi_get_socket_handles(uint32_t* count, void** handles) {
  return list_one(count, handles);
}

int amdsmi_get_processor_handles(void* /*socket*/, uint32_t* count, void** handles) {
  return list_one(count, handles);
}

int amdsmi_get_gpu_asic_info(void* /*gpu*/, char* info) {
  std::strncpy(info, "simulated MI210", 256);
  return 0;
}

int amdsmi_get_gpu_activity(void* /*gpu*/, uint32_t* usage) {
  usage[0] = 75;
  usage[1] = 0xffff;
  return 0;
}

int amdsmi_get_power_info(void* /*gpu*/, uint32_t* power) {
  power[0] = 0xffff;
  power[1] = 210;
  return 0;
}

int amdsmi_get_temp_metric(void* /*gpu*/, int sensor, int /*metric*/, int64_t* degrees) {
  *degrees = 61;
  return sensor == 0 ? 0 : kNotSupported;
}

int amdsmi_get_clock_info(void* /*gpu*/, int type, uint32_t* clock) {
  clock[0] = type == 0 ? 1700 : 1600;
  return type == 0 || type == 4 ? 0 : kNotSupported;
}

int amdsmi_get_gpu_memory_usage(void* /*gpu*/, int /*type*/, uint64_t* bytes) {
  *bytes = uint64_t{5} << 30;
  static int readings = 0;
  if (++readings == 2) std::fclose(std::fopen("smi-was-read", "w"));  // for a program to wait on
  return 0;
}
}
