// The parts of rocprofiler-sdk's ABI (major version 1) that waveprof uses, so that it builds
// without ROCm. tests/rocm/sdk_abi_check.cpp compares all of it with the SDK's own headers.
//
// The SDK wraps each id in a struct of one 64-bit member, which is passed as a Handle is. Records
// start with their size and only grow at the end; those declared here may stop short of it. What
// has changed in other ways between releases is left out: the counters' second kind of
// information, and where a HIP call's result is.
#pragma once

#include <cstddef>
#include <cstdint>

namespace waveprof::sdk {

using Handle = uint64_t;

inline constexpr uint32_t kMajorVersion = 1;
// A version is 10000 * major + 100 * minor + patch.
constexpr bool is_supported(uint32_t version) {
  return version / 10000 == kMajorVersion;
}

enum class Status : uint32_t {
  kSuccess = 0,
  kError = 1,
  kContextNotFound = 2,
  kBufferNotFound = 3,
  kOperationNotFound = 5,
  kAgentNotFound = 7,
  kCounterNotFound = 8,
  kContextConflict = 12,
  kBufferBusy = 14,
  kAlreadyConfigured = 15,
  kConfigurationLocked = 16,
  kNotImplemented = 17,
  kIncompatibleAbi = 18,
  kInvalidArgument = 19,
  kFinalized = 21,
  kNoDimensions = 23,
  kNotAvailable = 37,
  kExceedsHardwareLimit = 38,
};

struct Dimensions {
  uint32_t x, y, z;
};

// Registration

struct ClientId {
  size_t size;
  const char* name;
  uint32_t handle;
};

struct ToolFunctions {
  size_t size;
  int (*initialize)(void (*finalize)(ClientId), void* data);
  void (*finalize)(void* data);
  void* data;
};

struct AttachFunctions {
  size_t size;
  int (*attach)(void (*detach)(ClientId), Handle* contexts, uint64_t count, void* data);
  void (*detach)(void* data);
  void* data;
};

// Agents

inline constexpr uint32_t kAgentVersion = 1;
enum class AgentType : uint32_t { kCpu = 1, kGpu = 2 };

struct MemoryBank {
  uint32_t heap_type, flags, width, mem_clk_max;
  uint64_t size_in_bytes;
};

struct Agent {
  static constexpr uint32_t kVisibleToHsa = 1;  // in `runtime_visibility`
  static constexpr uint32_t kVisibleToHip = 2;

  uint64_t size;
  Handle id;
  AgentType type;
  uint32_t cpu_cores_count, simd_count, mem_banks_count, caches_count, io_links_count;
  uint32_t cpu_core_id_base, simd_id_base, max_waves_per_simd, lds_size_in_kb, gds_size_in_kb;
  uint32_t num_gws, wave_front_size, num_xcc, cu_count, array_count, num_shader_banks;
  uint32_t simd_arrays_per_engine, cu_per_simd_array, simd_per_cu, max_slots_scratch_cu;
  uint32_t gfx_target_version;
  uint16_t vendor_id, device_id;
  uint32_t location_id, domain, drm_render_minor, num_sdma_engines, num_sdma_xgmi_engines;
  uint32_t num_sdma_queues_per_engine, num_cp_queues;
  uint32_t max_engine_clk_ccompute, max_engine_clk_fcompute, sdma_fw_version, fw_version;
  uint32_t capability, cu_per_engine, max_waves_per_cu, family_id;
  uint32_t workgroup_max_size, grid_max_size;
  uint64_t local_mem_size, hive_id, gpu_id;
  Dimensions workgroup_max_dim, grid_max_dim;
  const MemoryBank* mem_banks;
  const void *caches, *io_links;
  const char *name, *vendor_name, *product_name, *model_name;
  uint32_t node_id;
  int32_t logical_node_id, logical_node_type_id;
  uint32_t runtime_visibility;
  uint64_t unique_id;  // the start of its UUID
};

// Tracing by callback

enum class Kind : uint32_t {
  kHsaCore = 1,
  kHsaAmd = 2,
  kHsaImage = 3,
  kHsaFinalizer = 4,
  kHipRuntime = 5,
  kHipCompiler = 6,
  kMarker = 7,
  kMarkerControl = 8,
  kMarkerName = 9,
  kCodeObject = 10,
  kDispatch = 12,
  kCopy = 13,
  kRccl = 14,
  kAllocation = 16,
  kRuntimeStart = 17,
  kRocDecode = 18,
  kRocJpeg = 19,
};

// For code objects, entering is loading.
enum class Phase : uint32_t { kNone, kEnter, kExit };

// The operations of each kind.
enum : int32_t { kLoadCodeObject = 1, kRegisterKernel = 2 };
enum : int32_t { kDispatchEnqueue = 1, kDispatchComplete = 2 };
enum : int32_t { kHostToHost = 1, kHostToDevice, kDeviceToHost, kDeviceToDevice };
enum : int32_t { kAllocate = 1, kAllocateVirtual, kFree, kFreeVirtual };
enum : int32_t { kAllocateScratch = 1, kFreeScratch, kReclaimScratch };
enum : int32_t { kHsaStarted = 1 };
enum : int32_t { kMark, kRangePush, kRangePop, kRangeStart, kRangeStop };
enum : int32_t { kPause, kResume };
enum : int32_t { kNameThread = 0, kNameDevice = 2, kNameStream = 3 };

struct Correlation {
  uint64_t internal, external, ancestor;
};

struct AsyncCorrelation {
  uint64_t internal, external;
};

struct CallbackRecord {
  Handle context_id;
  uint64_t thread_id;
  Correlation correlation_id;
  Kind kind;
  int32_t operation;
  Phase phase;
  void* payload;
};

enum class Storage : uint32_t { kFile = 1, kMemory = 2 };

struct CodeObjectLoad {
  uint64_t size, code_object_id;
  Handle agent_id, hsa_agent;
  const char* uri;
  uint64_t load_base, load_size;
  int64_t load_delta;
  Storage storage_type;
  uint64_t memory_base, memory_size;  // of kMemory
};

struct KernelSymbol {
  uint64_t size, kernel_id, code_object_id;
  const char* kernel_name;
  uint64_t kernel_object;
  uint32_t kernarg_segment_size, kernarg_segment_alignment;
  uint32_t group_segment_size, private_segment_size;
  uint32_t sgpr_count, arch_vgpr_count, accum_vgpr_count;
  int64_t kernel_code_entry_byte_offset;
  uint64_t kernel_address;
};

struct DispatchInfo {
  uint64_t size;
  Handle agent_id, queue_id;
  uint64_t kernel_id, dispatch_id;
  uint32_t private_segment_size, group_segment_size;
  Dimensions workgroup_size, grid_size;
  uint8_t reserved_padding[56];
};

struct DispatchData {
  uint64_t size, start_timestamp, end_timestamp;
  DispatchInfo dispatch_info;
};

struct CopyData {
  uint64_t size, start_timestamp, end_timestamp;
  Handle dst_agent_id, src_agent_id;
  uint64_t bytes, dst_address, src_address;
};

struct AllocationData {
  uint64_t size, start_timestamp, end_timestamp;
  Handle agent_id;
  uint64_t address, allocation_size;
};

// A HIP call's arguments follow this, laid out as a struct of its parameters would be.
struct HipCallData {
  uint64_t size;
};

// The arguments of any ROCTx call: a text or a range's id, then what a name is for.
struct MarkerData {
  uint64_t size;
  union {
    const char* text;
    uint64_t range;
  };
  uint64_t subject;
  uint64_t retval;
};

// Buffers

inline constexpr uint32_t kLosslessPolicy = 2;
enum : uint32_t { kScratchRecords = 12, kDroppedDriverEvents = 28, kMigrationRecords = 29 };
enum class Category : uint32_t { kTracing = 1, kPcSampling = 2 };

struct RecordHeader {
  Category category;
  uint32_t kind;
  void* payload;
};

struct ScratchRecord {
  uint64_t size;
  uint32_t kind;
  int32_t operation;
  Correlation correlation_id;
  Handle agent_id, queue_id;
  uint64_t thread_id, start_timestamp, end_timestamp;
  uint32_t flags;
  uint64_t allocation_size;  // after ROCm 7.0
};

struct MigrationRecord {
  uint64_t size;
  uint32_t kind;
  int32_t operation;
  uint64_t start_timestamp, end_timestamp;
  uint32_t pid;
  uint64_t start_address, end_address;
  Handle src_agent, dst_agent, prefetch_agent, preferred_agent;
  int32_t error_code;
};

struct DroppedEventsRecord {
  uint64_t size;
  uint32_t kind;
  int32_t operation;
  uint64_t timestamp;
  uint32_t pid, count;
};

// Counters

inline constexpr uint32_t kCounterInfoVersion = 1;
inline constexpr uint32_t kAppendDefinitions = 2;

struct CounterInfo {
  Handle id;
  const char *name, *description, *block, *expression;
  uint8_t is_constant : 1, is_derived : 1;
};

struct CounterDimension {
  const char* name;
  size_t instance_size;
  uint64_t id;
};

struct CountedDispatch {
  uint64_t size;
  AsyncCorrelation correlation_id;
  uint64_t start_timestamp, end_timestamp;
  DispatchInfo dispatch_info;
};

struct CounterRecord {
  uint64_t id;
  double counter_value;
  uint64_t dispatch_id, user_data;
  Handle agent_id;
};

// PC sampling

enum class SamplingMethod : uint32_t { kStochastic = 1, kHostTrap = 2 };
enum class SamplingUnit : uint32_t { kInstructions = 1, kCycles = 2, kTime = 3 };
inline constexpr uint64_t kIntervalIsPowerOfTwo = 1;
enum : uint32_t { kInvalidSample = 1, kHostTrapSample, kStochasticSample };

struct SamplingConfiguration {
  uint64_t size;
  SamplingMethod method;
  SamplingUnit unit;
  size_t min_interval, max_interval;
  uint64_t flags;
};

struct ProgramCounter {
  uint64_t code_object_id, code_object_offset;
};

struct HostTrapSample {
  uint64_t size, hw_id;
  ProgramCounter pc;
  uint64_t exec_mask, timestamp, dispatch_id;
  AsyncCorrelation correlation_id;
  Dimensions workgroup_id;
  uint32_t wave_in_group : 8;
};

struct StochasticSample {
  static constexpr uint8_t kHasMemoryCounters = 1;  // in `flags`
  static constexpr uint32_t kReasonMask = 0xf;      // in `snapshot`
  static constexpr uint32_t kDualIssue = 1 << 27;

  uint64_t size;
  uint8_t flags, wave_in_group;
  uint8_t wave_issued : 1, inst_type : 5;
  uint64_t hw_id;
  ProgramCounter pc;
  uint64_t exec_mask;
  Dimensions workgroup_id;
  uint32_t wave_count;
  uint64_t timestamp, dispatch_id;
  AsyncCorrelation correlation_id;
  uint32_t snapshot, memory_counters;
};

// Thread trace

enum class TraceSetting : uint32_t {
  kTargetUnit,
  kShaderEngineMask,
  kBufferSize,
  kSimdSelect,
  kCounterPeriod,
  kCounter,
  kSerializeAll,
  kCounterExcludeMask,  // these two came after 1.0.0
  kNoDetail,
};
enum class TraceControl : uint32_t { kNone = 0, kStartAndStop = 3 };

struct TraceParameter {
  TraceSetting type;
  uint64_t value;  // or a counter's id
  uint64_t simd_mask : 4;
};

// Later SDKs hand trace data over in this, not in separate arguments.
struct ShaderData {
  uint64_t size;
  void* data;
  uint64_t data_size;
  int64_t shader_engine_id;
  uint64_t chunk_index, read_offset;
  Handle agent;
  uint32_t flags;
};

}  // namespace waveprof::sdk
