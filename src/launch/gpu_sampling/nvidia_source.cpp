// CUPTI's PM sampling. It needs no context, and so takes none of the GPU's memory.
#include "base/error.h"
#include "launch/gpu_sampling/counter_source.h"

#ifdef WAVEPROF_HAVE_CUPTI

#include <cupti_pmsampling.h>
#include <cupti_version.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "agent/cuda/counter_library.h"
#include "agent/cuda/libraries.h"
#include "base/text.h"
#include "capture/clock.h"

namespace waveprof::launch {
namespace {

using model::GpuQuantity;
using model::Time;
using enum model::GpuQuantity;

// At 40 us, figures for kernels of 10 us are off by up to 25 points, however many samples there
// are.
constexpr uint64_t kUsualIntervalNs = 20'000;
// A sample takes 14 KB of this on an H100, and setting up takes 0.7 ms for each MB.
constexpr size_t kHardwareBufferBytes = 32 << 20;
constexpr size_t kMostSlots = 2304;
// Each holds up the GPU for a few milliseconds.
constexpr int kMostFreshStarts = 10;
// Samples go on for up to so long while sampling starts and stops.
constexpr uint64_t kStoppingNs = 1'000'000;
// A100 counts its intervals in cycles of a clock that runs at about this many a nanosecond.
constexpr double kSystemCyclesPerNs = 1.2;

constexpr char kShare[] = ".avg.pct_of_peak_sustained_elapsed";

struct Wanted {
  GpuQuantity quantity;
  std::string_view ending;
  std::string_view names;  // as the chips spell it
};

constexpr std::string_view kDramReads = "dram__bytes_read dram__bytes_op_read";

// In order of worth, since all must fit one pass. Each that is counted on every SM adds about a
// tenth to a sample's cost, which is why the issue rate stands in for the FP32 and integer pipes.
constexpr Wanted kWanted[] = {
    {kDramRead, ".sum", kDramReads},
    {kDramWrite, ".sum", "dram__bytes_write dram__bytes_op_write"},
    {kDram, ".sum.peak_sustained_elapsed", kDramReads},
    {kActiveUnits, kShare, "sm__cycles_active"},
    {kTensor, kShare, "sm__pipe_tensor_cycles_active_realtime"},
    {kClock, ".avg.per_second", "gpc__cycles_elapsed"},
    {kIssue, kShare, "sm__inst_executed_realtime"},
    {kWaves, kShare, "tpc__warps_active_shader_cs_realtime sm__warps_active_realtime"},
    {kL2, kShare, "lts__t_sectors"},
    {kL1, kShare, "l1tex__data_pipe_lsu_wavefronts"},
    {kFloat64, kShare,
     "TPC.TriageCompute.sm__pipe_fp64_cycles_active_realtime sm__pipe_fp64_cycles_active"},
    {kPcieRead, ".sum", "pcie__read_bytes PCI.TriageCompute.pcie__read_bytes"},
    {kPcieWrite, ".sum", "pcie__write_bytes PCI.TriageCompute.pcie__write_bytes"},
    {kNvlinkReceive, ".sum", "nvlrx__bytes"},
    {kNvlinkSend, ".sum", "nvltx__bytes"},
    {kSwitching, kShare, "gpu__gr_cycles_active_cmd_ctxsw"},
};

// Without it CUPTI accepts the counters of units that this GPU lacks, such as NVLink's, and then
// completes no sample.
std::vector<uint8_t> read_availability() {
  CUPTI_PARAMS(CUpti_PmSampling_GetCounterAvailability_Params, params);
  CUPTI_CALL(cuptiPmSamplingGetCounterAvailability, &params);
  std::vector<uint8_t> image(params.counterAvailabilityImageSize);
  params.pCounterAvailabilityImage = image.data();
  CUPTI_CALL(cuptiPmSamplingGetCounterAvailability, &params);
  return image;
}

// Where the oldest are kept, as before CUDA 12.8, every overflow needs a fresh start.
void keep_latest_samples([[maybe_unused]] CUpti_PmSampling_SetConfig_Params& params) {
#if CUPTI_API_VERSION >= 26
  if (cuda::cupti_version() >= 26) {
    params.hwBufferAppendMode = CUPTI_PM_SAMPLING_HARDWARE_BUFFER_APPEND_MODE_KEEP_LATEST;
  } else {
    params.structSize = offsetof(CUpti_PmSampling_SetConfig_Params, hwBufferAppendMode);
  }
#endif
}

class NvidiaSource final : public CounterSource {
 public:
  explicit NvidiaSource(uint64_t asked_ns) {
    interval_ns = asked_ns != 0 ? asked_ns : kUsualIntervalNs;
    DRIVER_CALL(cuInit, 0);
    chip_ = cuda::chip_of(0);
    if (chip_.starts_with("GV") || chip_.starts_with("TU")) {
      fail("{} is older than Ampere, the first chip whose counters waveprof samples", chip_);
    }
    availability_ = read_availability();
    choose_counters();
    take_counters();
  }

  void sample(Time until, const Wait& wait) override {
    if (!is_running_) {
      const Time asked = capture::nanoseconds();
      CUPTI_PARAMS(CUpti_PmSampling_Start_Params, start, .pPmSamplingObject = sampler_.get());
      CUPTI_CALL(cuptiPmSamplingStart, &start);
      taken_at_ = capture::nanoseconds();
      until += taken_at_ - asked;
      is_running_ = true;
      last_end_ = 0;
    }
    wait(until);
  }

  void rest() override {
    if (!std::exchange(is_running_, false)) return;
    stopped_at_ = capture::nanoseconds();
    CUPTI_PARAMS(CUpti_PmSampling_Stop_Params, stop, .pPmSamplingObject = sampler_.get());
    CUPTI_CALL(cuptiPmSamplingStop, &stop);
  }

  std::vector<CounterSample> take() override {
    const Time now = is_running_ ? capture::nanoseconds() : stopped_at_;
    const size_t expected = (now - std::exchange(taken_at_, now)) / interval_ns;
    const auto [completed, was_cut] = decode(expected);
    const int64_t realtime_offset = capture::read_realtime_offset();
    std::vector<CounterSample> samples;
    for (size_t index = 0; index < completed; ++index) {
      CUPTI_PARAMS(CUpti_PmSampling_CounterData_GetSampleInfo_Params, when,
                   .pPmSamplingObject = sampler_.get(), .pCounterDataImage = image_.data(),
                   .counterDataImageSize = image_.size(), .sampleIndex = index);
      CUPTI_CALL(cuptiPmSamplingCounterDataGetSampleInfo, &when);
      CounterSample sample{when.startTimestamp - realtime_offset,
                           when.endTimestamp - realtime_offset};
      // The first one reaches back over the rest before it, and one after an overflow over that.
      const bool is_whole =
          sample.end > sample.start && sample.end - sample.start < 3 * interval_ns;
      if (is_whole && evaluate(index, sample)) samples.push_back(sample);
    }
    count_dropped(samples, expected, was_cut);
    return samples;
  }

 private:
  struct Disable {
    void operator()(CUpti_PmSampling_Object* sampler) const {
      CUPTI_PARAMS(CUpti_PmSampling_Disable_Params, params, .pPmSamplingObject = sampler);
      CUPTI_TRY(cuptiPmSamplingDisable, &params);
    }
  };

  bool fit_one_pass(const std::vector<std::string>& names) const {
    try {
      cuda::CounterLibrary trial(chip_, availability_);
      trial.schedule(names);
      return trial.passes() == 1;
    } catch (const cuda::Failure&) {
      return false;
    }
  }

  void choose_counters() {
    std::vector<std::string> names;
    for (const Wanted& wanted : kWanted) {
      for (const std::string_view name : split(wanted.names, " ")) {
        names.push_back(std::string(name).append(wanted.ending));
        if (fit_one_pass(names)) {
          order_.push_back(wanted.quantity);
          quantities |= bit_of(wanted.quantity);
          break;
        }
        names.pop_back();
      }
    }
    if ((quantities & bit_of(kActiveUnits)) == 0)
      fail("CUPTI has no counters to sample on {}", chip_);
    library_.emplace(chip_, availability_).schedule(names);
    names_ = library_->scheduled();
  }

  void take_counters() {
    sampler_.reset();
    slots_ = 0;
    CUPTI_PARAMS(CUpti_PmSampling_Enable_Params, enable);
    CUPTI_CALL(cuptiPmSamplingEnable, &enable);
    sampler_.reset(enable.pPmSamplingObject);
    config_ = library_->config_image();
    const bool counts_cycles = chip_ == "GA100";
    CUPTI_PARAMS(CUpti_PmSampling_SetConfig_Params, params, .pPmSamplingObject = sampler_.get(),
                 .configSize = config_.size(), .pConfig = config_.data(),
                 .hardwareBufferSize = kHardwareBufferBytes,
                 .samplingInterval = counts_cycles
                                         ? static_cast<uint64_t>(interval_ns * kSystemCyclesPerNs)
                                         : interval_ns,
                 .triggerMode = counts_cycles ? CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_SYSCLK_INTERVAL
                                              : CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_TIME_INTERVAL);
    keep_latest_samples(params);
    CUPTI_CALL(cuptiPmSamplingSetConfig, &params);
  }

  // CUPTI drops what does not fit the image, but clearing a slot costs a fifth of a sample.
  void prepare_image(size_t expected) {
    const size_t needed = std::min(expected + kStoppingNs / interval_ns + 8, kMostSlots);
    if (needed > slots_ || 2 * needed < slots_) {
      slots_ = std::min(needed + needed / 8, kMostSlots);
      CUPTI_PARAMS(CUpti_PmSampling_GetCounterDataSize_Params, size,
                   .pPmSamplingObject = sampler_.get(), .pMetricNames = names_.data(),
                   .numMetrics = names_.size(), .maxSamples = static_cast<uint32_t>(slots_));
      CUPTI_CALL(cuptiPmSamplingGetCounterDataSize, &size);
      image_.resize(size.counterDataSize);
    }
    CUPTI_PARAMS(CUpti_PmSampling_CounterDataImage_Initialize_Params, clear,
                 .pPmSamplingObject = sampler_.get(), .counterDataSize = image_.size(),
                 .pCounterData = image_.data());
    CUPTI_CALL(cuptiPmSamplingCounterDataImageInitialize, &clear);
  }

  // How many samples the image now has, and whether others found no room.
  std::pair<size_t, bool> decode(size_t expected) {
    prepare_image(expected);
    CUPTI_PARAMS(CUpti_PmSampling_DecodeData_Params, decoding, .pPmSamplingObject = sampler_.get(),
                 .pCounterDataImage = image_.data(), .counterDataImageSize = image_.size());
    const CUptiResult result = CUPTI_TRY(cuptiPmSamplingDecodeData, &decoding);
    // A ring that has lapped itself is sometimes beyond decoding, and stays so.
    if (result != CUPTI_SUCCESS && ++fresh_starts_ <= kMostFreshStarts) {
      rest();
      take_counters();
      return {0, true};
    }
    cuda::check(result, "cuptiPmSamplingDecodeData");
    CUPTI_PARAMS(CUpti_PmSampling_GetCounterDataInfo_Params, info,
                 .pCounterDataImage = image_.data(), .counterDataImageSize = image_.size());
    CUPTI_CALL(cuptiPmSamplingGetCounterDataInfo, &info);
    return {info.numCompletedSamples,
            decoding.overflow != 0 || decoding.decodeStopReason ==
                                          CUPTI_PM_SAMPLING_DECODE_STOP_REASON_COUNTER_DATA_FULL};
  }

  // A ring that laps itself reports nothing, so the loss is told from the samples' times. At the
  // ends of a burst there are none to go by, and starting and stopping blur the expected number.
  void count_dropped(const std::vector<CounterSample>& samples, size_t expected, bool was_cut) {
    constexpr uint64_t kBlurNs = 10'000'000;
    if (!is_running_ && (was_cut || expected > samples.size() + 2 + kBlurNs / interval_ns)) {
      dropped += expected - std::min(expected, samples.size());
      return;
    }
    for (const CounterSample& sample : samples) {
      if (last_end_ != 0 && sample.start > last_end_) {
        dropped += (sample.start - last_end_ + interval_ns / 4) / interval_ns;
      }
      last_end_ = sample.end;
    }
  }

  bool evaluate(size_t index, CounterSample& sample) {
    const std::vector<double> values = library_->evaluate(image_, index);
    if (!std::ranges::all_of(values, [](double value) { return std::isfinite(value); })) {
      return false;
    }
    auto& all = sample.values;
    for (size_t i = 0; i < values.size(); ++i) all.of(order_[i]) = static_cast<float>(values[i]);
    const float peak_bytes = all.of(kDram);
    if (peak_bytes > 0) all.of(kDram) = 100 * (all.of(kDramRead) + all.of(kDramWrite)) / peak_bytes;
    all.of(kClock) /= 1e6F;
    // The samples themselves cross the bus, the same number of bytes each.
    if (all.of(kPcieWrite) > 0) own_bytes_ = std::min(own_bytes_, all.of(kPcieWrite));
    all.of(kPcieWrite) = std::max(all.of(kPcieWrite) - own_bytes_, 0.0F);
    for (const GpuQuantity bytes :
         {kDramRead, kDramWrite, kPcieRead, kPcieWrite, kNvlinkReceive, kNvlinkSend}) {
      all.of(bytes) /= static_cast<float>(sample.end - sample.start);
    }
    return true;
  }

  std::string chip_;
  std::vector<uint8_t> availability_;
  std::optional<cuda::CounterLibrary> library_;
  // CUPTI keeps the addresses of these two.
  std::vector<uint8_t> config_;
  std::vector<const char*> names_;
  std::vector<GpuQuantity> order_;  // of the library's counters
  std::unique_ptr<CUpti_PmSampling_Object, Disable> sampler_;
  std::vector<uint8_t> image_;
  size_t slots_ = 0;
  int fresh_starts_ = 0;
  bool is_running_ = false;
  Time taken_at_ = 0;
  Time stopped_at_ = 0;
  Time last_end_ = 0;
  float own_bytes_ = 32 << 10;  // the least seen so far
};

}  // namespace

std::unique_ptr<CounterSource> make_nvidia_counter_source(uint64_t interval_ns) {
  return std::make_unique<NvidiaSource>(interval_ns);
}

}  // namespace waveprof::launch

#else

namespace waveprof::launch {

std::unique_ptr<CounterSource> make_nvidia_counter_source(uint64_t /*interval_ns*/) {
  fail("waveprof was built without the CUDA headers");
}

}  // namespace waveprof::launch

#endif
