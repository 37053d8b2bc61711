// rocprofiler-sdk's functions, bound at run time.
#pragma once

#include <dlfcn.h>

#include <algorithm>
#include <cstring>
#include <string>
#include <vector>

#include "agent/rocm/sdk_types.h"

namespace waveprof::sdk {

using AgentsCallback = Status (*)(uint32_t version, const void** agents, size_t count, void* data);
// `call_data` is the same word on entry to a call and on exit from it.
using TracingCallback = void (*)(CallbackRecord record, uint64_t* call_data, void* data);
using OperationCallback = int (*)(Kind kind, int32_t operation, void* data);
// `dropped` counts from the buffer's creation.
using BufferCallback = void (*)(Handle context, Handle buffer, RecordHeader** headers, size_t count,
                                void* data, uint64_t dropped);
using CountersCallback = Status (*)(Handle agent, Handle* counters, size_t count, void* data);
using DimensionsCallback = Status (*)(Handle counter, const CounterDimension* all, size_t count,
                                      void* data);
using ChooseCountersCallback = void (*)(CountedDispatch dispatch, Handle* configuration,
                                        uint64_t* dispatch_data, void* data);
using CounterValuesCallback = void (*)(CountedDispatch dispatch, CounterRecord* records,
                                       size_t count, uint64_t dispatch_data, void* data);
using SetCounters = Status (*)(Handle context, Handle configuration);
using DeviceCountersCallback = void (*)(Handle context, Handle agent, SetCounters set, void* data);
using ConfigureTool = ToolFunctions* (*)(uint32_t version, const char* description,
                                         uint32_t priority, ClientId* client);
using SamplingCallback = Status (*)(const SamplingConfiguration* all, size_t count, void* data);
using ChooseTraceCallback = TraceControl (*)(Handle agent, Handle queue, AsyncCorrelation,
                                             uint64_t kernel, uint64_t dispatch, void* data,
                                             uint64_t* trace_data);
using ShaderDataCallback = void (*)(Handle agent, int64_t shader_engine, void* bytes, size_t size,
                                    uint64_t trace_data);

// Each is rocprofiler_<name> in the library.
// clang-format off
#define WAVEPROF_SDK_FUNCTIONS(X)                                                                  \
  X(get_version, Status(uint32_t*, uint32_t*, uint32_t*))                                          \
  X(get_status_string, const char*(Status))                                                        \
  X(is_initialized, Status(int*))                                                                  \
  X(force_configure, Status(ConfigureTool))                                                        \
  X(query_available_agents, Status(uint32_t, AgentsCallback, size_t, void*))                       \
  X(create_context, Status(Handle*))                                                               \
  X(start_context, Status(Handle))                                                                 \
  X(stop_context, Status(Handle))                                                                  \
  X(configure_callback_tracing_service,                                                            \
    Status(Handle, Kind, const int32_t*, size_t, TracingCallback, void*))                          \
  X(query_callback_tracing_kind_operation_name, Status(Kind, int32_t, const char**, uint64_t*))    \
  X(iterate_callback_tracing_kind_operations, Status(Kind, OperationCallback, void*))              \
  X(create_buffer, Status(Handle, size_t, size_t, uint32_t, BufferCallback, void*, Handle*))       \
  X(flush_buffer, Status(Handle))                                                                  \
  X(configure_buffer_tracing_service, Status(Handle, uint32_t, const int32_t*, size_t, Handle))    \
  X(load_counter_definition, Status(const char*, size_t, uint32_t))                                \
  X(iterate_agent_supported_counters, Status(Handle, CountersCallback, void*))                     \
  X(query_counter_info, Status(Handle, uint32_t, void*))                                           \
  X(iterate_counter_dimensions, Status(Handle, DimensionsCallback, void*))                         \
  X(create_counter_config, Status(Handle, Handle*, size_t, Handle*))                               \
  X(configure_callback_dispatch_counting_service,                                                  \
    Status(Handle, ChooseCountersCallback, void*, CounterValuesCallback, void*))                   \
  X(configure_device_counting_service,                                                             \
    Status(Handle, Handle, Handle, DeviceCountersCallback, void*))                                 \
  X(sample_device_counting_service, Status(Handle, uint64_t, uint32_t, CounterRecord*, size_t*))   \
  X(query_record_counter_id, Status(uint64_t, Handle*))                                            \
  X(query_record_dimension_position, Status(uint64_t, uint64_t, size_t*))                          \
  X(query_pc_sampling_agent_configurations, Status(Handle, SamplingCallback, void*))               \
  X(configure_pc_sampling_service,                                                                 \
    Status(Handle, Handle, SamplingMethod, SamplingUnit, uint64_t, Handle, int))                   \
  X(get_pc_sampling_instruction_type_name, const char*(uint32_t))                                  \
  X(get_pc_sampling_instruction_not_issued_reason_name, const char*(uint32_t))                     \
  X(configure_dispatch_thread_trace_service,                                                       \
    Status(Handle, Handle, TraceParameter*, size_t, ChooseTraceCallback, ShaderDataCallback,       \
           void*))                                                                                 \
  X(configure_device_thread_trace_service,                                                         \
    Status(Handle, Handle, TraceParameter*, size_t, ShaderDataCallback, uint64_t))
// clang-format on

// Any of the SDK's texts may be null.
inline const char* or_empty(const char* text) {
  return text != nullptr ? text : "";
}

template <class Signature>
using Pointer = Signature*;

// Stands in for a function that a release lacks, so that only what needs it fails.
template <class... Arguments>
Status absent(Arguments... /*arguments*/) {
  return Status::kNotImplemented;
}
template <class Argument>
const char* absent(Argument /*argument*/) {
  return nullptr;
}

struct Functions {
#define WAVEPROF_DECLARE(name, signature) Pointer<signature> name = absent;
  WAVEPROF_SDK_FUNCTIONS(WAVEPROF_DECLARE)
#undef WAVEPROF_DECLARE

  void bind(void* library) {
#define WAVEPROF_BIND(name, signature)                    \
  if (void* found = dlsym(library, "rocprofiler_" #name)) \
    (name) = reinterpret_cast<decltype(name)>(found);
    WAVEPROF_SDK_FUNCTIONS(WAVEPROF_BIND)
#undef WAVEPROF_BIND
  }

  // As is_supported() takes it; 0 if the library does not say.
  uint32_t version() const {
    uint32_t major = 0;
    uint32_t minor = 0;
    uint32_t patch = 0;
    if (get_version(&major, &minor, &patch) != Status::kSuccess) return 0;
    return 10000 * major + 100 * minor + patch;
  }

  // The file that was bound.
  const char* path() const {
    Dl_info place{};
    return dladdr(reinterpret_cast<void*>(get_version), &place) != 0 ? place.dli_fname : "";
  }

  // CPUs and GPUs. What they point to lasts as long as the SDK. It refuses a caller whose struct
  // is larger than its own, so we ask for the part that every release has.
  Status list_agents(std::vector<Agent>& all) const {
    const auto copy = [](uint32_t, const void** agents, size_t count, void* data) {
      for (size_t index = 0; index < count; ++index) {
        Agent agent{.type = AgentType::kCpu};
        const uint64_t size = *static_cast<const uint64_t*>(agents[index]);
        std::memcpy(&agent, agents[index], std::min(size, sizeof agent));
        if (size < sizeof agent) agent.runtime_visibility = ~uint32_t{0};
        static_cast<std::vector<Agent>*>(data)->push_back(agent);
      }
      return Status::kSuccess;
    };
    return query_available_agents(kAgentVersion, copy, offsetof(Agent, runtime_visibility), &all);
  }

  // The SDK ends the process if it has no definitions: call find_counter_definitions() first.
  Status list_counters(Handle agent, std::vector<CounterInfo>& all) const {
    std::vector<Handle> ids;
    const auto copy = [](Handle, Handle* first, size_t count, void* data) {
      static_cast<std::vector<Handle>*>(data)->assign(first, first + count);
      return Status::kSuccess;
    };
    Status status = iterate_agent_supported_counters(agent, copy, &ids);
    for (size_t index = 0; index < ids.size() && status == Status::kSuccess; ++index) {
      CounterInfo info{};
      status = query_counter_info(ids[index], kCounterInfoVersion, &info);
      info.id = ids[index];
      if (status == Status::kSuccess) all.push_back(info);
    }
    return status;
  }
};

inline std::string text_of_version(uint32_t version) {
  return std::to_string(version / 10000) + "." + std::to_string(version / 100 % 100) + "." +
         std::to_string(version % 100);
}

}  // namespace waveprof::sdk
