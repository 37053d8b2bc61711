// Samples the program counters of chosen kernels. Sampling is on only from an idle GPU to the end
// of one launch, so each sample belongs to that launch and none to a kernel that ran while paused.
// The cubins are saved for the launcher, which adds SASS and source lines.
#include <cupti_pcsampling.h>

#include <array>
#include <bit>
#include <cstdio>
#include <map>
#include <mutex>
#include <tuple>

#include "agent/agent.h"
#include "agent/cuda/correlation.h"
#include "agent/cuda/counter_library.h"
#include "agent/cuda/entities.h"
#include "agent/cuda/launches.h"
#include "agent/cuda/libraries.h"
#include "base/variables.h"

namespace waveprof::cuda {
namespace {

constexpr size_t kPcsPerRead = 2048;
constexpr size_t kHardwareBufferBytes = 64 << 20;
constexpr uint64_t kDefaultIntervalCycles = 4096;

// Room for CUPTI to put samples in.
class SampleBuffer {
 public:
  explicit SampleBuffer(size_t reason_count)
      : pcs_(kPcsPerRead), reasons_(kPcsPerRead * reason_count) {
    for (size_t i = 0; i < kPcsPerRead; ++i) {
      pcs_[i] = {.size = sizeof pcs_[i], .stallReason = &reasons_[i * reason_count]};
    }
    data = {.size = sizeof data, .collectNumPcs = kPcsPerRead, .pPcData = pcs_.data()};
  }

  CUpti_PCSamplingData data{};

 private:
  std::vector<CUpti_PCSamplingPCData> pcs_;
  std::vector<CUpti_PCSamplingStallReason> reasons_;
};

// By index, without their common prefix. A sample has exactly one of these. CUPTI's other entries
// are totals, and a second count of the samples at which the scheduler issued nothing.
std::map<uint32_t, std::string> stall_reasons_of(CUcontext context) {
  size_t count = 0;
  CUpti_PCSamplingGetNumStallReasonsParams number{CUpti_PCSamplingGetNumStallReasonsParamsSize,
                                                  nullptr, context, &count};
  CUPTI_CALL(cuptiPCSamplingGetNumStallReasons, &number);
  std::vector<uint32_t> indexes(count);
  std::vector<std::array<char, CUPTI_STALL_REASON_STRING_SIZE>> texts(count);
  std::vector<char*> names(count);
  for (size_t i = 0; i < count; ++i) names[i] = texts[i].data();
  CUpti_PCSamplingGetStallReasonsParams params{CUpti_PCSamplingGetStallReasonsParamsSize,
                                               nullptr,
                                               context,
                                               count,
                                               indexes.data(),
                                               names.data()};
  CUPTI_CALL(cuptiPCSamplingGetStallReasons, &params);

  constexpr std::string_view kPrefix = "smsp__pcsamp_warps_issue_stalled_";
  std::map<uint32_t, std::string> reasons;
  for (size_t i = 0; i < count; ++i) {
    const std::string_view name = names[i];
    const bool wanted = name.starts_with(kPrefix) && !name.ends_with("_not_issued");
    reasons[indexes[i]] = wanted ? name.substr(kPrefix.size()) : "";
  }
  return reasons;
}

// Sampling, enabled for one context.
struct Sampler {
  explicit Sampler(CUcontext context)
      : reasons(enable(context)), configured(reasons.size()), read(reasons.size()) {
    const uint64_t cycles =
        agent::number_setting(variable::kPcSamplingInterval, kDefaultIntervalCycles);
    CUpti_PCSamplingConfigurationInfo attributes[] = {
        {.attributeType = CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_PERIOD,
         .attributeData{.samplingPeriodData{static_cast<uint32_t>(std::countr_zero(cycles))}}},
        {.attributeType = CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_ENABLE_START_STOP_CONTROL,
         .attributeData{.enableStartStopControlData{1}}},
        {.attributeType = CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_HARDWARE_BUFFER_SIZE,
         .attributeData{.hardwareBufferSizeData{kHardwareBufferBytes}}},
        {.attributeType = CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_DATA_BUFFER,
         .attributeData{.samplingDataBufferData{&configured.data}}},
    };
    CUpti_PCSamplingConfigurationInfoParams params{CUpti_PCSamplingConfigurationInfoParamsSize,
                                                   nullptr, context, std::size(attributes),
                                                   attributes};
    CUPTI_CALL(cuptiPCSamplingSetConfigurationAttribute, &params);
  }

  static std::map<uint32_t, std::string> enable(CUcontext context) {
    load_profiling_libraries();
    CUpti_PCSamplingEnableParams params{CUpti_PCSamplingEnableParamsSize, nullptr, context};
    CUPTI_CALL(cuptiPCSamplingEnable, &params);
    return stall_reasons_of(context);
  }

  std::map<uint32_t, std::string> reasons;
  SampleBuffer configured;  // CUPTI requires one, though it stays empty when each launch is read
  SampleBuffer read;
};

// Takes the place of CUPTI's checksum, which is the same for different kernels of cuBLAS.
void checksum(const void* cubin, size_t bytes, uint64_t* result) {
  *result = std::hash<std::string_view>()({static_cast<const char*>(cubin), bytes});
}

std::string cubin_path(uint64_t crc) {
  char suffix[32];
  std::snprintf(suffix, sizeof suffix, ".%llx.cubin", static_cast<unsigned long long>(crc));
  return std::string(agent::part_path()) + suffix;
}

class PcSamplingMeter final : public Meter {
 public:
  PcSamplingMeter() { CUPTI_CALL(cuptiRegisterComputeCrcCallback, checksum); }

  void begin(const Launch& launch) override {
    samplers_.try_emplace(launch.context, launch.context);
    DRIVER_TRY(cuCtxSynchronize);
    dispatch_ = launch.is_graph ? 0 : reserve_dispatch(launch.correlation);
    CUpti_PCSamplingStartParams params{CUpti_PCSamplingStartParamsSize, nullptr, launch.context};
    CUPTI_CALL(cuptiPCSamplingStart, &params);
    started_at_ = agent::nanoseconds();
  }

  void end(const Launch& launch, bool /*launched*/) override {
    DRIVER_TRY(cuCtxSynchronize);
    CUpti_PCSamplingStopParams stop{CUpti_PCSamplingStopParamsSize, nullptr, launch.context};
    CUPTI_CALL(cuptiPCSamplingStop, &stop);
    Sampler& sampler = samplers_.at(launch.context);
    CUpti_PCSamplingData& data = sampler.read.data;
    do {
      CUpti_PCSamplingGetDataParams params{CUpti_PCSamplingGetDataParamsSize, nullptr,
                                           launch.context, &data};
      const CUptiResult result = CUPTI_TRY(cuptiPCSamplingGetData, &params);
      if (result == CUPTI_ERROR_OUT_OF_MEMORY) return agent::count_loss("pc_sample_overflows");
      check(result, "cuptiPCSamplingGetData");
      if (data.droppedSamples > 0) agent::count_loss("pc_samples_dropped", data.droppedSamples);
      for (size_t i = 0; i < data.totalNumPcs; ++i) emit(launch, sampler, data.pPcData[i]);
    } while (data.totalNumPcs > 0 || data.remainingNumPcs > 0);
  }

  void release(CUcontext context) override {
    std::erase_if(samplers_, [context](const auto& entry) {
      if (context != nullptr && context != entry.first) return false;
      CUpti_PCSamplingDisableParams params{CUpti_PCSamplingDisableParamsSize, nullptr, entry.first};
      CUPTI_TRY(cuptiPCSamplingDisable, &params);
      return true;
    });
    if (context != nullptr) return;
    const std::lock_guard lock(cubins_mutex_);
    for (const auto& [crc, code_object] : cubins_) {
      if (!model::is_set(code_object)) std::remove(cubin_path(crc).c_str());
    }
  }

  void module_loaded(std::string_view cubin) override {
    uint64_t crc = 0;
    checksum(cubin.data(), cubin.size(), &crc);
    const std::lock_guard lock(cubins_mutex_);
    if (!cubins_.try_emplace(crc).second) return;
    std::FILE* file = std::fopen(cubin_path(crc).c_str(), "we");
    const bool written = file != nullptr && std::fwrite(cubin.data(), cubin.size(), 1, file) == 1;
    const bool closed = file != nullptr && std::fclose(file) == 0;
    if (!written || !closed) agent::count_loss("cubins_not_saved");
  }

 private:
  void emit(const Launch& launch, Sampler& sampler, const CUpti_PCSamplingPCData& pc) {
    for (size_t i = 0; i < pc.stallReasonCount; ++i) {
      const std::string& reason = sampler.reasons[pc.stallReason[i].pcSamplingStallReasonIndex];
      if (reason.empty() || pc.stallReason[i].samples == 0) continue;
      agent::emit(model::PcSample{.time = started_at_,
                                  .dispatch = dispatch_,
                                  .correlation = wide_correlation(launch.correlation),
                                  .count = pc.stallReason[i].samples,
                                  .device = device_id(launch.device),
                                  .instruction = instruction_id(launch, pc),
                                  .method = model::PcSample::Method::kStochastic,
                                  .flags = reason == "selected" ? model::PcSample::kIssued : 0,
                                  .stall_reason = agent::intern(reason)});
    }
  }

  // The symbol is the function that holds the instruction: a kernel, or one that it calls.
  model::InstructionId instruction_id(const Launch& launch, const CUpti_PCSamplingPCData& pc) {
    const model::StringId function =
        agent::intern(pc.functionName != nullptr ? pc.functionName : "");
    model::InstructionId& id = instructions_[{+pc.cubinCrc, function, +pc.pcOffset}];
    if (model::is_set(id)) return id;
    const model::CodeObjectId code_object = code_object_id(pc.cubinCrc, launch.device);
    model::SymbolId& symbol = functions_[{code_object, function}];
    if (!model::is_set(symbol)) {
      symbol = agent::define(model::Symbol{.mangled_name = function, .code_object = code_object});
    }
    id = agent::define(
        model::Instruction{.offset = pc.pcOffset, .code_object = code_object, .symbol = symbol});
    return id;
  }

  model::CodeObjectId code_object_id(uint64_t crc, uint32_t device) {
    const std::lock_guard lock(cubins_mutex_);
    model::CodeObjectId& id = cubins_[crc];
    if (model::is_set(id)) return id;
    const std::string path = cubin_path(crc);
    const model::StringId file = agent::intern(path.substr(path.rfind('/') + 1));
    id = agent::define(
        model::CodeObject{.number = crc, .device = device_id(device), .saved_as = file});
    return id;
  }

  std::map<CUcontext, Sampler> samplers_;
  uint64_t dispatch_ = 0;
  model::Time started_at_ = 0;
  std::map<std::pair<model::CodeObjectId, model::StringId>, model::SymbolId> functions_;
  std::map<std::tuple<uint64_t, model::StringId, uint64_t>, model::InstructionId> instructions_;

  std::mutex cubins_mutex_;
  std::map<uint64_t, model::CodeObjectId> cubins_;  // by checksum; no id until one is sampled
};

}  // namespace

Meter* make_pc_sampling_meter() {
  return new PcSamplingMeter;
}

}  // namespace waveprof::cuda
