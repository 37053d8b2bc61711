// rocprofiler-sdk's device counting service. It gives running totals on request, so a sample is the
// difference of two readings. This has run against a simulated SDK only.
#include <dlfcn.h>
#include <linux/capability.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "agent/rocm/installations.h"
#include "base/error.h"
#include "base/files.h"
#include "capture/clock.h"
#include "launch/amd/sdk_library.h"
#include "launch/gpu/vendor_library.h"
#include "launch/gpu_sampling/counter_source.h"

namespace waveprof::launch {
namespace {

using model::Time;
using enum model::GpuQuantity;

// A reading is a round trip to the GPU, for which the SDK spins.
constexpr uint64_t kShortestIntervalNs = 500'000;
constexpr size_t kMostRecords = 1 << 14;

constexpr char kCycles[] = "GRBM_COUNT";
constexpr char kBusyUnits[] = "SQ_BUSY_CU_CYCLES";
constexpr char kMatrixCycles[] = "SQ_VALU_MFMA_BUSY_CYCLES";
constexpr char kVectorCycles[] = "SQ_ACTIVE_INST_VALU";
constexpr char kWaveCycles[] = "SQ_WAVE_CYCLES";

// What leaves the L2 cache. Its four counters give all requests, and those of the other size.
struct Traffic {
  const char* requests;
  double request_bytes;
  const char* others;
  double other_bytes;
};

struct Chip {
  std::string_view architecture;
  Traffic reads;
  Traffic writes;
  bool has_cache_before_dram;
};

constexpr Traffic kOlderReads{"TCC_EA_RDREQ", 64, "TCC_EA_RDREQ_32B", 32};
constexpr Traffic kOlderWrites{"TCC_EA_WRREQ", 32, "TCC_EA_WRREQ_64B", 64};
constexpr Traffic kWrites{"TCC_EA0_WRREQ", 32, "TCC_EA0_WRREQ_64B", 64};
constexpr Chip kChips[] = {
    {"gfx908", kOlderReads, kOlderWrites, false},
    {"gfx90a", kOlderReads, kOlderWrites, false},
    {"gfx942", {"TCC_EA0_RDREQ", 64, "TCC_BUBBLE", 128}, kWrites, true},
    {"gfx950", {"TCC_EA0_RDREQ", 64, "TCC_BUBBLE", 128}, kWrites, true},
};

const Chip* find_chip(std::string_view architecture) {
  const Chip* chip = std::ranges::find(kChips, architecture, &Chip::architecture);
  return chip != std::end(kChips) ? chip : nullptr;
}

bool may_watch_other_processes() {
  constexpr int kPerfmon = 38;  // older headers lack CAP_PERFMON
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  __user_cap_data_struct sets[2] = {};
  if (syscall(SYS_capget, &header, sets) != 0) return false;
  const auto has = [&](int bit) { return (sets[bit / 32].effective >> bit % 32 & 1) != 0; };
  return has(kPerfmon) || has(CAP_SYS_ADMIN);
}

class AmdSource final : public CounterSource {
 public:
  AmdSource(const capture::UsedGpu& gpu, uint64_t asked_ns) : sdk_(gpu.library) {
    interval_ns = std::max(asked_ns, kShortestIntervalNs);
    // The runtime finds the SDK among the process's global symbols.
    dlopen(sdk_->path(), RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL);
    sdk_.need_counter_definitions();
    find_agent(gpu.index);
    register_tool();
    const std::string beside = join_path(parent_folder(sdk_->path()), "libhsa-runtime64.so");
    const VendorLibrary runtime({rocm::resolve_library(beside), "libhsa-runtime64.so.1"},
                                "it belongs beside rocprofiler-sdk");
    if (const int status = runtime.call("hsa_init")) fail("hsa_init failed with {:#x}", status);
    choose_counters();
  }
  // A failure no longer matters here.
  ~AmdSource() override {
    if (last_) sdk_->stop_context(context_);
  }

  void sample(Time until, const Wait& wait) override {
    if (!last_) {
      sdk_.check(sdk_->start_context(context_), "start counting");
      last_ = read();
    }
    while (last_->time < until && wait(last_->time + interval_ns)) {
      Reading next = read();
      add_sample(*last_, next);
      last_ = std::move(next);
    }
  }

  void rest() override {
    if (std::exchange(last_, std::nullopt))
      sdk_.check(sdk_->stop_context(context_), "stop counting");
  }

  std::vector<CounterSample> take() override { return std::exchange(samples_, {}); }

 private:
  struct Reading {
    Time time = 0;
    std::map<uint64_t, double> totals;  // by the id of a counter's instance
  };

  void find_agent(uint32_t index) {
    for (const sdk::Agent& agent : sdk_.gpus()) {
      if (std::cmp_equal(agent.logical_node_type_id, index)) agent_ = agent;
    }
    if (agent_.id == 0) fail("rocprofiler-sdk does not know GPU {}", index);
    const std::string problem = amd_sampling_problem(sdk::or_empty(agent_.name));
    if (!problem.empty()) throw Error(problem);
    chip_ = find_chip(agent_.name);
  }

  // The SDK takes a service only while it initializes a tool, and that before the runtime starts.
  void register_tool() {
    static sdk::ToolFunctions tool;
    tool = {sizeof tool,
            [](void (*)(sdk::ClientId), void* self) {
              static_cast<AmdSource*>(self)->ask_for_service();
              return 0;
            },
            [](void*) {}, this};
    sdk_.check(sdk_->force_configure([](uint32_t, const char*, uint32_t, sdk::ClientId* client) {
      client->name = "waveprof";
      return &tool;
    }),
               "take a tool");
    sdk_.check(service_status_, "count on the whole GPU");
  }

  void ask_for_service() {
    const auto on_start = [](sdk::Handle context, sdk::Handle, sdk::SetCounters set, void* self) {
      set(context, static_cast<AmdSource*>(self)->configuration_);
    };
    service_status_ = sdk_->create_context(&context_);
    if (service_status_ != sdk::Status::kSuccess) return;
    service_status_ =
        sdk_->configure_device_counting_service(context_, 0, agent_.id, on_start, this);
  }

  void choose_counters() {
    const std::string_view wanted[] = {kCycles,
                                       kBusyUnits,
                                       kMatrixCycles,
                                       kVectorCycles,
                                       kWaveCycles,
                                       chip_->reads.requests,
                                       chip_->reads.others,
                                       chip_->writes.requests,
                                       chip_->writes.others};
    std::vector<sdk::Handle> handles;
    for (const sdk::CounterInfo& info : sdk_.counters(agent_.id)) {
      const auto* name = std::ranges::find(wanted, sdk::or_empty(info.name));
      if (name == std::end(wanted)) continue;
      handles.push_back(info.id);
      counters_[info.id] = *name;
    }
    const auto has = [this](auto... names) {
      return ((std::ranges::count(counters_, names, &Names::value_type::second) > 0) && ...);
    };
    if (!has(kCycles, kBusyUnits)) fail("rocprofiler-sdk has no {} for this GPU", kBusyUnits);
    const auto offer = [this](model::GpuQuantity quantity, bool is_there) {
      quantities |= is_there ? bit_of(quantity) : 0;
    };
    quantities = bit_of(kClock) | bit_of(kActiveUnits);
    offer(kTensor, has(kMatrixCycles));
    offer(kVector, has(kVectorCycles));
    offer(kWaves, has(kWaveCycles));
    offer(kDramRead, has(chip_->reads.requests, chip_->reads.others));
    offer(kDramWrite, has(chip_->writes.requests, chip_->writes.others));
    const uint32_t both_ways = bit_of(kDramRead) | bit_of(kDramWrite);
    offer(kDram, (quantities & both_ways) == both_ways && dram_peak() > 0);
    if (chip_->has_cache_before_dram) {
      note =
          "on this GPU the DRAM bytes include those that the Infinity Cache served, so they are "
          "not held against the DRAM's peak";
    }
    sdk_.check(
        sdk_->create_counter_config(agent_.id, handles.data(), handles.size(), &configuration_),
        "count these together");
  }

  // In bytes a nanosecond. HBM moves data on both edges of its clock.
  double dram_peak() const {
    if (chip_->has_cache_before_dram || agent_.mem_banks_count == 0) return 0;
    return 2.0 * agent_.mem_banks[0].mem_clk_max * agent_.mem_banks[0].width / 8 / 1000;
  }

  Reading read() {
    size_t count = records_.size();
    const Time before = capture::nanoseconds();
    sdk_.check(sdk_->sample_device_counting_service(context_, 0, 0, records_.data(), &count),
               "read the counters");
    Reading reading{before + (capture::nanoseconds() - before) / 2};
    for (const sdk::CounterRecord& record : std::span(records_).first(count)) {
      reading.totals[record.id] = record.counter_value;
    }
    return reading;
  }

  void add_sample(const Reading& from, const Reading& to) {
    std::map<std::string_view, double> sums;
    double cycles = 0;
    for (const auto& [instance, total] : to.totals) {
      const auto earlier = from.totals.find(instance);
      if (earlier == from.totals.end() || earlier->second > total) {
        ++dropped;  // a counter has wrapped
        return;
      }
      sdk::Handle counter = 0;
      sdk_.check(sdk_->query_record_counter_id(instance, &counter), "name a counter");
      const std::string_view name = counters_[counter];
      sums[name] += total - earlier->second;
      if (name == kCycles) cycles = std::max(cycles, total - earlier->second);
    }
    const auto ns = static_cast<double>(to.time - from.time);
    const auto share = [&](const char* name, double for_each_unit) {
      return static_cast<float>(100 * sums[name] /
                                std::max(cycles * agent_.cu_count * for_each_unit, 1.0));
    };
    const auto rate = [&](const Traffic& traffic) {
      const double others = sums[traffic.others];
      const double usual = std::max(sums[traffic.requests] - others, 0.0);
      return static_cast<float>((usual * traffic.request_bytes + others * traffic.other_bytes) /
                                ns);
    };
    auto& values = samples_.emplace_back(from.time, to.time).values;
    values.of(kClock) = static_cast<float>(1000 * cycles / ns);
    values.of(kActiveUnits) = share(kBusyUnits, 1);
    values.of(kTensor) = share(kMatrixCycles, 1.0 * agent_.simd_count / agent_.cu_count);
    values.of(kVector) = share(kVectorCycles, 1);
    values.of(kWaves) =
        share(kWaveCycles, agent_.max_waves_per_cu / 4.0);  // it counts every fourth
    values.of(kDramRead) = rate(chip_->reads);
    values.of(kDramWrite) = rate(chip_->writes);
    if (dram_peak() == 0) return;
    values.of(kDram) =
        static_cast<float>(100 * (values.of(kDramRead) + values.of(kDramWrite)) / dram_peak());
  }

  using Names = std::map<sdk::Handle, std::string_view>;

  const SdkLibrary sdk_;
  sdk::Agent agent_{.type = sdk::AgentType::kGpu};
  const Chip* chip_ = nullptr;
  sdk::Status service_status_ = sdk::Status::kError;
  sdk::Handle context_ = 0;
  sdk::Handle configuration_ = 0;
  Names counters_;
  std::vector<sdk::CounterRecord> records_{kMostRecords};
  std::optional<Reading> last_;  // while it counts
  std::vector<CounterSample> samples_;
};

}  // namespace

std::unique_ptr<CounterSource> make_amd_counter_source(const capture::UsedGpu& gpu,
                                                       uint64_t interval_ns) {
  return std::make_unique<AmdSource>(gpu, interval_ns);
}

std::string amd_sampling_problem(const std::string& architecture) {
  if (find_chip(architecture) == nullptr) {
    return fmt::format("on AMD, only Instinct GPUs are sampled, and this is a {}", architecture);
  }
  // The SDK goes on without it, and then misses the work of other processes.
  if (!may_watch_other_processes()) {
    return "the driver counts the work of another process only for one that has CAP_PERFMON";
  }
  return "";
}

}  // namespace waveprof::launch
