// PC sampling and thread trace.
#include <unistd.h>

#include <bit>
#include <cstdio>
#include <cstdlib>

#include "simulator.h"

namespace simulated {
namespace {

// Of each dispatch's samples, 3 in 5 are on the kernel's first instruction, and the rest on its
// second.
constexpr int kSamplesPerDispatch = 50;

constexpr SamplingConfiguration kConfigurations[] = {
    {sizeof(SamplingConfiguration), SamplingMethod::kHostTrap, SamplingUnit::kTime, 1, ~size_t{0},
     0},
    {sizeof(SamplingConfiguration), SamplingMethod::kStochastic, SamplingUnit::kCycles, 256,
     size_t{1} << 31, kIntervalIsPowerOfTwo},
};

bool beta_enabled() {
  return *setting("ROCPROFILER_PC_SAMPLING_BETA_ENABLED") != '\0';
}

void take_sample(const Context& context, const DispatchInfo& info, uint64_t correlation,
                 int index) {
  const bool on_first = index % 5 < 3;
  char* rest = nullptr;
  const uint64_t first = std::strtoull(setting("SIMULATED_KERNELS", "4096 256"), &rest, 10);
  const uint64_t distance = std::strtoull(rest, nullptr, 10);
  const ProgramCounter pc{kCodeObject,
                          first + (info.kernel_id - 1) * distance + (on_first ? 0 : 4)};
  if (context.sampling_method == SamplingMethod::kHostTrap) {
    const HostTrapSample sample{sizeof sample, 0, pc, ~uint64_t{0}, now(), info.dispatch_id,
                                {correlation}};
    return put_in_buffer(context.sample_buffer, Category::kPcSampling, kHostTrapSample, &sample);
  }
  constexpr uint32_t kWaitCount = 3;
  const StochasticSample sample{.size = sizeof sample,
                                .wave_issued = on_first,
                                .inst_type = 1,
                                .pc = pc,
                                .exec_mask = ~uint64_t{0},
                                .wave_count = 16,
                                .timestamp = now(),
                                .dispatch_id = info.dispatch_id,
                                .correlation_id = {correlation},
                                .snapshot = on_first ? 0 : kWaitCount};
  put_in_buffer(context.sample_buffer, Category::kPcSampling, kStochasticSample, &sample);
}

Status configure_trace(Handle handle, Handle agent, const TraceParameter* parameters, size_t count,
                       ChooseTraceCallback choose, ShaderDataCallback on_data, uint64_t word) {
  Status status = Status::kSuccess;
  Context* context = context_to_configure(handle, status);
  if (context == nullptr) return status;
  read_counter_definitions();
  context->traces_second_gpu |= agent == kSecondGpu && choose == nullptr;
  context->shader_engines = 1;
  const TraceSetting last =
      version() > 10000 ? TraceSetting::kNoDetail : TraceSetting::kSerializeAll;
  for (size_t index = 0; index < count; ++index) {
    const auto [type, value, simd_mask] = parameters[index];
    const bool is_small = type == TraceSetting::kTargetUnit || type == TraceSetting::kSimdSelect;
    if (type > last || (is_small && value > 15) ||
        (type == TraceSetting::kSerializeAll && choose == nullptr) ||
        (type == TraceSetting::kBufferSize && value < 1 << 20)) {
      return reject(Status::kInvalidArgument, "a thread trace parameter");
    }
    std::printf("trace parameter %u=%lu\n", static_cast<uint32_t>(type), value);
    if (type == TraceSetting::kShaderEngineMask) context->shader_engines = value;
  }
  context->choose_trace = choose;
  context->on_shader_data = on_data;
  context->device_trace_word = word;
  return status;
}

std::string trace_bytes() {
  std::string bytes;
  std::FILE* file = std::fopen(setting("SIMULATED_TRACE"), "rb");
  if (file == nullptr) return "a simulated trace";
  for (int byte = 0; (byte = std::fgetc(file)) != EOF;) bytes += static_cast<char>(byte);
  std::fclose(file);
  return bytes;
}

}  // namespace

Completion sample_dispatch(Context& context, const DispatchInfo& info, uint64_t correlation) {
  return [&context, info, correlation] {
    const long drop_every = std::strtol(setting("SIMULATED_DROP_EVERY", "0"), nullptr, 10);
    for (int index = 0; index < kSamplesPerDispatch && context.active; ++index) {
      if (drop_every > 0 && index % drop_every == 0)
        drop_from_buffer(context.sample_buffer);
      else
        take_sample(context, info, correlation, index);
    }
    const uint64_t invalid = sizeof invalid;
    if (drop_every > 0)
      put_in_buffer(context.sample_buffer, Category::kPcSampling, kInvalidSample, &invalid);
  };
}

Completion trace_dispatch(Context& context, const DispatchInfo& info) {
  uint64_t word = 0;
  const TraceControl control = context.choose_trace(kGpu, info.queue_id, {}, info.kernel_id,
                                                    info.dispatch_id, nullptr, &word);
  if (control != TraceControl::kStartAndStop) return {};
  return [&context, word] { deliver_trace(context, word); };
}

void deliver_trace(const Context& context, uint64_t word) {
  using WithFlags = void (*)(Handle, int64_t, void*, size_t, uint32_t, uint64_t);
  using WithBlock = void (*)(ShaderData, uint64_t);
  const auto callback = reinterpret_cast<void (*)()>(context.on_shader_data);
  const std::string form = setting("SIMULATED_TRACE_ABI");
  std::string bytes = trace_bytes();
  for (int64_t engine = 0; engine < 64; ++engine) {
    if ((context.shader_engines >> engine & 1) == 0) continue;
    const ShaderData block{sizeof block, bytes.data(), bytes.size(), engine, 0, 0, kGpu, 1};
    if (form == "block")
      reinterpret_cast<WithBlock>(callback)(block, word);
    else if (form == "flags")
      reinterpret_cast<WithFlags>(callback)(kGpu, engine, bytes.data(), bytes.size(), 1, word);
    else
      context.on_shader_data(kGpu, engine, bytes.data(), bytes.size(), word);
  }
}

}  // namespace simulated

using namespace simulated;

Status rocprofiler_query_pc_sampling_agent_configurations(Handle /*agent*/,
                                                          SamplingCallback callback, void* data) {
  FAIL_ON_REQUEST();
  return beta_enabled() ? callback(kConfigurations, 2, data) : Status::kNotImplemented;
}

Status rocprofiler_configure_pc_sampling_service(Handle handle, Handle agent, SamplingMethod method,
                                                 SamplingUnit unit, uint64_t interval,
                                                 Handle buffer, int /*flags*/) {
  FAIL_ON_REQUEST();
  if (!beta_enabled())
    return reject(Status::kNotImplemented, "PC sampling without the beta variable");
  Status status = Status::kSuccess;
  Context* context = context_to_configure(handle, status);
  if (context == nullptr) return status;
  if (agent != used_gpu()) return reject(Status::kError, "PC sampling on another job's GPU");
  for (const Context& other : contexts()) {
    if (other.on_values) return reject(Status::kContextConflict, "PC sampling beside counters");
    if (other.sample_buffer) return reject(Status::kError, "a second PC sampling context");
  }
  for (const SamplingConfiguration& offered : kConfigurations) {
    if (agent != kGpu || method != offered.method || unit != offered.unit ||
        interval < offered.min_interval || interval > offered.max_interval ||
        (offered.flags != 0 && !std::has_single_bit(interval))) {
      continue;
    }
    context->sample_buffer = buffer;
    context->sampling_method = method;
    context->sampling_pid = getpid();
    return status;
  }
  return reject(Status::kNotAvailable, "a PC sampling configuration");
}

const char* rocprofiler_get_pc_sampling_instruction_type_name(uint32_t type) {
  return type == 1 ? "ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_VALU" : nullptr;
}

const char* rocprofiler_get_pc_sampling_instruction_not_issued_reason_name(uint32_t reason) {
  return reason == 0 ? "ROCPROFILER_PC_SAMPLING_INSTRUCTION_NOT_ISSUED_REASON_NONE"
                     : "ROCPROFILER_PC_SAMPLING_INSTRUCTION_NOT_ISSUED_REASON_WAITCNT";
}

Status rocprofiler_configure_dispatch_thread_trace_service(Handle context, Handle agent,
                                                           TraceParameter* parameters, size_t count,
                                                           ChooseTraceCallback choose,
                                                           ShaderDataCallback on_data,
                                                           void* /*data*/) {
  FAIL_ON_REQUEST();
  return configure_trace(context, agent, parameters, count, choose, on_data, 0);
}

Status rocprofiler_configure_device_thread_trace_service(Handle context, Handle agent,
                                                         TraceParameter* parameters, size_t count,
                                                         ShaderDataCallback on_data,
                                                         uint64_t word) {
  FAIL_ON_REQUEST();
  return configure_trace(context, agent, parameters, count, nullptr, on_data, word);
}
