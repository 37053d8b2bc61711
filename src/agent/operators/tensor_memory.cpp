#include "agent/operators/tensor_memory.h"

#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <cstddef>

#include "agent/agent.h"
#include "agent/gpu/own_time.h"
#include "agent/gpu/redirection.h"
#include "agent/operators/look_up.h"
#include "agent/operators/operators.h"
#include "agent/operators/python_tensor.h"
#include "agent/visiting.h"
#include "base/variables.h"
#include "model/shared_names.h"

namespace waveprof::agent {
namespace {

using model::MemoryEvent;
using Action = MemoryEvent::Action;

constexpr char kReportUse[] = "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE";
constexpr char kReportFailure[] = "_ZN3c1027reportOutOfMemoryToProfilerElmmNS_6DeviceE";
constexpr uint64_t kBlockUnit = 512;

// Set once, before the calls are redirected.
void (*report_use)(void*, int64_t, size_t, size_t, TorchDevice) = nullptr;
void (*report_failure)(int64_t, size_t, size_t, TorchDevice) = nullptr;
int (*ask_free_bytes)(size_t*, size_t*) = nullptr;
std::optional<TorchLayout> torch;
std::atomic<bool> records_blocks = false;
std::atomic<bool> are_parameters_due = false;

// Between visits the hook must cost nothing. The blocks of a visit that are soon to be freed are
// among the first so many that come after it.
constexpr int64_t kBlocksAfterVisit = 50'000;
std::atomic<int64_t> blocks_left_after_visit = 0;

// Each attach brings its own settings.
class BlockSwitch final : public Listener {
  void started() override {
    records_blocks = report_use != nullptr && number_setting(variable::kTensorMemory, 0) != 0;
    blocks_left_after_visit = kBlocksAfterVisit;
  }

  void collecting_changed(bool collecting) override {
    if (collecting) started();
  }
};

constinit BlockSwitch block_switch;

// A block that was recorded can be freed while collection is paused, and would then seem to be held
// for ever. So the first free of each address in a pause is recorded too. The allocator uses the
// same few addresses again and again, which keeps those few. Forgetting one only adds a record.
class FreesInPause {
 public:
  // Returns whether a pause has just ended.
  bool note_recording() {
    return !has_recorded_.load(std::memory_order_relaxed) && !has_recorded_.exchange(true) &&
           pause_ > 0;
  }

  bool is_first(uint64_t address) {
    if (has_recorded_.load(std::memory_order_relaxed) && has_recorded_.exchange(false)) ++pause_;
    const uint64_t pause = pause_.load(std::memory_order_relaxed);
    if (pause == 0) return false;
    constexpr uint64_t kOdd = 0x9e3779b97f4a7c15;
    std::atomic<uint64_t>& slot = freed_[address * kOdd >> (64 - kSlotBits)];
    const uint64_t key = address ^ pause * kOdd;
    if (slot.load(std::memory_order_relaxed) == key) return false;
    slot.store(key, std::memory_order_relaxed);
    return true;
  }

 private:
  static constexpr unsigned kSlotBits = 16;

  std::atomic<bool> has_recorded_{false};
  std::atomic<uint64_t> pause_{0};
  std::atomic<uint64_t> freed_[1 << kSlotBits]{};
};

constinit FreesInPause frees_in_pause;

constexpr size_t kMostGpus = INT8_MAX + 1;
// What to add to PyTorch's index of a GPU to get the capture's.
constinit std::atomic<uint32_t> index_shifts[kMostGpus]{};

model::DeviceId id_of(TorchDevice gpu) {
  static constinit std::atomic<model::DeviceId> ids[kMostGpus]{};
  const auto index = static_cast<uint8_t>(gpu.index);
  model::DeviceId id = ids[index].load(std::memory_order_relaxed);
  if (!model::is_set(id)) {
    ids[index] = id = define(model::Device{.index = index + index_shifts[index]});
  }
  return id;
}

// The reader and the linker fill in the rest.
void emit_event(const MemoryEvent& event) {
  emit_row(MemoryEvent::kTable, &event, offsetof(MemoryEvent, thread), Clock::kTicks);
}

void record_block(uint64_t address, int64_t bytes, size_t used, size_t reserved, TorchDevice gpu) {
  const OwnTime<model::kOwnTimeInOperators> own_time;
  const bool frees = bytes < 0;
  if (collecting()) {
    // Each visit may be read by itself.
    if (frees_in_pause.note_recording() && is_visiting()) are_parameters_due = true;
  } else if (!frees) {
    return;
  } else {
    if (is_visiting() && --blocks_left_after_visit < 0) records_blocks = false;
    if (!frees_in_pause.is_first(address)) return;
  }
  MemoryEvent event{.time = ticks(),
                    .address = address,
                    .bytes = static_cast<uint64_t>(frees ? -bytes : bytes),
                    .used_bytes = used,
                    .reserved_bytes = reserved,
                    .action = frees ? Action::kFree : Action::kAllocate,
                    .device = id_of(gpu)};
  if (!frees) add_python_site(event);
  emit_event(event);
}

// The allocator holds its lock during these two.
void on_use(void* block, int64_t bytes, size_t used, size_t reserved, TorchDevice device) {
  if (device.is_gpu() && records_blocks.load(std::memory_order_relaxed)) {
    record_block(reinterpret_cast<uintptr_t>(block), bytes, used, reserved, device);
  }
  report_use(block, bytes, used, reserved, device);
}

void on_failure(int64_t bytes, size_t used, size_t reserved, TorchDevice device) {
  if (device.is_gpu() && active()) {
    MemoryEvent event{.time = ticks(),
                      .bytes = static_cast<uint64_t>(bytes),
                      .used_bytes = used,
                      .reserved_bytes = reserved,
                      .action = Action::kFail,
                      .device = id_of(device)};
    // The allocator has just asked the same for its own message.
    size_t free = 0;
    size_t total = 0;
    if (ask_free_bytes != nullptr && ask_free_bytes(&free, &total) == 0) event.address = 1 + free;
    add_python_site(event);
    emit_event(event);
  }
  report_failure(bytes, used, reserved, device);
}

void find_runtime(const char* allocators_library, const char* function) {
  void* library = dlopen(allocators_library, RTLD_LAZY | RTLD_NOLOAD);
  if (library != nullptr && ask_free_bytes == nullptr) look_up(library, function, ask_free_bytes);
}

}  // namespace

void watch_tensor_memory(void* library, const std::optional<TorchLayout>& layout) {
  torch = layout;
  find_runtime("libc10_cuda.so", "cudaMemGetInfo");
  find_runtime("libc10_hip.so", "hipMemGetInfo");
  look_up(library, kReportFailure, report_failure);
  if (!look_up(library, kReportUse, report_use)) {
    note("this version of PyTorch is not known, so its memory has no owners");
  }
  add_listener(block_switch);
  const Redirection functions[] = {
      {kReportFailure, reinterpret_cast<void*>(report_failure),
       reinterpret_cast<void*>(on_failure)},
      {kReportUse, reinterpret_cast<void*>(report_use), reinterpret_cast<void*>(on_use)}};
  // The library that has them reports the CPU's memory.
  redirect(functions, InnerCalls::kKept);
}

void renumber_gpus(std::span<const uint32_t> indices) {
  for (uint32_t index = 0; index < std::min(indices.size(), kMostGpus); ++index) {
    index_shifts[index] = indices[index] - index;
  }
}

bool records_tensor_memory() {
  return records_blocks;
}

bool take_turn_to_identify_parameters() {
  return are_parameters_due.load(std::memory_order_relaxed) && are_parameters_due.exchange(false);
}

void identify_parameter(PyObject* tensor, model::StringId site) {
  const std::optional<TensorStorage> storage =
      torch ? torch->storage_of(tensor_in(tensor)) : std::nullopt;
  if (!storage || !storage->device.is_gpu()) return;
  frees_in_pause.note_recording();
  emit_event({.time = ticks(),
              .address = storage->address,
              .bytes = (storage->bytes + kBlockUnit - 1) / kBlockUnit * kBlockUnit,
              .action = Action::kIdentify,
              .device = id_of(storage->device),
              .site = site,
              .flags = MemoryEvent::kParameter});
}

}  // namespace waveprof::agent
