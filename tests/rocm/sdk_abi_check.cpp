// Compiles only if every size, offset, constant and signature that waveprof declares for
// rocprofiler-sdk agrees with the SDK's own headers. test_sdk_abi.py builds and runs it.
#include <rocprofiler-sdk/experimental/counters.h>
#include <rocprofiler-sdk/experimental/thread-trace/agent.h>
#include <rocprofiler-sdk/experimental/thread-trace/dispatch.h>
#include <rocprofiler-sdk/registration.h>
#include <rocprofiler-sdk/rocprofiler.h>
#if __has_include(<rocprofiler-sdk/experimental/registration.h>)
#include <rocprofiler-sdk/experimental/registration.h>
#define HAS_ATTACH
#endif

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <type_traits>

#include "agent/rocm/hip_calls.h"
#include "agent/rocm/sdk_functions.h"

using namespace waveprof::sdk;

static_assert(ROCPROFILER_VERSION_MAJOR == kMajorVersion);

#define SAME(ours, theirs) static_assert(static_cast<long>(ours) == ROCPROFILER_##theirs)
SAME(Status::kSuccess, STATUS_SUCCESS);
SAME(Status::kError, STATUS_ERROR);
SAME(Status::kContextNotFound, STATUS_ERROR_CONTEXT_NOT_FOUND);
SAME(Status::kBufferNotFound, STATUS_ERROR_BUFFER_NOT_FOUND);
SAME(Status::kOperationNotFound, STATUS_ERROR_OPERATION_NOT_FOUND);
SAME(Status::kAgentNotFound, STATUS_ERROR_AGENT_NOT_FOUND);
SAME(Status::kCounterNotFound, STATUS_ERROR_COUNTER_NOT_FOUND);
SAME(Status::kContextConflict, STATUS_ERROR_CONTEXT_CONFLICT);
SAME(Status::kAlreadyConfigured, STATUS_ERROR_SERVICE_ALREADY_CONFIGURED);
SAME(Status::kConfigurationLocked, STATUS_ERROR_CONFIGURATION_LOCKED);
SAME(Status::kNotImplemented, STATUS_ERROR_NOT_IMPLEMENTED);
SAME(Status::kInvalidArgument, STATUS_ERROR_INVALID_ARGUMENT);
SAME(Status::kBufferBusy, STATUS_ERROR_BUFFER_BUSY);
SAME(Status::kIncompatibleAbi, STATUS_ERROR_INCOMPATIBLE_ABI);
SAME(Status::kNoDimensions, STATUS_ERROR_DIM_NOT_FOUND);
SAME(Status::kFinalized, STATUS_ERROR_FINALIZED);
SAME(Status::kNotAvailable, STATUS_ERROR_NOT_AVAILABLE);
SAME(Status::kExceedsHardwareLimit, STATUS_ERROR_EXCEEDS_HW_LIMIT);

SAME(Kind::kHsaCore, CALLBACK_TRACING_HSA_CORE_API);
SAME(Kind::kHsaAmd, CALLBACK_TRACING_HSA_AMD_EXT_API);
SAME(Kind::kHsaImage, CALLBACK_TRACING_HSA_IMAGE_EXT_API);
SAME(Kind::kHsaFinalizer, CALLBACK_TRACING_HSA_FINALIZE_EXT_API);
SAME(Kind::kHipRuntime, CALLBACK_TRACING_HIP_RUNTIME_API);
SAME(Kind::kHipCompiler, CALLBACK_TRACING_HIP_COMPILER_API);
SAME(Kind::kMarker, CALLBACK_TRACING_MARKER_CORE_API);
SAME(Kind::kMarkerControl, CALLBACK_TRACING_MARKER_CONTROL_API);
SAME(Kind::kMarkerName, CALLBACK_TRACING_MARKER_NAME_API);
SAME(Kind::kCodeObject, CALLBACK_TRACING_CODE_OBJECT);
SAME(Kind::kDispatch, CALLBACK_TRACING_KERNEL_DISPATCH);
SAME(Kind::kCopy, CALLBACK_TRACING_MEMORY_COPY);
SAME(Kind::kRccl, CALLBACK_TRACING_RCCL_API);
SAME(Kind::kAllocation, CALLBACK_TRACING_MEMORY_ALLOCATION);
SAME(Kind::kRocDecode, CALLBACK_TRACING_ROCDECODE_API);
SAME(Kind::kRocJpeg, CALLBACK_TRACING_ROCJPEG_API);
SAME(Kind::kRuntimeStart, CALLBACK_TRACING_RUNTIME_INITIALIZATION);

SAME(kLoadCodeObject, CODE_OBJECT_LOAD);
SAME(kRegisterKernel, CODE_OBJECT_DEVICE_KERNEL_SYMBOL_REGISTER);
SAME(kDispatchEnqueue, KERNEL_DISPATCH_ENQUEUE);
SAME(kDispatchComplete, KERNEL_DISPATCH_COMPLETE);
SAME(kHostToHost, MEMORY_COPY_HOST_TO_HOST);
SAME(kHostToDevice, MEMORY_COPY_HOST_TO_DEVICE);
SAME(kDeviceToHost, MEMORY_COPY_DEVICE_TO_HOST);
SAME(kDeviceToDevice, MEMORY_COPY_DEVICE_TO_DEVICE);
SAME(kAllocate, MEMORY_ALLOCATION_ALLOCATE);
SAME(kAllocateVirtual, MEMORY_ALLOCATION_VMEM_ALLOCATE);
SAME(kFree, MEMORY_ALLOCATION_FREE);
SAME(kFreeVirtual, MEMORY_ALLOCATION_VMEM_FREE);
SAME(kAllocateScratch, SCRATCH_MEMORY_ALLOC);
SAME(kFreeScratch, SCRATCH_MEMORY_FREE);
SAME(kReclaimScratch, SCRATCH_MEMORY_ASYNC_RECLAIM);
SAME(kHsaStarted, RUNTIME_INITIALIZATION_HSA);
SAME(kMark, MARKER_CORE_API_ID_roctxMarkA);
SAME(kRangePush, MARKER_CORE_API_ID_roctxRangePushA);
SAME(kRangePop, MARKER_CORE_API_ID_roctxRangePop);
SAME(kRangeStart, MARKER_CORE_API_ID_roctxRangeStartA);
SAME(kRangeStop, MARKER_CORE_API_ID_roctxRangeStop);
SAME(kPause, MARKER_CONTROL_API_ID_roctxProfilerPause);
SAME(kResume, MARKER_CONTROL_API_ID_roctxProfilerResume);
SAME(kNameThread, MARKER_NAME_API_ID_roctxNameOsThread);
SAME(kNameDevice, MARKER_NAME_API_ID_roctxNameHipDevice);
SAME(kNameStream, MARKER_NAME_API_ID_roctxNameHipStream);

SAME(kAgentVersion, AGENT_INFO_VERSION_0);
SAME(AgentType::kCpu, AGENT_TYPE_CPU);
SAME(AgentType::kGpu, AGENT_TYPE_GPU);
SAME(Phase::kNone, CALLBACK_PHASE_NONE);
SAME(Phase::kEnter, CALLBACK_PHASE_ENTER);
SAME(Phase::kEnter, CALLBACK_PHASE_LOAD);
SAME(Phase::kExit, CALLBACK_PHASE_EXIT);
SAME(Storage::kFile, CODE_OBJECT_STORAGE_TYPE_FILE);
SAME(Storage::kMemory, CODE_OBJECT_STORAGE_TYPE_MEMORY);
SAME(kLosslessPolicy, BUFFER_POLICY_LOSSLESS);
SAME(kScratchRecords, BUFFER_TRACING_SCRATCH_MEMORY);
SAME(kDroppedDriverEvents, BUFFER_TRACING_KFD_EVENT_DROPPED_EVENTS);
SAME(kMigrationRecords, BUFFER_TRACING_KFD_PAGE_MIGRATE);
SAME(Category::kTracing, BUFFER_CATEGORY_TRACING);
SAME(Category::kPcSampling, BUFFER_CATEGORY_PC_SAMPLING);
SAME(kCounterInfoVersion, COUNTER_INFO_VERSION_0);
SAME(kAppendDefinitions, COUNTER_FLAG_APPEND_DEFINITION);

SAME(SamplingMethod::kStochastic, PC_SAMPLING_METHOD_STOCHASTIC);
SAME(SamplingMethod::kHostTrap, PC_SAMPLING_METHOD_HOST_TRAP);
SAME(SamplingUnit::kInstructions, PC_SAMPLING_UNIT_INSTRUCTIONS);
SAME(SamplingUnit::kCycles, PC_SAMPLING_UNIT_CYCLES);
SAME(SamplingUnit::kTime, PC_SAMPLING_UNIT_TIME);
SAME(kIntervalIsPowerOfTwo, PC_SAMPLING_CONFIGURATION_FLAGS_INTERVAL_POW2);
SAME(kInvalidSample, PC_SAMPLING_RECORD_INVALID_SAMPLE);
SAME(kHostTrapSample, PC_SAMPLING_RECORD_HOST_TRAP_V0_SAMPLE);
SAME(kStochasticSample, PC_SAMPLING_RECORD_STOCHASTIC_V0_SAMPLE);

SAME(TraceSetting::kTargetUnit, THREAD_TRACE_PARAMETER_TARGET_CU);
SAME(TraceSetting::kShaderEngineMask, THREAD_TRACE_PARAMETER_SHADER_ENGINE_MASK);
SAME(TraceSetting::kBufferSize, THREAD_TRACE_PARAMETER_BUFFER_SIZE);
SAME(TraceSetting::kSimdSelect, THREAD_TRACE_PARAMETER_SIMD_SELECT);
SAME(TraceSetting::kCounterPeriod, THREAD_TRACE_PARAMETER_PERFCOUNTERS_CTRL);
SAME(TraceSetting::kCounter, THREAD_TRACE_PARAMETER_PERFCOUNTER);
SAME(TraceSetting::kSerializeAll, THREAD_TRACE_PARAMETER_SERIALIZE_ALL);
SAME(TraceControl::kNone, THREAD_TRACE_CONTROL_NONE);
SAME(TraceControl::kStartAndStop, THREAD_TRACE_CONTROL_START_AND_STOP);

#define RENAMED(ours, theirs)                                       \
  static_assert(offsetof(Ours, ours) == offsetof(Theirs, theirs) && \
                sizeof(Ours{}.ours) == sizeof(std::declval<Theirs>().theirs));
// Applies to up to eight fields that have the SDK's names.
#define FIELDS(...) __VA_OPT__(FIELDS_1(__VA_ARGS__))
#define FIELDS_1(field, ...) RENAMED(field, field) __VA_OPT__(FIELDS_2(__VA_ARGS__))
#define FIELDS_2(field, ...) RENAMED(field, field) __VA_OPT__(FIELDS_3(__VA_ARGS__))
#define FIELDS_3(field, ...) RENAMED(field, field) __VA_OPT__(FIELDS_4(__VA_ARGS__))
#define FIELDS_4(field, ...) RENAMED(field, field) __VA_OPT__(FIELDS_5(__VA_ARGS__))
#define FIELDS_5(field, ...) RENAMED(field, field) __VA_OPT__(FIELDS_6(__VA_ARGS__))
#define FIELDS_6(field, ...) RENAMED(field, field) __VA_OPT__(FIELDS_7(__VA_ARGS__))
#define FIELDS_7(field, ...) RENAMED(field, field) __VA_OPT__(FIELDS_8(__VA_ARGS__))
#define FIELDS_8(field, ...) RENAMED(field, field) __VA_ARGS__
// Ours may stop short of a record that the SDK owns, but never be longer.
#define LAYOUT(ours, theirs, ...)                  \
  namespace of_##ours {                            \
    using Ours = ours;                             \
    using Theirs = rocprofiler_##theirs##_t;       \
    static_assert(sizeof(Ours) <= sizeof(Theirs)); \
    __VA_ARGS__                                    \
  }
// For what is passed by value, in arrays, or in memory of ours.
#define WHOLE static_assert(sizeof(Ours) == sizeof(Theirs));

// clang-format off
LAYOUT(Dimensions, dim3, WHOLE FIELDS(x, y, z))
LAYOUT(ClientId, client_id, WHOLE FIELDS(size, name, handle))
LAYOUT(ToolFunctions, tool_configure_result, WHOLE FIELDS(size, initialize, finalize)
  RENAMED(data, tool_data))
#ifdef HAS_ATTACH
LAYOUT(AttachFunctions, tool_configure_attach_result, WHOLE FIELDS(size)
  RENAMED(attach, tool_attach) RENAMED(detach, tool_detach) RENAMED(data, tool_data))
#endif
LAYOUT(MemoryBank, agent_mem_bank, WHOLE
  FIELDS(heap_type, flags, width, mem_clk_max, size_in_bytes))
LAYOUT(Agent, agent_v0,
  FIELDS(size, id, type, cpu_cores_count, simd_count, mem_banks_count, caches_count)
  FIELDS(io_links_count, cpu_core_id_base, simd_id_base, max_waves_per_simd, lds_size_in_kb)
  FIELDS(gds_size_in_kb, num_gws, wave_front_size, num_xcc, cu_count, array_count)
  FIELDS(num_shader_banks, simd_arrays_per_engine, cu_per_simd_array, simd_per_cu)
  FIELDS(max_slots_scratch_cu, gfx_target_version, vendor_id, device_id, location_id, domain)
  FIELDS(drm_render_minor, num_sdma_engines, num_sdma_xgmi_engines, num_sdma_queues_per_engine)
  FIELDS(num_cp_queues, max_engine_clk_ccompute, max_engine_clk_fcompute, sdma_fw_version)
  FIELDS(fw_version, capability, cu_per_engine, max_waves_per_cu, family_id, workgroup_max_size)
  FIELDS(grid_max_size, local_mem_size, hive_id, gpu_id, workgroup_max_dim, grid_max_dim)
  FIELDS(mem_banks, caches, io_links, name, vendor_name, product_name, model_name, node_id)
  FIELDS(logical_node_id, logical_node_type_id, runtime_visibility)
  static_assert(offsetof(Ours, unique_id) == offsetof(Theirs, uuid));)
LAYOUT(Correlation, correlation_id, WHOLE FIELDS(internal, external, ancestor))
LAYOUT(AsyncCorrelation, async_correlation_id, WHOLE FIELDS(internal, external))
LAYOUT(CallbackRecord, callback_tracing_record, WHOLE
  FIELDS(context_id, thread_id, correlation_id, kind, operation, phase, payload))
LAYOUT(CodeObjectLoad, callback_tracing_code_object_load_data,
  FIELDS(size, code_object_id, agent_id, hsa_agent, uri, load_base, load_size, load_delta)
  FIELDS(storage_type, memory_base, memory_size))
LAYOUT(KernelSymbol, callback_tracing_code_object_kernel_symbol_register_data,
  FIELDS(size, kernel_id, code_object_id, kernel_name, kernel_object, kernarg_segment_size)
  FIELDS(kernarg_segment_alignment, group_segment_size, private_segment_size, sgpr_count)
  FIELDS(arch_vgpr_count, accum_vgpr_count, kernel_code_entry_byte_offset, kernel_address))
LAYOUT(DispatchInfo, kernel_dispatch_info, WHOLE
  FIELDS(size, agent_id, queue_id, kernel_id, dispatch_id, private_segment_size)
  FIELDS(group_segment_size, workgroup_size, grid_size))
LAYOUT(DispatchData, callback_tracing_kernel_dispatch_data,
  FIELDS(size, start_timestamp, end_timestamp, dispatch_info))
LAYOUT(CopyData, callback_tracing_memory_copy_data,
  FIELDS(size, start_timestamp, end_timestamp, dst_agent_id, src_agent_id, bytes, dst_address)
  FIELDS(src_address))
LAYOUT(AllocationData, callback_tracing_memory_allocation_data,
  FIELDS(size, start_timestamp, end_timestamp, agent_id, address, allocation_size))
LAYOUT(MarkerData, callback_tracing_marker_api_data, FIELDS(size, retval)
  RENAMED(text, args.roctxRangePushA.message) RENAMED(range, args.roctxRangeStop.id)
  RENAMED(subject, args.roctxNameHipStream.stream))
LAYOUT(RecordHeader, record_header, WHOLE FIELDS(category, kind, payload))
// The collector reads the last field only if the record's size says that it is there.
namespace of_ScratchRecord {
using Ours = ScratchRecord;
using Theirs = rocprofiler_buffer_tracing_scratch_memory_record_t;
FIELDS(size, kind, operation, correlation_id, agent_id, queue_id, thread_id, start_timestamp)
FIELDS(end_timestamp, flags)
template <class Record>
constexpr size_t kSizeOffset = sizeof(Record);
template <class Record>
  requires requires(Record record) { record.allocation_size; }
constexpr size_t kSizeOffset<Record> = offsetof(Record, allocation_size);
static_assert(kSizeOffset<Ours> == kSizeOffset<Theirs>);
}
LAYOUT(MigrationRecord, buffer_tracing_kfd_page_migrate_record,
  FIELDS(size, kind, operation, start_timestamp, end_timestamp, pid, start_address, end_address)
  FIELDS(src_agent, dst_agent, prefetch_agent, preferred_agent, error_code))
LAYOUT(DroppedEventsRecord, buffer_tracing_kfd_event_dropped_events_record,
  FIELDS(size, kind, operation, timestamp, pid, count))
LAYOUT(CounterInfo, counter_info_v0, WHOLE FIELDS(id, name, description, block, expression))
LAYOUT(CounterDimension, counter_record_dimension_info, WHOLE FIELDS(name, instance_size, id))
LAYOUT(CountedDispatch, dispatch_counting_service_data, WHOLE
  FIELDS(size, correlation_id, start_timestamp, end_timestamp, dispatch_info))
LAYOUT(CounterRecord, counter_record, WHOLE
  FIELDS(id, counter_value, dispatch_id, user_data, agent_id))
LAYOUT(SamplingConfiguration, pc_sampling_configuration, WHOLE
  FIELDS(size, method, unit, min_interval, max_interval, flags))
LAYOUT(ProgramCounter, pc, WHOLE FIELDS(code_object_id, code_object_offset))
LAYOUT(HostTrapSample, pc_sampling_record_host_trap_v0,
  FIELDS(size, hw_id, pc, exec_mask, timestamp, dispatch_id, correlation_id, workgroup_id))
LAYOUT(StochasticSample, pc_sampling_record_stochastic_v0,
  FIELDS(size, flags, wave_in_group, hw_id, pc, exec_mask, workgroup_id, wave_count)
  FIELDS(timestamp, dispatch_id, correlation_id, snapshot, memory_counters))
LAYOUT(TraceParameter, thread_trace_parameter, WHOLE FIELDS(type, value))
// clang-format on

using Arguments = rocprofiler_hip_api_args_t;
static_assert(offsetof(rocprofiler_callback_tracing_hip_api_data_t, args) == sizeof(HipCallData));
#define AT(argument, offset) static_assert(offsetof(Arguments, argument) == (offset));
#define STREAM(function, role, offset) AT(function.stream, offset)
WAVEPROF_HIP_STREAM_CALLS(STREAM)
// clang-format off
AT(hipLaunchKernel_spt.stream, 48) AT(hipMemcpyAsync_spt.stream, 32)
AT(hipLaunchKernel.function_address, 0) AT(hipModuleLaunchKernel.func, 0)
AT(hipLaunchKernelExC.config, 0) AT(hipLaunchKernelExC.fPtr, 8)
AT(hipDrvLaunchKernelEx.config, 0) AT(hipDrvLaunchKernelEx.f, 8)
AT(hipEventRecord.event, 0) AT(hipEventRecordWithFlags.event, 0) AT(hipEventDestroy.event, 0)
AT(hipEventSynchronize.event, 0) AT(hipStreamWaitEvent.event, 8)
AT(hipStreamEndCapture.pGraph, 8) AT(hipGraphLaunch.graphExec, 0)
AT(hipGraphInstantiate.pGraphExec, 0) AT(hipGraphInstantiate.graph, 8)
AT(hipGraphInstantiateWithFlags.pGraphExec, 0) AT(hipGraphInstantiateWithFlags.graph, 8)
AT(hipGraphInstantiateWithParams.pGraphExec, 0) AT(hipGraphInstantiateWithParams.graph, 8)
AT(hipGraphExecUpdate.hGraphExec, 0) AT(hipGraphExecUpdate.hGraph, 8)
AT(hipGraphClone.pGraphClone, 0) AT(hipGraphClone.originalGraph, 8)
AT(hipMalloc.size, 8) AT(hipExtMallocWithFlags.sizeBytes, 8)
    // clang-format on
    static_assert(offsetof(hipLaunchConfig_t, stream) == waveprof::rocm::kStreamInConfiguration);
static_assert(offsetof(HIP_LAUNCH_CONFIG, hStream) == waveprof::rocm::kStreamInConfiguration);
static_assert(hipErrorOutOfMemory == 2);

// Two types are passed alike if they have the same size and kind, and functions if all theirs are.
template <class Ours, class Theirs>
struct Alike
    : std::bool_constant<sizeof(Ours) == sizeof(Theirs) &&
                         std::is_floating_point_v<Ours> == std::is_floating_point_v<Theirs>> {};
template <>
struct Alike<void, void> : std::true_type {};
template <class OurResult, class... Ours, class TheirResult, class... Theirs>
struct Alike<OurResult (*)(Ours...), TheirResult (*)(Theirs...)>
    : std::conjunction<Alike<OurResult, TheirResult>, Alike<Ours, Theirs>...> {};

// The shader data callback changed later, and the tool takes each of its forms.
#if ROCPROFILER_VERSION_MINOR > 1
template <>
struct Alike<ShaderDataCallback, rocprofiler_thread_trace_shader_data_callback_t> : std::true_type {
};
#endif

#define SIGNATURE(name, signature) \
  static_assert(Alike<decltype(Functions::name), decltype(&rocprofiler_##name)>::value);
WAVEPROF_SDK_FUNCTIONS(SIGNATURE)

// Bit-fields have no offsets, so they are set in theirs and read in ours.
template <class Ours, class Theirs>
Ours as(const Theirs& theirs) {
  Ours ours{};
  std::memcpy(static_cast<void*>(&ours), &theirs, sizeof ours);
  return ours;
}

bool bit_fields_agree() {
  rocprofiler_pc_sampling_record_stochastic_v0_t stochastic{};
  stochastic.flags.has_memory_counter = 1;
  stochastic.wave_issued = 1;
  stochastic.inst_type = 9;
  stochastic.snapshot.reason_not_issued = 15;
  stochastic.snapshot.dual_issue_valu = 1;
  const auto sample = as<StochasticSample>(stochastic);
  rocprofiler_pc_sampling_record_host_trap_v0_t host_trap{};
  host_trap.wave_in_group = 200;
  rocprofiler_counter_info_v0_t counter{};
  counter.is_derived = 1;
  rocprofiler_thread_trace_parameter_t parameter{};
  parameter.counter_id.handle = 7;
  parameter.simd_mask = 5;
  rocprofiler_agent_runtime_visiblity_t visibility{};
  visibility.hip = 1;
  return as<uint32_t>(visibility) == Agent::kVisibleToHip &&
         sample.flags == StochasticSample::kHasMemoryCounters && sample.wave_issued == 1 &&
         sample.inst_type == 9 &&
         sample.snapshot == (StochasticSample::kReasonMask | StochasticSample::kDualIssue) &&
         as<HostTrapSample>(host_trap).wave_in_group == 200 &&
         as<CounterInfo>(counter).is_derived && !as<CounterInfo>(counter).is_constant &&
         as<TraceParameter>(parameter).value == 7 && as<TraceParameter>(parameter).simd_mask == 5;
}

int main() {
  std::printf("%d.%d.%d\n", ROCPROFILER_VERSION_MAJOR, ROCPROFILER_VERSION_MINOR,
              ROCPROFILER_VERSION_PATCH);
  return bit_fields_agree() ? EXIT_SUCCESS : EXIT_FAILURE;
}
