// The runtime's work, and the tracing of it.
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <cstring>
#include <numeric>
#include <thread>

#include "simulator.h"

namespace simulated {
namespace {

constexpr const char* kHipCalls[] = {
    "hipLaunchKernel", "hipMemcpyAsync",     "hipMalloc",           "hipFree",
    "hipEventRecord",  "hipStreamWaitEvent", "hipEventSynchronize", "hipStreamSynchronize"};
enum : int32_t {
  kLaunchCall,
  kCopyCall,
  kMallocCall,
  kFreeCall,
  kRecordCall,
  kWaitCall,
  kEventSyncCall,
  kStreamSyncCall
};
// As compilers name them. Any other kernel's name is taken as it is.
const std::vector<std::string> kKernels = {"_Z15addition_kernelPf", "_Z15subtract_kernelPf",
                                           "_Z15multiply_kernelPf", "_Z13divide_kernelPf"};

struct Runtime {
  std::mutex mutex;
  std::condition_variable changed;
  std::deque<std::function<void()>> queue;  // the first is in progress
  std::vector<std::string> kernels = kKernels;
  std::atomic<uint64_t> correlations = 0;
  std::atomic<uint64_t> dispatches = 0;
};
auto& runtime = *new Runtime;
thread_local uint64_t current_call = 0;

// One event, for the contexts that were active as it began.
class Event {
 public:
  Event(Kind kind, uint64_t correlation)
      : record_{.thread_id = static_cast<uint64_t>(gettid()), .kind = kind} {
    record_.correlation_id = {correlation, 0, correlation == current_call ? 0 : current_call};
    for (Context& context : contexts()) {
      if (context.active && context.subscriptions.contains(kind)) listeners_.push_back({&context});
    }
  }

  bool is_traced() const { return !listeners_.empty(); }

  void request_external_ids(Request request) {
    for (Listener& listener : listeners_) {
      const Context& context = *listener.context;
      if (std::count(context.requests.begin(), context.requests.end(), request) == 0) continue;
      context.on_request(record_.thread_id, context.handle, request, 0,
                         record_.correlation_id.internal, &listener.external, nullptr);
    }
  }

  void tell(int32_t operation, Phase phase, void* payload) {
    for (Listener& listener : listeners_) {
      const auto& [callback, data, operations] = listener.context->subscriptions.at(record_.kind);
      if (!operations.empty() && std::count(operations.begin(), operations.end(), operation) == 0)
        continue;
      CallbackRecord record = record_;
      record.context_id = listener.context->handle;
      record.correlation_id.external = listener.external;
      record.operation = operation;
      record.phase = phase;
      record.payload = payload;
      callback(record, &listener.call_data, data);
    }
  }

 private:
  struct Listener {
    Context* context;
    uint64_t call_data = 0;
    uint64_t external = 0;
  };
  CallbackRecord record_;
  std::vector<Listener> listeners_;
};

// Work that no traced call surrounds gets a correlation id of its own.
uint64_t correlation_of_work() {
  return current_call != 0 ? current_call : ++runtime.correlations;
}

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
  std::fill(name.begin(), name.end(), '?');  // a tool must have made its own copy
}

uint64_t kernel_id(const std::string& name) {
  const std::lock_guard lock(runtime.mutex);
  for (size_t index = 0; index < runtime.kernels.size(); ++index) {
    if (runtime.kernels[index].find(name) != std::string::npos) return index + 1;
  }
  runtime.kernels.push_back(name);
  announce_kernel(runtime.kernels.size(), name);
  return runtime.kernels.size();
}

void enqueue(uint64_t kernel, uint32_t work_items) {
  const uint64_t correlation = correlation_of_work();
  DispatchData dispatch{.size = sizeof dispatch};
  DispatchInfo& info = dispatch.dispatch_info;
  info = {sizeof info,       kGpu, 1, kernel, ++runtime.dispatches, 0, 0, {256, 1, 1},
          {work_items, 1, 1}};
  Event event(Kind::kDispatch, correlation);
  event.request_external_ids(Request::kDispatch);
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

void trace_allocation(int32_t operation, AllocationData allocation) {
  Event event(Kind::kAllocation, correlation_of_work());
  event.request_external_ids(Request::kAllocation);
  event.tell(operation, Phase::kEnter, &allocation);
  allocation.start_timestamp = now();
  allocation.end_timestamp = now();
  event.tell(operation, Phase::kExit, &allocation);
}

}  // namespace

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

void start_runtime() {
  if (stage != Stage::kUnloaded) return;
  load_tools(setting("ROCP_TOOL_LIBRARIES"));
  std::thread(run_queue).detach();
  announce_code();
  if (*setting("ROCP_TOOL_ATTACH") == '1') attach_on_request();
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

void call(Kind kind, int32_t operation, const std::function<void()>& body, HipCallData data) {
  const uint64_t outer = current_call;
  const uint64_t correlation = ++runtime.correlations;
  Event event(kind, correlation);
  if (event.is_traced()) current_call = correlation;
  event.tell(operation, Phase::kEnter, &data);
  if (body) body();
  event.tell(operation, Phase::kExit, &data);
  current_call = outer;
}

uint64_t marker(Kind kind, int32_t operation, MarkerData arguments) {
  Event event(kind, ++runtime.correlations);
  event.tell(operation, Phase::kEnter, &arguments);
  arguments.retval = 9000 + runtime.correlations;
  event.tell(operation, Phase::kExit, &arguments);
  return arguments.retval;
}

// As in the SDK, the stream's callbacks are around the call's.
static void call_on(uint64_t stream, int32_t operation, const std::function<void()>& body,
                    HipCallData arguments = {}) {
  StreamData data{sizeof data, stream};
  Event event(Kind::kHipStream, 0);
  event.tell(kSetStream, Phase::kEnter, &data);
  call(Kind::kHipRuntime, operation, body, arguments);
  event.tell(kSetStream, Phase::kExit, &data);
}

void launch(const std::string& kernel, uint32_t work_items, uint64_t stream) {
  const uint64_t id = kernel_id(kernel);
  call_on(stream, kLaunchCall, [&] { enqueue(id, work_items); });
}

void record_event(const void* event, uint64_t stream) {
  call_on(stream, kRecordCall, {}, {.first = event});
}

void wait_for_event(const void* event, uint64_t stream) {
  call_on(stream, kWaitCall, {}, {.second = event});
}

void synchronize_event(const void* event) {
  call(Kind::kHipRuntime, kEventSyncCall, synchronize, {.first = event});
}

void synchronize_stream(uint64_t stream) {
  call_on(stream, kStreamSyncCall, synchronize);
}

void copy(int32_t direction, uint64_t bytes) {
  call(Kind::kHipRuntime, kCopyCall, [&] {
    CopyData data{.size = sizeof data,
                  .dst_agent_id = direction == kDeviceToHost ? kCpu : kGpu,
                  .src_agent_id = direction == kHostToDevice ? kCpu : kGpu,
                  .bytes = bytes};
    Event event(Kind::kCopy, correlation_of_work());
    event.request_external_ids(Request::kCopy);
    event.tell(direction, Phase::kEnter, &data);
    complete_later([=]() mutable {
      data.start_timestamp = now();
      data.end_timestamp = data.start_timestamp + bytes / 8;
      event.tell(direction, Phase::kExit, &data);
    });
  });
}

void allocate_and_free(uint64_t bytes) {
  constexpr uint64_t kAddress = 0x7e0000000000;
  call(Kind::kHipRuntime, kMallocCall,
       [&] { trace_allocation(kAllocate, {sizeof(AllocationData), 0, 0, kGpu, kAddress, bytes}); });
  call(Kind::kHipRuntime, kFreeCall,
       [&] { trace_allocation(kFree, {sizeof(AllocationData), 0, 0, 0, kAddress, 0}); });
}

void allocate_scratch(uint64_t bytes) {
  const ScratchRecord record{sizeof record,
                             kScratchBufferKind,
                             kAllocateScratch,
                             {++runtime.correlations},
                             kGpu,
                             1,
                             static_cast<uint64_t>(gettid()),
                             now(),
                             now(),
                             0,
                             bytes};
  for (const Context& context : contexts()) {
    if (!context.active || context.scratch_buffer == 0) continue;
    put_in_buffer(context.scratch_buffer, Category::kTracing, kScratchBufferKind, &record);
  }
}

std::map<std::string, Cost> time_callbacks(size_t count) {
  std::map<std::string, Cost> costs;
  const auto time = [&](const char* name, Kind kind, const auto& one_record) {
    for (Context& context : contexts()) {
      if (!context.subscriptions.contains(kind)) continue;
      const Subscription& subscription = context.subscriptions.at(kind);
      CallbackRecord record{.context_id = context.handle, .thread_id = 1, .kind = kind};
      uint64_t call_data = 0;
      const auto tell = [&](int32_t operation, Phase phase, void* payload) {
        record.operation = operation;
        record.phase = phase;
        record.payload = payload;
        subscription.callback(record, &call_data, subscription.data);
      };
      constexpr size_t kBatch = 100;
      std::vector<double> batches(count / kBatch);
      for (double& cost : batches) {
        const uint64_t start = now();
        for (size_t index = 0; index < kBatch; ++index) {
          ++record.correlation_id.internal;
          one_record(tell);
        }
        cost = static_cast<double>(now() - start) / kBatch;
      }
      std::sort(batches.begin(), batches.end());
      costs[name] = {std::accumulate(batches.begin(), batches.end(), 0.0) / batches.size(),
                     batches[batches.size() / 2]};
    }
  };
  time("call", Kind::kHipRuntime, [](const auto& tell) {
    tell(kLaunchCall, Phase::kEnter, nullptr);
    tell(kLaunchCall, Phase::kExit, nullptr);
  });
  DispatchData dispatch{sizeof dispatch, now(), now(), {.agent_id = kGpu, .kernel_id = 1}};
  time("kernel", Kind::kDispatch,
       [&](const auto& tell) { tell(kDispatchComplete, Phase::kNone, &dispatch); });
  CopyData copy{sizeof copy, now(), now(), kGpu, kCpu, 4096};
  time("copy", Kind::kCopy, [&](const auto& tell) {
    tell(kHostToDevice, Phase::kEnter, &copy);
    tell(kHostToDevice, Phase::kExit, &copy);
  });
  return costs;
}

}  // namespace simulated

using namespace simulated;

Status rocprofiler_configure_callback_tracing_service(Handle handle, Kind kind,
                                                      const int32_t* operations, size_t count,
                                                      TracingCallback callback, void* data) {
  Status status = Status::kSuccess;
  Context* context = context_to_configure(handle, status);
  if (context == nullptr) return status;
  const Subscription subscription{callback, data, {operations, operations + count}};
  if (context->subscriptions.emplace(kind, subscription).second) return status;
  return reject(Status::kAlreadyConfigured, "a second callback for one kind");
}

Status rocprofiler_query_callback_tracing_kind_operation_name(Kind kind, int32_t operation,
                                                              const char** name,
                                                              uint64_t* /*length*/) {
  if (kind == Kind::kHipRuntime)
    *name = kHipCalls[operation];
  else if (kind == Kind::kHsaCore)
    *name = "hsa_signal_store_screlease";
  else if (kind == Kind::kRccl)
    *name = "ncclAllReduce";
  else
    return Status::kOperationNotFound;
  return Status::kSuccess;
}

Status rocprofiler_configure_external_correlation_id_request_service(Handle handle,
                                                                     const Request* requests,
                                                                     size_t count,
                                                                     RequestCallback callback,
                                                                     void* /*data*/) {
  Status status = Status::kSuccess;
  Context* context = context_to_configure(handle, status);
  if (context == nullptr) return status;
  if (context->on_request) return reject(Status::kAlreadyConfigured, "a second request service");
  context->requests.assign(requests, requests + count);
  context->on_request = callback;
  return status;
}
