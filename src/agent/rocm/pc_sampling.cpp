// PC samples. The SDK delivers them only through a buffer, one batch at a time, so a background
// thread flushes it to bound what a crash can take.

#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <unordered_map>

#include "agent/rocm/contexts.h"
#include "agent/rocm/id_cache.h"
#include "agent/rocm/inventory.h"
#include "base/variables.h"

namespace waveprof::rocm {
namespace {

constexpr size_t kBufferBytes = 4 << 20;
constexpr useconds_t kFlushPeriodMicroseconds = 100'000;

struct Location {
  model::InstructionId instruction;
  model::DeviceId device;
};

// Only the buffer's callback uses these.
using Locations = std::unordered_map<uint64_t, Location>;
Locations* locations = nullptr;
IdCache<model::StringId> instruction_types;
IdCache<model::StringId> stall_reasons;

// The launcher adds the text and the source line, from the saved code object.
const Location& location_of(const sdk::ProgramCounter& pc) {
  static constexpr Location kUnknown{};
  if (pc.code_object_id == 0) return kUnknown;  // outside any code object that the SDK knows
  const auto [location, is_new] =
      locations->try_emplace(pc.code_object_id << 32 ^ pc.code_object_offset);
  if (is_new) {
    const model::Instruction instruction{.offset = pc.code_object_offset,
                                         .code_object = code_object_of(pc.code_object_id)};
    location->second = {agent::define(instruction), device_of_code_object(pc.code_object_id)};
  }
  return location->second;
}

template <class Sample>
model::PcSample common_fields(const Sample& sample, model::PcSample::Method method) {
  const Location& location = location_of(sample.pc);
  return {
      .time = sample.timestamp,
      .dispatch = sample.dispatch_id,
      .correlation = sample.correlation_id.internal,
      .exec_mask = sample.exec_mask,
      .hardware_id = sample.hw_id,
      .count = 1,
      .device = location.device,
      .instruction = location.instruction,
      .method = method,
      .wave_in_workgroup = sample.wave_in_group,
      .workgroup = {sample.workgroup_id.x, sample.workgroup_id.y, sample.workgroup_id.z},
  };
}

model::StringId name_of(IdCache<model::StringId>& cache, const char* (*query)(uint32_t),
                        uint32_t value) {
  return cache.get(value, [&] { return agent::intern(or_empty(query(value))); });
}

model::PcSample stochastic_row(const sdk::StochasticSample& sample) {
  using Sample = sdk::StochasticSample;
  model::PcSample row = common_fields(sample, model::PcSample::Method::kStochastic);
  if (sample.wave_issued) row.flags |= model::PcSample::kIssued;
  if (sample.snapshot & Sample::kDualIssue) row.flags |= model::PcSample::kDualIssue;
  if (sample.flags & Sample::kHasMemoryCounters) row.flags |= model::PcSample::kHasMemoryCounters;
  row.stall_reason = name_of(stall_reasons, api.get_pc_sampling_instruction_not_issued_reason_name,
                             sample.snapshot & Sample::kReasonMask);
  row.instruction_type =
      name_of(instruction_types, api.get_pc_sampling_instruction_type_name, sample.inst_type);
  row.wave_count = sample.wave_count;
  row.arbiter_state = sample.snapshot;
  return row;
}

void on_samples(Batch batch) {
  uint64_t invalid = 0;
  for (const sdk::RecordHeader* header : batch) {
    if (header->category != sdk::Category::kPcSampling) continue;
    if (header->kind == sdk::kHostTrapSample) {
      agent::emit(common_fields(*static_cast<const sdk::HostTrapSample*>(header->payload),
                                model::PcSample::Method::kHostTrap));
    } else if (header->kind == sdk::kStochasticSample) {
      agent::emit(stochastic_row(*static_cast<const sdk::StochasticSample*>(header->payload)));
    } else {
      ++invalid;
    }
  }
  if (invalid > 0) agent::count_loss("invalid_pc_samples", invalid);
}

void* flush_periodically(void* /*argument*/) {
  while (true) {
    usleep(kFlushPeriodMicroseconds);
    if (agent::collecting()) flush_buffers();
  }
}

sdk::SamplingUnit unit_named(const char* name) {
  const std::string_view unit = or_empty(name);
  if (unit == "time") return sdk::SamplingUnit::kTime;
  return unit == "instructions" ? sdk::SamplingUnit::kInstructions : sdk::SamplingUnit::kCycles;
}

// A process can have one sampling context, and AMD's tool ends the program if it is refused one.
bool amd_tool_samples() {
  return std::getenv(variable::kRocprofPcSamplingMethod) != nullptr;
}

}  // namespace

bool set_up_pc_sampling() {
  const char* method_name = agent::setting(variable::kPcSampling);
  if (method_name == nullptr || amd_tool_samples()) return false;
  const auto method = std::strcmp(method_name, "host_trap") == 0 ? sdk::SamplingMethod::kHostTrap
                                                                 : sdk::SamplingMethod::kStochastic;
  const sdk::SamplingUnit unit = unit_named(agent::setting(variable::kPcSamplingUnit));
  const uint64_t interval = agent::number_setting(variable::kPcSamplingInterval, 0);

  locations = new Locations;
  const sdk::Handle context = create_context(Runs::kInFirstProcess);
  const sdk::Handle buffer =
      create_buffer(context, kBufferBytes, kBufferBytes / 2, on_samples, "dropped_pc_samples");
  bool sampling = false;
  for (const sdk::Agent& gpu : visible_gpus()) {
    sampling |=
        check(api.configure_pc_sampling_service(context, gpu.id, method, unit, interval, buffer, 0),
              "take " + std::string(method_name) + " PC samples on GPU " +
                  std::to_string(gpu.logical_node_type_id));
  }
  if (!sampling) return false;
  agent::declare_buffered_records();
  agent::start_background_thread(flush_periodically, nullptr);
  return true;
}

}  // namespace waveprof::rocm
