#include "agent/cuda/driver_memory.h"

#include <cupti.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <mutex>
#include <unordered_map>

#include "agent/cuda/api_calls.h"
#include "agent/cuda/entities.h"
#include "agent/cuda/libraries.h"
#include "agent/gpu/native_callers.h"
#include "agent/operators/operators.h"
#include "agent/stream.h"
#include "base/variables.h"

namespace waveprof::cuda {
namespace {

using model::MemoryEvent;
using Action = MemoryEvent::Action;

// Memory from cuMemCreate has no address until it is mapped, so its handle stands for one.
constexpr uint64_t kHandleBit = uint64_t{1} << 63;

struct Block {
  uint64_t bytes = 0;
  uint32_t gpu = 0;
  CUcontext context = nullptr;  // whose end frees it, if any
  bool is_recorded = true;
  uint32_t references = 1;  // a handle's mappings count too
};

struct Holdings {
  std::mutex mutex;
  std::unordered_map<uint64_t, Block> blocks;
  std::map<uint64_t, uint64_t> mapped;  // blocks, by where they are mapped
  std::map<uint32_t, uint64_t> bytes;   // by GPU
};

Holdings& holdings() {
  static auto* const instance = new Holdings;
  return *instance;
}

template <class Params>
const Params& params_of(const CUpti_CallbackData& call) {
  return *static_cast<const Params*>(call.functionParams);
}

// A pool answers within a microsecond, and unwinding takes tens. So beyond an allowance for
// start-up, it gets a hundredth of the time.
std::span<const uint64_t> affordable_callers(std::span<uint64_t> room, bool is_needed) {
  constexpr uint64_t kTimeForOneSpent = 100;
  constexpr uint64_t kAllowanceNs = 50'000'000 * kTimeForOneSpent;
  static std::atomic<uint64_t> paid_off_at = 0;
  const uint64_t start = agent::nanoseconds();
  if (!is_needed && paid_off_at > start + kAllowanceNs) return {};
  const std::span<const uint64_t> frames = agent::find_native_callers(room);
  paid_off_at =
      std::max(paid_off_at.load(), start) + (agent::nanoseconds() - start) * kTimeForOneSpent;
  return frames;
}

// A Python program is placed by its own lines.
void emit_with_callers(MemoryEvent event) {
  thread_local agent::Stream stream;
  const auto write = [](capture::RecordType type, const void* bytes, size_t count) {
    void* payload = stream.reserve(count);
    if (payload == nullptr) return;
    std::memcpy(payload, bytes, count);
    stream.commit(type, count, 0);
  };
  if (!agent::add_python_site(event)) {
    std::array<uint64_t, 48> room;
    const auto frames = affordable_callers(room, event.action == Action::kDriverFail);
    if (!frames.empty()) {
      write(capture::RecordType::kMemoryCallers, frames.data(), frames.size_bytes());
    }
  }
  write(capture::RecordType{index_of(MemoryEvent::kTable)}, &event, sizeof event);
}

// The mutex must be held.
void drop_reference(Holdings& held, uint64_t address) {
  const auto found = held.blocks.find(address);
  if (found == held.blocks.end() || --found->second.references > 0) return;
  const Block block = found->second;
  held.blocks.erase(found);
  const uint64_t left = held.bytes[block.gpu] -= block.bytes;
  if (!block.is_recorded) return;
  agent::emit(MemoryEvent{.time = agent::ticks(),
                          .address = address,
                          .bytes = block.bytes,
                          .used_bytes = left,
                          .action = Action::kDriverFree,
                          .device = device_id(block.gpu)},
              agent::Clock::kTicks);
}

void free_block(uint64_t address) {
  const std::lock_guard lock(holdings().mutex);
  drop_reference(holdings(), address);
}

void add_block(uint64_t address, const Block& block) {
  Holdings& held = holdings();
  std::unique_lock lock(held.mutex);
  drop_reference(held, address);  // if it was freed unseen
  held.blocks[address] = block;
  const MemoryEvent event{.time = agent::ticks(),
                          .address = address,
                          .bytes = block.bytes,
                          .used_bytes = held.bytes[block.gpu] += block.bytes,
                          .action = Action::kDriverAllocate,
                          .device = device_id(block.gpu)};
  lock.unlock();
  if (block.is_recorded) emit_with_callers(event);
}

void record_failure(const Block& wanted) {
  MemoryEvent event{.time = agent::ticks(),
                    .bytes = wanted.bytes,
                    .action = Action::kDriverFail,
                    .device = device_id(wanted.gpu)};
  {
    const std::lock_guard lock(holdings().mutex);
    event.used_bytes = holdings().bytes[wanted.gpu];
  }
  const OwnCalls own_calls;
  size_t free = 0;
  size_t total = 0;
  if (has_driver() && DRIVER_TRY(cuMemGetInfo, &free, &total) == CUDA_SUCCESS) {
    event.address = 1 + free;
  }
  emit_with_callers(event);
}

// What is allocated before a region of interest is still held in it, so it is recorded during a
// pause too. Only a stream's allocations are too many for that.
void finish_request(MemoryCall kind, const CUpti_CallbackData& call) {
  const CUresult result = *static_cast<const CUresult*>(call.functionReturnValue);
  if (result != CUDA_SUCCESS && result != CUDA_ERROR_OUT_OF_MEMORY) return;
  const bool has_succeeded = result == CUDA_SUCCESS;
  Block block;
  uint64_t address = 0;
  if (kind == MemoryCall::kCreate) {
    const auto& params = params_of<cuMemCreate_params>(call);
    if (params.prop->location.type != CU_MEM_LOCATION_TYPE_DEVICE) return;
    block = {params.size, static_cast<uint32_t>(params.prop->location.id)};
    if (has_succeeded) address = *params.handle | kHandleBit;
  } else if (CUPTI_TRY(cuptiGetDeviceId, call.context, &block.gpu) != CUPTI_SUCCESS) {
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
  if (!has_succeeded) return record_failure(block);
  if (kind == MemoryCall::kAllocateOnStream) {
    block.is_recorded = agent::collecting();
  } else if (kind != MemoryCall::kCreate) {
    block.context = call.context;
  }
  if (address != 0) add_block(address, block);
}

void map_block(const cuMemMap_params& params) {
  Holdings& held = holdings();
  const std::lock_guard lock(held.mutex);
  const auto found = held.blocks.find(params.handle | kHandleBit);
  if (found != held.blocks.end() && held.mapped.emplace(params.ptr, found->first).second) {
    ++found->second.references;
  }
}

void unmap_blocks(const cuMemUnmap_params& params) {
  Holdings& held = holdings();
  const std::lock_guard lock(held.mutex);
  auto each = held.mapped.lower_bound(params.ptr);
  while (each != held.mapped.end() && each->first - params.ptr < params.size) {
    drop_reference(held, each->second);
    each = held.mapped.erase(each);
  }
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
      if (is_entry) free_block(params_of<cuMemFree_v2_params>(call).dptr);
      return;
    case MemoryCall::kRelease:
      if (is_entry) free_block(params_of<cuMemRelease_params>(call).handle | kHandleBit);
      return;
    case MemoryCall::kUnmap:
      if (is_entry) unmap_blocks(params_of<cuMemUnmap_params>(call));
      return;
    case MemoryCall::kMap:
      if (!is_entry && *static_cast<const CUresult*>(call.functionReturnValue) == CUDA_SUCCESS) {
        map_block(params_of<cuMemMap_params>(call));
      }
      return;
    default:
      if (!is_entry) finish_request(kind, call);
  }
}

void free_memory_of(CUcontext destroyed) {
  Holdings& held = holdings();
  const std::lock_guard lock(held.mutex);
  for (auto each = held.blocks.begin(); each != held.blocks.end();) {
    const auto& [address, block] = *each++;
    if (block.context == destroyed) drop_reference(held, address);
  }
}

void forget_driver_memory() {
  Holdings& held = holdings();
  const std::lock_guard lock(held.mutex);
  held.blocks.clear();
  held.mapped.clear();
  held.bytes.clear();
}

}  // namespace waveprof::cuda
