#include "agent/cuda/driver_memory.h"

#include <cupti.h>

#include "agent/cuda/api_calls.h"
#include "agent/cuda/entities.h"
#include "agent/cuda/libraries.h"
#include "agent/gpu/driver_blocks.h"
#include "base/variables.h"

namespace waveprof::cuda {
namespace {

using Block = agent::DriverBlock;

// Memory from cuMemCreate has no address until it is mapped, so its handle stands for one.
constexpr uint64_t kHandleBit = uint64_t{1} << 63;

void record_failure(const Block& wanted) {
  const OwnCalls own_calls;
  size_t free = 0;
  size_t total = 0;
  const bool is_known = has_driver() && DRIVER_TRY(cuMemGetInfo, &free, &total) == CUDA_SUCCESS;
  agent::record_failed_block(wanted, is_known ? std::optional<uint64_t>(free) : std::nullopt);
}

// What is allocated before a region of interest is still held in it, so it is recorded during a
// pause too. Only a stream's allocations are too many for that.
void finish_request(MemoryCall kind, const CUpti_CallbackData& call) {
  const CUresult result = *static_cast<const CUresult*>(call.functionReturnValue);
  if (result != CUDA_SUCCESS && result != CUDA_ERROR_OUT_OF_MEMORY) return;
  const bool has_succeeded = result == CUDA_SUCCESS;
  Block block;
  uint64_t address = 0;
  uint32_t gpu = 0;
  if (kind == MemoryCall::kCreate) {
    const auto& params = params_of<cuMemCreate_params>(call);
    if (params.prop->location.type != CU_MEM_LOCATION_TYPE_DEVICE) return;
    block.bytes = params.size;
    gpu = params.prop->location.id;
    if (has_succeeded) address = *params.handle | kHandleBit;
  } else if (CUPTI_TRY(cuptiGetDeviceId, call.context, &gpu) != CUPTI_SUCCESS) {
    return;
  } else if (kind == MemoryCall::kAllocatePitched) {
    const auto& params = params_of<cuMemAllocPitch_v2_params>(call);
    block.bytes = (has_succeeded ? *params.pPitch : params.WidthInBytes) * params.Height;
    if (has_succeeded) address = *params.dptr;
  } else {  // the parameters of all the others begin alike
    const auto& params = params_of<cuMemAlloc_v2_params>(call);
    block.bytes = params.bytesize;
    if (has_succeeded) address = *params.dptr;
  }
  block.device = device_id(gpu);
  if (!has_succeeded) return record_failure(block);
  if (kind == MemoryCall::kAllocateOnStream) {
    block.is_recorded = agent::collecting();
  } else if (kind != MemoryCall::kCreate) {
    block.owner = call.context;
  }
  if (address != 0) agent::add_block(address, block);
}

}  // namespace

MemoryCall memory_call_of(std::string_view name) {
  if (agent::number_setting(variable::kAllocations, 1) == 0) return MemoryCall::kNone;
  if (name == "cuMemAlloc") return MemoryCall::kAllocate;
  if (name == "cuMemAllocPitch") return MemoryCall::kAllocatePitched;
  if (name == "cuMemAllocAsync" || name == "cuMemAllocFromPoolAsync") {
    return MemoryCall::kAllocateOnStream;
  }
  if (name == "cuMemFree" || name == "cuMemFreeAsync") return MemoryCall::kFree;
  if (name == "cuMemCreate") return MemoryCall::kCreate;
  if (name == "cuMemRelease") return MemoryCall::kRelease;
  if (name == "cuMemMap") return MemoryCall::kMap;
  return name == "cuMemUnmap" ? MemoryCall::kUnmap : MemoryCall::kNone;
}

// Memory is given back at the entry, since by the exit another thread may have it.
void follow_memory(MemoryCall kind, const CUpti_CallbackData& call) {
  const bool is_entry = call.callbackSite == CUPTI_API_ENTER;
  switch (kind) {
    case MemoryCall::kFree:
      if (is_entry) agent::free_block(params_of<cuMemFree_v2_params>(call).dptr);
      return;
    case MemoryCall::kRelease:
      if (is_entry) agent::free_block(params_of<cuMemRelease_params>(call).handle | kHandleBit);
      return;
    case MemoryCall::kUnmap:
      if (is_entry) {
        const auto& params = params_of<cuMemUnmap_params>(call);
        agent::unmap_blocks(params.ptr, params.size);
      }
      return;
    case MemoryCall::kMap:
      if (!is_entry && *static_cast<const CUresult*>(call.functionReturnValue) == CUDA_SUCCESS) {
        const auto& params = params_of<cuMemMap_params>(call);
        agent::map_block(params.handle | kHandleBit, params.ptr);
      }
      return;
    default:
      if (!is_entry) finish_request(kind, call);
  }
}

}  // namespace waveprof::cuda
