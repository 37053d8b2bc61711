// Reads counters with CUPTI's range profiler, one range for each kernel.
//
// Starting and stopping the profiler takes about 15 ms, and kernel replay does both for every
// kernel. So a set that fits in one pass is read without replay, and the profiler stays on for a
// whole batch of kernels.
#include <cupti_profiler_target.h>
#include <cupti_range_profiler.h>

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "agent/agent.h"
#include "agent/cuda/activity.h"
#include "agent/cuda/cache_eviction.h"
#include "agent/cuda/counter_library.h"
#include "agent/cuda/entities.h"
#include "agent/cuda/launches.h"
#include "agent/cuda/libraries.h"
#include "agent/gpu/text_settings.h"
#include "base/variables.h"
#include "model/shared_names.h"

namespace waveprof::cuda {
namespace {

// A batch is written out when it is this large or this old.
constexpr size_t kBatchKernels = 64;
constexpr uint64_t kBatchNs = 1'000'000'000;
// Emptying the cache before a kernel makes a range too.
constexpr size_t kBatchRanges = 2 * kBatchKernels;

// Before CUDA 13, CUPTI makes a range for each kernel only while one of the caller's is open.
bool needs_outer_range() {
  constexpr uint32_t kCuda13 = 130000;
  return cupti_version() < kCuda13;
}

// A set of counters, ready for one device.
struct Configuration {
  Configuration(uint32_t device, const std::vector<std::string>& names) : library(chip_of(device)) {
    library.schedule(names);
    image = library.config_image();
    replays = library.passes() > 1;
    if (replays && std::any_of(names.begin(), names.end(), depends_on_cache)) {
      agent::note(
          "kernels were replayed, and restoring memory between replays fills the L2 cache. For "
          "exact DRAM traffic and hit rates, collect those counters in a run of their own");
    }
    for (const std::string& name : names) {
      const CounterLibrary::Properties properties = library.properties_of(name);
      ids.push_back(agent::define(model::Counter{
          .device = device_id(device),
          .name = agent::intern(name),
          .description = agent::intern(properties.description),
          .block = agent::intern(properties.block),
          .unit = agent::intern(properties.unit),
      }));
    }
  }

  CounterLibrary library;
  std::vector<uint8_t> image;
  std::vector<model::CounterId> ids;
  bool replays = false;
};

class CounterMeter final : public Meter {
 public:
  explicit CounterMeter(std::vector<std::vector<std::string>> sets) : sets_(std::move(sets)) {}

  void begin(const Launch& launch) override {
    if (launch.is_graph) {
      agent::count_loss("graph_launches_without_counters");
      stand_aside();
      return;
    }
    const Configuration& wanted = configurations_
                                      .try_emplace({launch.device, launch.counter_set},
                                                   launch.device, sets_[launch.counter_set])
                                      .first->second;
    // An enabled profiler keeps its first set, whatever it is told later.
    if (launch.context != context_ || &wanted != configuration_) disable();
    if (thread_ != agent::this_thread()) finish_batch();
    configuration_ = &wanted;
    if (!running_) start_batch(launch);
    if (eviction_ != nullptr) eviction_->run();
    launched_at_ = agent::nanoseconds();
  }

  void end(const Launch& launch, bool launched) override {
    if (launch.is_graph || !launched) return;
    model::Kernel& kernel = batch_.emplace_back(launch.kernel);
    kernel.dispatch = next_dispatch();
    kernel.start = launched_at_;
    if (batch_.size() == kBatchKernels || agent::nanoseconds() - batch_[0].start > kBatchNs) {
      finish_batch();
    }
  }

  void stand_aside() override {
    finish_batch();
    suspend_tracing(Suspension::kNone);
  }

  void release(CUcontext context) override {
    if (context == nullptr || context == context_) disable();
    evictions_.erase(context);
  }

 private:
  void disable() {
    if (context_ == nullptr) return;
    finish_batch();
    const CurrentContext current(std::exchange(context_, nullptr));
    CUPTI_PARAMS(CUpti_RangeProfiler_Disable_Params, params, .pRangeProfilerObject = profiler_);
    CUPTI_CALL(cuptiRangeProfilerDisable, &params);
  }

  // Replay restores memory after this would have run, so it is only for sets of one pass.
  void prepare_eviction(const Launch& launch) {
    eviction_ = nullptr;
    if (configuration_->replays || agent::text_setting(variable::kCacheControl) == "none") return;
    const auto [entry, is_new] = evictions_.try_emplace(launch.context);
    try {
      if (is_new) {
        suspend_tracing(Suspension::kAll);
        entry->second.emplace(launch.device);
      }
    } catch (const Failure& failure) {
      agent::warn(std::string("the L2 cache is not emptied between kernels: ") + failure.what());
    }
    if (entry->second) eviction_ = &*entry->second;
  }

  void start_batch(const Launch& launch) {
    // Traced work that is still running would be counted with the first kernel.
    DRIVER_TRY(cuCtxSynchronize);
    if (context_ == nullptr) {
      CUPTI_PARAMS(CUpti_RangeProfiler_Enable_Params, enable, .ctx = launch.context);
      CUPTI_CALL(cuptiRangeProfilerEnable, &enable);
      profiler_ = enable.pRangeProfilerObject;
      context_ = launch.context;
    }
    configure(*configuration_);
    prepare_eviction(launch);
    suspend_tracing(Suspension::kKernels);
    CUPTI_PARAMS(CUpti_RangeProfiler_Start_Params, start, .pRangeProfilerObject = profiler_);
    CUPTI_CALL(cuptiRangeProfilerStart, &start);
    if (needs_outer_range()) {
      CUPTI_PARAMS(CUpti_RangeProfiler_PushRange_Params, push, .pRangeProfilerObject = profiler_,
                   .pRangeName = "kernels");
      CUPTI_CALL(cuptiRangeProfilerPushRange, &push);
    }
    running_ = true;
    thread_ = agent::this_thread();
  }

  void configure(const Configuration& configuration) {
    std::vector<const char*> names = configuration.library.scheduled();
    CUPTI_PARAMS(CUpti_RangeProfiler_GetCounterDataSize_Params, size,
                 .pRangeProfilerObject = profiler_, .pMetricNames = names.data(),
                 .numMetrics = names.size(), .maxNumOfRanges = kBatchRanges,
                 .maxNumRangeTreeNodes = kBatchRanges);
    CUPTI_CALL(cuptiRangeProfilerGetCounterDataSize, &size);
    data_.assign(size.counterDataSize, 0);
    CUPTI_PARAMS(CUpti_RangeProfiler_CounterDataImage_Initialize_Params, initialize,
                 .pRangeProfilerObject = profiler_, .counterDataSize = data_.size(),
                 .pCounterData = data_.data());
    CUPTI_CALL(cuptiRangeProfilerCounterDataImageInitialize, &initialize);
    CUPTI_PARAMS(CUpti_RangeProfiler_SetConfig_Params, config, .pRangeProfilerObject = profiler_,
                 .configSize = configuration.image.size(), .pConfig = configuration.image.data(),
                 .counterDataImageSize = data_.size(), .pCounterDataImage = data_.data(),
                 .range = CUPTI_AutoRange,
                 .replayMode = configuration.replays ? CUPTI_KernelReplay : CUPTI_UserReplay,
                 .maxRangesPerPass = kBatchRanges, .numNestingLevels = 1, .minNestingLevel = 1,
                 .targetNestingLevel = 1);
    CUPTI_CALL(cuptiRangeProfilerSetConfig, &config);
  }

  void finish_batch() {
    if (!std::exchange(running_, false)) return;
    const std::vector<model::Kernel> kernels = std::exchange(batch_, {});
    // Ranges have only their order to say which kernel they belong to.
    const size_t stride = eviction_ != nullptr ? 2 : 1;
    if (stop_and_decode() != stride * kernels.size()) {
      agent::count_loss(model::kKernelsWithoutCounters, kernels.size());
      return;
    }
    for (size_t range = 0; range < kernels.size(); ++range) {
      emit(kernels[range], *configuration_,
           configuration_->library.evaluate(data_, range * stride + stride - 1));
    }
  }

  // Gives the number of ranges.
  size_t stop_and_decode() {
    const CurrentContext current(context_);
    if (needs_outer_range()) {
      CUPTI_PARAMS(CUpti_RangeProfiler_PopRange_Params, pop, .pRangeProfilerObject = profiler_);
      CUPTI_CALL(cuptiRangeProfilerPopRange, &pop);
    }
    CUPTI_PARAMS(CUpti_RangeProfiler_Stop_Params, stop, .pRangeProfilerObject = profiler_);
    CUPTI_CALL(cuptiRangeProfilerStop, &stop);
    CUPTI_PARAMS(CUpti_RangeProfiler_DecodeData_Params, decode, .pRangeProfilerObject = profiler_);
    CUPTI_CALL(cuptiRangeProfilerDecodeData, &decode);
    CUPTI_PARAMS(CUpti_RangeProfiler_GetCounterDataInfo_Params, info,
                 .pCounterDataImage = data_.data(), .counterDataImageSize = data_.size());
    CUPTI_CALL(cuptiRangeProfilerGetCounterDataInfo, &info);
    return info.numTotalRanges + decode.numOfRangeDropped;
  }

  void emit(model::Kernel kernel, const Configuration& configuration,
            const std::vector<double>& values) {
    const double duration = values[configuration.library.duration_index()];
    kernel.start = std::max(kernel.start, last_end_);
    kernel.end = last_end_ = kernel.start + (duration > 0 ? static_cast<uint64_t>(duration) : 0);
    agent::emit(kernel);
    for (size_t i = 0; i < configuration.ids.size(); ++i) {
      agent::emit(model::CounterValue{.dispatch = kernel.dispatch,
                                      .value = values[i],
                                      .device = kernel.device,
                                      .counter = configuration.ids[i]});
    }
  }

  const std::vector<std::vector<std::string>> sets_;
  std::map<std::pair<uint32_t, size_t>, Configuration> configurations_;  // by device and set
  std::map<CUcontext, std::optional<CacheEviction>> evictions_;

  CacheEviction* eviction_ = nullptr;
  CUcontext context_ = nullptr;  // the one that profiler_ is enabled for
  CUpti_RangeProfiler_Object* profiler_ = nullptr;
  const Configuration* configuration_ = nullptr;
  bool running_ = false;
  model::ThreadId thread_{};
  std::vector<uint8_t> data_;
  std::vector<model::Kernel> batch_;
  model::Time launched_at_ = 0;
  model::Time last_end_ = 0;
};

}  // namespace

Meter* make_counter_meter(const std::vector<std::vector<std::string>>& sets) {
  return new CounterMeter(sets);
}

}  // namespace waveprof::cuda
