// The runtime's work, and the tracing of it.
#include <condition_variable>
#include <cstring>
#include <thread>

#include "event.h"

extern "C" int rocprofiler_register_library_api_table(const char*, void*, uint32_t, void**,
                                                      uint64_t, void*);

namespace simulated {
namespace {

struct Runtime {
  std::mutex mutex;
  std::condition_variable changed;
  std::deque<std::function<void()>> queue;  // the first is in progress
  // As compilers name them. Any other kernel's name is taken as it is.
  std::deque<std::string> kernels = {"_Z15addition_kernelPf", "_Z15subtract_kernelPf",
                                     "_Z15multiply_kernelPf", "_Z13divide_kernelPf"};
  std::atomic<uint64_t> dispatches = 0;
};
auto& runtime = *new Runtime;

void announce_kernel(uint64_t id, std::string name) {
  name += ".kd";
  KernelSymbol symbol{.size = sizeof symbol,
                      .kernel_id = id,
                      .code_object_id = kCodeObject,
                      .kernel_name = name.c_str(),
                      .sgpr_count = 16,
                      .arch_vgpr_count = 4,
                      .accum_vgpr_count = 4};
  Event(Kind::kCodeObject, 0).tell(kRegisterKernel, Phase::kEnter, &symbol);
  constexpr int32_t kRegisterHostFunction = 3;
  uint64_t host_function[16] = {sizeof host_function, id, id, kCodeObject, ~uint64_t{0}};
  Event(Kind::kCodeObject, 0)
      .tell(kRegisterHostFunction, Phase::kEnter, host_function, kRegisterKernel);
  std::fill(name.begin(), name.end(), '?');  // a tool must have made its own copy
}

void run_queue() {
  std::unique_lock lock(runtime.mutex);
  while (true) {
    runtime.changed.wait(lock, [] { return !runtime.queue.empty(); });
    const std::function<void()> work = std::move(runtime.queue.front());
    lock.unlock();
    work();
    lock.lock();
    runtime.queue.pop_front();
    runtime.changed.notify_all();
  }
}

}  // namespace

uint64_t kernel_id(const std::string& name) {
  start_gpu();
  const std::lock_guard lock(runtime.mutex);
  for (size_t index = 0; index < runtime.kernels.size(); ++index) {
    if (runtime.kernels[index].find(name) != std::string::npos) return index + 1;
  }
  runtime.kernels.push_back(name);
  announce_kernel(runtime.kernels.size(), name);
  return runtime.kernels.size();
}

const char* name_of_kernel(uint64_t id) {
  const std::lock_guard lock(runtime.mutex);
  return runtime.kernels[id - 1].c_str();
}

void enqueue(uint64_t kernel, uint32_t work_items) {
  const uint64_t correlation = correlation_of_work();
  DispatchData dispatch{.size = sizeof dispatch};
  DispatchInfo& info = dispatch.dispatch_info;
  info = {sizeof info, used_gpu(),        1, kernel, ++runtime.dispatches, 0, 0,
          {256, 1, 1}, {work_items, 1, 1}};
  Event event(Kind::kDispatch, correlation);
  event.tell(kDispatchEnqueue, Phase::kEnter, &dispatch);
  std::vector<Completion> completions;
  for (Context& context : contexts()) {
    if (!context.active) continue;
    if (context.choose_counters) completions.push_back(count_dispatch(context, info, correlation));
    if (context.sample_buffer) completions.push_back(sample_dispatch(context, info, correlation));
    if (context.choose_trace) completions.push_back(trace_dispatch(context, info));
  }
  event.tell(kDispatchEnqueue, Phase::kExit, &dispatch);
  complete_later([=]() mutable {
    dispatch.start_timestamp = now();
    dispatch.end_timestamp =
        dispatch.start_timestamp + duration_of(dispatch.dispatch_info.dispatch_id);
    for (const Completion& completion : completions) {
      if (completion) completion();
    }
    event.tell(kDispatchComplete, Phase::kNone, &dispatch);
  });
}

void enqueue_copy(int32_t direction, uint64_t bytes) {
  CopyData data{.size = sizeof data,
                .dst_agent_id = direction == kDeviceToHost ? kCpu : used_gpu(),
                .src_agent_id = direction == kHostToDevice ? kCpu : used_gpu(),
                .bytes = bytes};
  Event event(Kind::kCopy, correlation_of_work());
  event.tell(direction, Phase::kEnter, &data);
  complete_later([=]() mutable {
    data.start_timestamp = now();
    data.end_timestamp = data.start_timestamp + bytes / 8;
    event.tell(direction, Phase::kExit, &data);
  });
}

void announce_code() {
  static const char bytes[] = "simulated code";
  const std::string uri = setting("SIMULATED_CODE_OBJECT", "memory://1#offset=0x1000&size=14");
  CodeObjectLoad load{
      sizeof load, kCodeObject,    kGpu,
      0,           uri.c_str(),    0x7f0000000000,
      0x4000,      0x7f0000000000, uri.starts_with("file:") ? Storage::kFile : Storage::kMemory};
  if (load.storage_type == Storage::kMemory) {
    load.memory_base = reinterpret_cast<uint64_t>(bytes);
    load.memory_size = std::strlen(bytes);
  }
  Event(Kind::kCodeObject, 0).tell(kLoadCodeObject, Phase::kEnter, &load);
  const std::lock_guard lock(runtime.mutex);
  for (size_t index = 0; index < runtime.kernels.size(); ++index)
    announce_kernel(index + 1, runtime.kernels[index]);
}

void load_runtime() {
  rocprofiler_register_library_api_table("hip_compiler", nullptr, 70000, nullptr, 1, nullptr);
  if (*setting("ROCP_TOOL_ATTACH") == '1' && stage == Stage::kUnloaded) attach_on_request();
}

void start_gpu() {
  static std::once_flag once;
  std::call_once(once, [] {
    rocprofiler_register_library_api_table("hsa", nullptr, 11800, nullptr, 1, nullptr);
    gpu_owner = getpid();
    std::thread(run_queue).detach();
    Event(Kind::kRuntimeStart, 0).tell(kHsaStarted, Phase::kNone, nullptr);
    announce_code();
  });
}

void complete_later(std::function<void()> work) {
  const std::lock_guard lock(runtime.mutex);
  runtime.queue.push_back(std::move(work));
  runtime.changed.notify_all();
}

void synchronize() {
  std::unique_lock lock(runtime.mutex);
  runtime.changed.wait(lock, [] { return runtime.queue.empty(); });
}

uint64_t marker(Kind kind, int32_t operation, MarkerData arguments) {
  Event event(kind, ++correlations);
  event.tell(operation, Phase::kEnter, &arguments);
  arguments.retval = 9000 + correlations;
  event.tell(operation, Phase::kExit, &arguments);
  return arguments.retval;
}

void allocate_scratch(uint64_t bytes) {
  start_gpu();
  // ROCm 7.0's record ends before the size.
  const size_t size =
      version() > 10000 ? sizeof(ScratchRecord) : offsetof(ScratchRecord, allocation_size);
  const ScratchRecord record{size,
                             kScratchRecords,
                             kAllocateScratch,
                             {++correlations},
                             kGpu,
                             1,
                             static_cast<uint64_t>(gettid()),
                             now(),
                             now(),
                             0,
                             bytes};
  put_in_buffers(kScratchRecords, &record);
}

void migrate(uint64_t bytes, bool to_gpu) {
  constexpr uint64_t kAddress = 0x7d0000000000;
  const uint64_t start = now();
  const MigrationRecord record{sizeof record,
                               kMigrationRecords,
                               1,
                               start,
                               start + bytes / 4,
                               0,
                               kAddress,
                               kAddress + bytes,
                               to_gpu ? kCpu : kGpu,
                               to_gpu ? kGpu : kCpu};
  put_in_buffers(kMigrationRecords, &record);
}

void drop_driver_events(uint64_t count) {
  const DroppedEventsRecord record{
      sizeof record, kDroppedDriverEvents, 0, now(), 0, static_cast<uint32_t>(count)};
  put_in_buffers(kDroppedDriverEvents, &record);
}

}  // namespace simulated

using namespace simulated;

Status rocprofiler_configure_callback_tracing_service(Handle handle, Kind kind,
                                                      const int32_t* operations, size_t count,
                                                      TracingCallback callback, void* data) {
  FAIL_ON_REQUEST();
  Status status = Status::kSuccess;
  Context* context = context_to_configure(handle, status);
  if (context == nullptr) return status;
  const Subscription subscription{callback, data, {operations, operations + count}};
  if (context->subscriptions.emplace(kind, subscription).second) return status;
  return reject(Status::kAlreadyConfigured, "a second callback for one kind");
}
