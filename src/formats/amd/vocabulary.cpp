#include "formats/amd/vocabulary.h"

#include <algorithm>

#include "base/text.h"

namespace waveprof::formats {
namespace {

constexpr GroupNames kGroups[kGroupCount] = {
    {"HSA_API", "hsa_api", "hsa_api"},
    {"HIP_API", "hip_api", "hip_api"},
    {"MARKER_API", "marker_api", "marker_api"},
    {"KERNEL_DISPATCH", "kernel", "kernel_dispatch"},
    {"MEMORY_COPY", "memory_copy", "memory_copy"},
    {"SCRATCH_MEMORY", "scratch_memory", "scratch_memory"},
    {"RCCL_API", "rccl_api", "rccl_api"},
    {"MEMORY_ALLOCATION", "memory_allocation", "memory_allocation"},
    {"ROCDECODE_API", "rocdecode_api", "rocdecode_api"},
    {"ROCJPEG_API", "rocjpeg_api", "rocjpeg_api"},
    {"OTHER_API", "other_api", "other_api"},
    {"FUNCTION_CALL", "function_call", "function_call"},
};

struct DomainNames {
  Domain domain;
  Group group;
  std::string_view category;
  std::string_view keyword;  // the first one that a category contains gives its domain
};

constexpr DomainNames kDomains[] = {
    {Domain::kKokkos, Group::kMarker, "MARKER_KOKKOS_API", "KOKKOS"},
    {Domain::kRange, Group::kMarker, "MARKER_CORE_RANGE_API", "MARKER"},
    {Domain::kRange, Group::kMarker, "", "USER"},
    {Domain::kHipCompiler, Group::kHip, "HIP_COMPILER_API_EXT", "HIP_COMPILER"},
    {Domain::kHipRuntime, Group::kHip, "HIP_RUNTIME_API_EXT", "HIP_"},
    {Domain::kHsaAmd, Group::kHsa, "HSA_AMD_EXT_API", "HSA_AMD"},
    {Domain::kHsaImage, Group::kHsa, "HSA_IMAGE_EXT_API", "HSA_IMAGE"},
    {Domain::kHsaFinalizer, Group::kHsa, "HSA_FINALIZE_EXT_API", "HSA_FINALIZE"},
    {Domain::kHsaCore, Group::kHsa, "HSA_CORE_API", "HSA_"},
    {Domain::kCudaRuntime, Group::kHip, "CUDA_RUNTIME_API", "CUDA_RUNTIME"},
    {Domain::kCudaDriver, Group::kHsa, "CUDA_DRIVER_API", "CUDA_DRIVER"},
    {Domain::kRccl, Group::kRccl, "RCCL_API", "RCCL"},
    {Domain::kNccl, Group::kRccl, "NCCL_API", "NCCL"},
    {Domain::kRocDecode, Group::kRocDecode, "ROCDECODE_API", "ROCDECODE"},
    {Domain::kRocJpeg, Group::kRocJpeg, "ROCJPEG_API", "ROCJPEG"},
    {Domain::kMpi, Group::kOtherApi, "MPI_API", "MPI"},
    {Domain::kOpenMp, Group::kOtherApi, "OMPT", "OMPT"},
    {Domain::kPthread, Group::kOtherApi, "PTHREAD_API", "PTHREAD"},
    {Domain::kPython, Group::kCalls, "PYTHON_CALL", "PYTHON"},
    {Domain::kOperator, Group::kCalls, "OPERATOR_CALL", "OPERATOR"},
    {Domain::kFunction, Group::kCalls, "FUNCTION_CALL", "FUNCTION"},
    {Domain::kFunction, Group::kCalls, "", "HOST"},
    {Domain::kOtherApi, Group::kOtherApi, "OTHER_API", ""},
};

const DomainNames& names_of(Domain domain) {
  return *std::find_if(std::begin(kDomains), std::end(kDomains) - 1,
                       [&](const DomainNames& names) { return names.domain == domain; });
}

}  // namespace

const GroupNames& names_of(Group group) {
  return kGroups[static_cast<size_t>(group)];
}

Group group_of(Domain domain) {
  return names_of(domain).group;
}

std::string_view category_of(Domain domain) {
  return names_of(domain).category;
}

Domain domain_of(std::string_view category) {
  const std::string upper = to_upper(category);
  for (const DomainNames& names : kDomains) {
    if (contains(upper, names.keyword)) return names.domain;
  }
  return Domain::kOtherApi;
}

CopyKind copy_kind_of(std::string_view direction) {
  for (uint32_t i = 1; i <= index_of(CopyKind::kMemset); ++i) {
    // Early versions leave out the MEMORY_COPY_ in front.
    if (direction.size() > 6 && name_of(CopyKind{i}).ends_with(direction)) return CopyKind{i};
  }
  return CopyKind::kUnknown;
}

std::string_view operation_of(const Allocation& row) {
  const bool allocates = row.operation == Allocation::Operation::kAllocate;
  if (row.memory == MemoryKind::kScratch) {
    if (row.operation == Allocation::Operation::kReclaim) return "SCRATCH_MEMORY_ASYNC_RECLAIM";
    return allocates ? "SCRATCH_MEMORY_ALLOC" : "SCRATCH_MEMORY_FREE";
  }
  if (row.memory == MemoryKind::kVirtual) {
    return allocates ? "MEMORY_ALLOCATION_VMEM_ALLOCATE" : "MEMORY_ALLOCATION_VMEM_FREE";
  }
  return allocates ? "MEMORY_ALLOCATION_ALLOCATE" : "MEMORY_ALLOCATION_FREE";
}

void set_operation(Allocation& row, std::string_view operation) {
  if (contains(operation, "FREE")) row.operation = Allocation::Operation::kFree;
  if (contains(operation, "RECLAIM")) row.operation = Allocation::Operation::kReclaim;
  if (contains(operation, "SCRATCH")) row.memory = MemoryKind::kScratch;
  if (contains(operation, "VMEM") || contains(operation, "VIRTUAL")) {
    row.memory = MemoryKind::kVirtual;
  }
}

std::string_view rocpd_type_of(const Allocation& row) {
  if (row.operation == Allocation::Operation::kReclaim) return "RECLAIM";
  return row.operation == Allocation::Operation::kAllocate ? "ALLOC" : "FREE";
}

std::string_view rocpd_level_of(const Allocation& row) {
  if (row.memory == MemoryKind::kScratch) return "SCRATCH";
  return row.memory == MemoryKind::kVirtual ? "VIRTUAL" : "REAL";
}

std::span<const BitField> hardware_id_fields() {
  // rocprofv3 writes "workgroup_id " with the blank.
  static constexpr BitField kFields[] = {
      {"chiplet", 0, 6},           {"wave_id", 6, 7},        {"simd_id", 13, 2},
      {"pipe_id", 15, 4},          {"cu_or_wgp_id", 19, 4},  {"shader_array_id", 23, 1},
      {"shader_engine_id", 24, 5}, {"workgroup_id ", 29, 7}, {"vm_id", 36, 6},
      {"queue_id", 42, 4},         {"microengine_id", 46, 2}};
  return kFields;
}

std::span<const BitField> arbiter_fields() {
  static constexpr BitField kFields[] = {
      {"arb_state_issue_valu", 5, 1},    {"arb_state_issue_matrix", 6, 1},
      {"arb_state_issue_lds", 7, 1},     {"arb_state_issue_lds_direct", 8, 1},
      {"arb_state_issue_scalar", 9, 1},  {"arb_state_issue_vmem_tex", 10, 1},
      {"arb_state_issue_flat", 11, 1},   {"arb_state_issue_exp", 12, 1},
      {"arb_state_issue_misc", 13, 1},   {"arb_state_issue_brmsg", 14, 1},
      {"arb_state_stall_valu", 16, 1},   {"arb_state_stall_matrix", 17, 1},
      {"arb_state_stall_lds", 18, 1},    {"arb_state_stall_lds_direct", 19, 1},
      {"arb_state_stall_scalar", 20, 1}, {"arb_state_stall_vmem_tex", 21, 1},
      {"arb_state_stall_flat", 22, 1},   {"arb_state_stall_exp", 23, 1},
      {"arb_state_stall_misc", 24, 1},   {"arb_state_stall_brmsg", 25, 1}};
  return kFields;
}

std::span<const BitField> capability_fields() {
  static constexpr BitField kFields[] = {{"HotPluggable", 0, 1},
                                         {"HSAMMUPresent", 1, 1},
                                         {"SharedWithGraphics", 2, 1},
                                         {"QueueSizePowerOfTwo", 3, 1},
                                         {"QueueSize32bit", 4, 1},
                                         {"QueueIdleEvent", 5, 1},
                                         {"VALimit", 6, 1},
                                         {"WatchPointsSupported", 7, 1},
                                         {"WatchPointsTotalBits", 8, 4},
                                         {"DoorbellType", 12, 2},
                                         {"AQLQueueDoubleMap", 14, 1},
                                         {"DebugTrapSupported", 15, 1},
                                         {"WaveLaunchTrapOverrideSupported", 16, 1},
                                         {"WaveLaunchModeSupported", 17, 1},
                                         {"PreciseMemoryOperationsSupported", 18, 1},
                                         {"DEPRECATED_SRAM_EDCSupport", 19, 1},
                                         {"Mem_EDCSupport", 20, 1},
                                         {"RASEventNotify", 21, 1},
                                         {"ASICRevision", 22, 4},
                                         {"SRAM_EDCSupport", 26, 1},
                                         {"SVMAPISupported", 27, 1},
                                         {"CoherentHostAccess", 28, 1},
                                         {"DebugSupportedFirmware", 29, 1},
                                         {"PreciseALUOperationsSupported", 30, 1},
                                         {"PerQueueResetSupported", 31, 1}};
  return kFields;
}

uint64_t put_field(std::span<const BitField> fields, std::string_view name, uint64_t value) {
  if (value == 0) return 0;
  for (const BitField& field : fields) {
    if (field.name == name || (field.name.ends_with(' ') && trim(field.name) == name)) {
      return field.put(value);
    }
  }
  return 0;
}

std::string truncated_name(std::string_view kernel_name) {
  std::string outside_brackets;
  int depth = 0;
  for (const char letter : demangle(kernel_name)) {
    if (letter == '(' || letter == '<' || letter == '[') ++depth;
    if (depth == 0) outside_brackets += letter;
    if (depth > 0 && (letter == ')' || letter == '>' || letter == ']')) --depth;
  }
  const std::vector<std::string_view> words = split(outside_brackets, " :");
  return std::string(words.empty() ? kernel_name : words.back());
}

}  // namespace waveprof::formats
