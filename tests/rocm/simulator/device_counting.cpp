// The device counting service, on a GPU that always works at the same rates. As in the SDK, a
// reading has the totals since its context started. Each adds a byte to the file "readings".
#include <algorithm>
#include <cstdio>

#include "simulator.h"

namespace simulated {
namespace {

constexpr double kCyclesPerNs = 2;
constexpr uint64_t kDies = 8;

struct Service {
  Handle context = 0;
  DeviceCountersCallback on_start = nullptr;
  void* data = nullptr;
  Handle configuration = 0;
  uint64_t started = 0;
} service;

// For the whole GPU, in a cycle.
double rate_of(const std::string& name) {
  const std::map<std::string, double> rates = {{"GRBM_COUNT", kDies},
                                               {"SQ_BUSY_CU_CYCLES", 304 * 0.75},
                                               {"SQ_VALU_MFMA_BUSY_CYCLES", 1216 * 0.625},
                                               {"SQ_ACTIVE_INST_VALU", 304 * 0.25},
                                               {"SQ_WAVE_CYCLES", 304 * 32 * 0.5 / 4},
                                               {"TCC_EA0_RDREQ", 5},
                                               {"TCC_BUBBLE", 3},
                                               {"TCC_EA0_WRREQ", 3},
                                               {"TCC_EA0_WRREQ_64B", 1}};
  return rates.at(name);
}

}  // namespace

Status start_device_counting(Handle context) {
  if (context != service.context) return Status::kSuccess;
  if (gpu_owner == 0) return reject(Status::kError, "counting before the runtime is up");
  const auto set = [](Handle, Handle configuration) {
    service.configuration = configuration;
    return Status::kSuccess;
  };
  service.on_start(context, kGpu, set, service.data);
  service.started = now();
  return Status::kSuccess;
}

}  // namespace simulated

using namespace simulated;

Status rocprofiler_configure_device_counting_service(Handle handle, Handle buffer, Handle agent,
                                                     DeviceCountersCallback on_start, void* data) {
  Status status = Status::kSuccess;
  if (context_to_configure(handle, status) == nullptr) return status;
  if (buffer != 0 || agent != kGpu) return reject(Status::kInvalidArgument, "a device's counting");
  service = {handle, on_start, data};
  return status;
}

Status rocprofiler_sample_device_counting_service(Handle handle, uint64_t user_data, uint32_t flags,
                                                  CounterRecord* records, size_t* count) {
  const auto is_counting = [handle](const Context& each) {
    return each.handle == handle && each.active;
  };
  if (handle != service.context || flags != 0 || std::ranges::none_of(contexts(), is_counting)) {
    return reject(Status::kError, "a reading of a context that does not count");
  }
  const double cycles = kCyclesPerNs * static_cast<double>(now() - service.started);
  const std::map<Handle, std::string> counters = counters_in(service.configuration);
  if (*count < kDies * counters.size()) return reject(Status::kError, "too few records");
  *count = 0;
  for (const auto& [counter, name] : counters) {
    for (uint64_t die = 0; die < kDies; ++die) {
      records[(*count)++] = {counter << 48 | die, cycles * rate_of(name) / kDies, 0, user_data,
                             kGpu};
    }
  }
  std::FILE* log = std::fopen("readings", "a");
  std::fputc('.', log);
  std::fclose(log);
  return Status::kSuccess;
}

extern "C" int hsa_init() {
  start_gpu();
  return 0;
}
