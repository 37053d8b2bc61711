#include "launch/amd/smi_sensors.h"

#include <array>

#include "base/error.h"
#include "launch/amd/installation.h"
#include "launch/amd/smi_constants.h"
#include "launch/gpu/vendor_library.h"

namespace waveprof::launch {
namespace {

// AMD SMI's structs change size from release to release, but begin alike: with 32-bit readings,
// which are all ones in 16 or 32 bits where the GPU has none.
struct alignas(8) Readings : std::array<uint32_t, smi::kLargestStruct / sizeof(uint32_t)> {
  bool has(size_t index) const { return at(index) != 0xffff && at(index) != 0xffffffff; }
};

class AmdSmiSensors final : public GpuSensors {
 public:
  explicit AmdSmiSensors(VendorLibrary library) : library_(std::move(library)) {}

  std::vector<Gpu> open() override {
    if (!succeeds("amdsmi_init", smi::kInitializeGpus)) return {};
    std::vector<Gpu> gpus;
    for (void* socket : handles("amdsmi_get_socket_handles")) {
      for (void* processor : handles("amdsmi_get_processor_handles", socket)) {
        processors_.push_back(processor);
        gpus.push_back(describe(processor));
      }
    }
    return gpus;
  }

  void read(size_t gpu, std::string_view metric, const Put& put) override {
    void* processor = processors_[gpu];
    if (metric == "busy") read_load(processor, put);
    if (metric == "power") read_power(processor, put);
    if (metric == "temp") read_temperature(processor, put);
    if (metric == "clock") read_clocks(processor, put);
    uint64_t bytes = 0;
    if (metric == "mem_usage" &&
        succeeds("amdsmi_get_gpu_memory_usage", processor, smi::kVideoMemory, &bytes)) {
      put("gpu_memory_used", "bytes", bytes);
    }
  }

 private:
  template <class... Arguments>
  bool succeeds(const char* function, Arguments... arguments) const {
    return library_.has(function) && library_.call(function, arguments...) == 0;
  }

  // The first call gives the count.
  template <class... Parent>
  std::vector<void*> handles(const char* function, Parent... parent) const {
    uint32_t count = 0;
    if (!succeeds(function, parent..., &count, static_cast<void**>(nullptr))) return {};
    std::vector<void*> all(count);
    if (!succeeds(function, parent..., &count, all.data())) return {};
    return all;
  }

  Gpu describe(void* processor) const {
    Readings chip{};  // starts with the market name
    succeeds("amdsmi_get_gpu_asic_info", processor, &chip);
    char uuid[256] = {};
    unsigned length = sizeof uuid - 1;
    succeeds("amdsmi_get_gpu_device_uuid", processor, &length, +uuid);
    return {model::Vendor::kAmd, reinterpret_cast<const char*>(chip.data()), uuid};
  }

  void read_load(void* processor, const Put& put) const {
    Readings load{};
    if (!succeeds("amdsmi_get_gpu_activity", processor, &load)) return;
    if (load.has(0)) put("gpu_busy", "%", load[0]);
    if (load.has(1)) put("gpu_memory_busy", "%", load[1]);
  }

  // Newer releases put whichever reading the GPU has first; older ones the current power, which
  // chips before MI300 lack, and then the average.
  void read_power(void* processor, const Put& put) const {
    Readings power{};
    if (!succeeds("amdsmi_get_power_info", processor, &power)) return;
    for (const size_t index : {0, 1}) {
      if (power.has(index) && power[index] > 0) return put("gpu_power", "W", power[index]);
    }
  }

  // MI300 has no edge sensor.
  void read_temperature(void* processor, const Put& put) const {
    for (const int sensor : {smi::kHotspotSensor, smi::kEdgeSensor}) {
      int64_t degrees = 0;
      if (succeeds("amdsmi_get_temp_metric", processor, sensor, smi::kCurrentTemperature,
                   &degrees)) {
        return put("gpu_temperature", "C", degrees);
      }
    }
  }

  void read_clocks(void* processor, const Put& put) const {
    for (const int type : {smi::kShaderClock, smi::kMemoryClock}) {
      Readings clock{};
      if (!succeeds("amdsmi_get_clock_info", processor, type, &clock) || !clock.has(0)) continue;
      put(type == smi::kShaderClock ? "gpu_clock" : "gpu_memory_clock", "MHz", clock[0]);
    }
  }

  VendorLibrary library_;
  std::vector<void*> processors_;
};

}  // namespace

std::unique_ptr<GpuSensors> make_amd_smi_sensors() {
  try {
    return std::make_unique<AmdSmiSensors>(
        VendorLibrary(rocm_library_candidates("libamd_smi.so"), ""));
  } catch (const Error&) {
    return nullptr;
  }
}

}  // namespace waveprof::launch
