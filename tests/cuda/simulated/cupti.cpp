// SIMULATED CUPTI: one subscriber, API callbacks by id, and activity buffers that flushes return.
#include <cupti.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <mutex>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include "simulated.h"

namespace {

struct Buffer {
  uint8_t* bytes = nullptr;
  size_t size = 0;
  size_t used = 0;
  bool complete = true;
};

// Ids are positions in these lists.
const std::vector<std::string_view> kNames[] = {
    {},
    {"", "cuLaunchKernel", "cuProfilerStart", "cuProfilerStop", "cuCtxSynchronize",
     "cuCtxGetDevice", "cuGraphInstantiateWithFlags", "cuMemAllocManaged", "cuMemAlloc_v2",
     "cuMemFree_v2"},
    {"", "cudaLaunchKernel_v7000", "cudaProfilerStart_v4000", "cudaProfilerStop_v4000",
     "cudaDeviceSynchronize_v3020", "cudaGetDevice_v3020"},
};

struct State {
  std::recursive_mutex mutex;
  CUpti_CallbackFunc subscriber = nullptr;
  std::set<std::pair<int, CUpti_CallbackId>> callbacks;
  std::set<CUpti_ActivityKind> kinds;
  CUpti_BuffersCallbackRequestFunc request = nullptr;
  CUpti_BuffersCallbackCompleteFunc complete = nullptr;
  CUpti_TimestampCallbackFunc clock = nullptr;
  std::vector<Buffer> buffers;
  size_t dropped = 0;
  std::atomic<uint32_t> correlation{0};
  std::atomic<uint32_t> flushes{0};
  std::atomic<bool> stalled{false};
  std::atomic<int> traced_launches{0};  // under way
  useconds_t launch_microseconds = 0;
};
State& state = *new State;

// Every record takes the room of a kernel's.
constexpr size_t kRecordBytes = sizeof(CUpti_ActivityKernel9);

// The real CUPTI sets this in a record's kind until its work finishes, or a flush is forced.
constexpr uint32_t kUnfinished = 1U << 31;

uint32_t& kind_at(const Buffer& buffer, size_t offset) {
  return *reinterpret_cast<uint32_t*>(buffer.bytes + offset);
}

template <class Record>
void add_record(const Record& record, bool complete) {
  if (state.buffers.empty() ||
      state.buffers.back().used + kRecordBytes > state.buffers.back().size) {
    Buffer buffer;
    size_t max_records = 0;
    state.request(&buffer.bytes, &buffer.size, &max_records);
    if (buffer.bytes == nullptr) return void(++state.dropped);
    state.buffers.push_back(buffer);
  }
  Buffer& buffer = state.buffers.back();
  std::memcpy(buffer.bytes + buffer.used, &record, sizeof record);
  if (!complete) kind_at(buffer, buffer.used) |= kUnfinished;
  buffer.used += kRecordBytes;
  buffer.complete &= complete;
}

void with_callbacks(CUpti_CallbackDomain domain, const char* name, uint32_t correlation,
                    const std::function<void()>& body, const void* params = nullptr,
                    CUresult result = CUDA_SUCCESS) {
  CUpti_CallbackId id = 0;
  while (name != nullptr && !kNames[domain].at(++id).starts_with(name)) continue;
  const auto subscriber = [&]() -> CUpti_CallbackFunc {
    const std::lock_guard lock(state.mutex);
    return state.callbacks.contains({domain, id}) ? state.subscriber : nullptr;
  };
  const CUpti_CallbackFunc on_entry = subscriber();
  if (on_entry == nullptr) return body();
  uint64_t scratch = 0;
  CUpti_CallbackData data{.functionName = name,
                          .functionParams = params,
                          .functionReturnValue = &result,
                          .correlationData = &scratch,
                          .correlationId = correlation};
  on_entry(nullptr, domain, id, &data);
  body();
  data.callbackSite = CUPTI_API_EXIT;
  if (const CUpti_CallbackFunc on_exit = subscriber()) on_exit(nullptr, domain, id, &data);
}

void make_call(const char* runtime_name, const char* driver_name, uint32_t correlation,
               const std::function<void()>& body) {
  with_callbacks(CUPTI_CB_DOMAIN_RUNTIME_API, runtime_name, correlation, [&] {
    with_callbacks(CUPTI_CB_DOMAIN_DRIVER_API, driver_name, correlation, body);
  });
}

// An `end` of 0 stands for 1,000 ns from now.
void launch_kernel(const char* runtime_name, const char* kernel, bool finishes, uint64_t start,
                   uint64_t end) {
  const uint32_t correlation = ++state.correlation;
  make_call(runtime_name, "cuLaunchKernel", correlation, [&] {
    const bool is_traced = simulated::is_tracing();
    state.traced_launches += is_traced ? 1 : 0;
    if (state.launch_microseconds > 0) usleep(state.launch_microseconds);
    const std::lock_guard lock(state.mutex);
    state.traced_launches -= is_traced ? 1 : 0;
    if (!state.kinds.contains(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)) return;
    if (finishes && end == 0) {
      start = state.clock();
      end = start + 1000;
    }
    add_record(CUpti_ActivityKernel9{.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                     .start = start,
                                     .end = end,
                                     .streamId = 7,
                                     .gridX = 4,
                                     .gridY = 1,
                                     .gridZ = 1,
                                     .blockX = 32,
                                     .blockY = 1,
                                     .blockZ = 1,
                                     .correlationId = correlation,
                                     .name = kernel},
               finishes);
  });
}

}  // namespace

void simulated::call(const char* runtime_name, const char* driver_name) {
  make_call(runtime_name, driver_name, ++state.correlation, [] {});
}

void simulated::launch(const char* runtime_name, const char* kernel, bool finishes) {
  launch_kernel(runtime_name, kernel, finishes, 0, 0);
}

void simulated::launch_at(const char* kernel, uint64_t start, uint64_t end) {
  launch_kernel("cudaLaunchKernel", kernel, true, start, end);
}

void simulated::allocate(uint64_t address, uint64_t bytes) {
  CUdeviceptr result = address;
  const cuMemAlloc_v2_params params{&result, bytes};
  with_callbacks(
      CUPTI_CB_DOMAIN_DRIVER_API, "cuMemAlloc_v2", ++state.correlation, [] {}, &params,
      address != 0 ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY);
}

void simulated::free(uint64_t address) {
  const cuMemFree_v2_params params{address};
  with_callbacks(CUPTI_CB_DOMAIN_DRIVER_API, "cuMemFree_v2", ++state.correlation, [] {}, &params);
}

void simulated::instantiate_graph(uint64_t flags) {
  const cuGraphInstantiateWithFlags_params params{.flags = flags};
  with_callbacks(
      CUPTI_CB_DOMAIN_DRIVER_API, "cuGraphInstantiate", ++state.correlation, [] {}, &params);
}

void simulated::copy_batch(uint64_t copies, uint64_t bytes) {
  const std::lock_guard lock(state.mutex);
  const struct {
    CUpti_ActivityMemcpy5 older;
    uint64_t copies;
  } record{{.kind = CUPTI_ACTIVITY_KIND_MEMCPY,
            .copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_HTOD,
            .bytes = bytes,
            .start = state.clock(),
            .end = state.clock() + 8000},
           copies};
  add_record(record, true);
}

void simulated::migrate(uint64_t bytes) {
  const std::lock_guard lock(state.mutex);
  if (!state.kinds.contains(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER)) return;
  add_record(
      CUpti_ActivityUnifiedMemoryCounter2{
          .kind = CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER,
          .counterKind = CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD,
          .value = bytes,
          .start = state.clock(),
          .end = state.clock() + 1000},
      true);
}

void simulated::skip_calls(uint32_t count) {
  state.correlation += count;
}

void simulated::fail_fatally() {
  const CUpti_StateData data{.notification = {CUPTI_ERROR_UNKNOWN, "out of device buffers"}};
  if (state.callbacks.contains({CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR})) {
    state.subscriber(nullptr, CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR, &data);
  }
  const std::lock_guard lock(state.mutex);
  state.kinds.clear();
  state.callbacks.clear();
}

bool simulated::is_tracing() {
  const std::lock_guard lock(state.mutex);
  return state.kinds.contains(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
}

void simulated::slow_launches_down(uint32_t microseconds) {
  state.launch_microseconds = microseconds;
}

void simulated::stall_flushes(bool stalled) {
  state.stalled = stalled;
}

void simulated::wait_for_flush() {
  for (const uint32_t seen = state.flushes; state.flushes < seen + 2;) usleep(1000);
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle*, CUpti_CallbackFunc callback, void*) {
  const std::lock_guard lock(state.mutex);
  if (state.subscriber != nullptr) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  state.subscriber = callback;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char** name) {
  if (id >= kNames[domain].size()) return CUPTI_ERROR_INVALID_PARAMETER;
  *name = kNames[domain][id].data();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t, CUpti_SubscriberHandle, CUpti_CallbackDomain domain,
                                CUpti_CallbackId id) {
  const std::lock_guard lock(state.mutex);
  state.callbacks.insert({domain, id});
  return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableDomain(uint32_t, CUpti_SubscriberHandle, CUpti_CallbackDomain domain) {
  const std::lock_guard lock(state.mutex);
  for (CUpti_CallbackId id = 1; id < kNames[domain].size(); ++id) {
    state.callbacks.insert({domain, id});
  }
  return CUPTI_SUCCESS;
}

// The real one leaves a kernel to fault if a launch is under way, or if tracing was switched off.
CUptiResult cuptiFinalize() {
  const uint32_t launches_before = state.correlation;
  usleep(3000);
  const std::lock_guard lock(state.mutex);
  if (state.traced_launches > 0 || state.correlation != launches_before || !simulated::is_tracing())
    std::abort();
  state.subscriber = nullptr;
  state.callbacks.clear();
  state.kinds.clear();
  state.correlation = 0;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetDeviceId(CUcontext, uint32_t* device) {
  *device = 0;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult, const char** text) {
  *text = "a simulated error";
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetVersion(uint32_t* version) {
  *version = 26;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityConfigureUnifiedMemoryCounter(CUpti_ActivityUnifiedMemoryCounterConfig*,
                                                       uint32_t) {
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivitySetAttribute(CUpti_ActivityAttribute, size_t*, void*) {
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc clock) {
  state.clock = clock;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  const std::lock_guard lock(state.mutex);
  state.request = request;
  state.complete = complete;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  const std::lock_guard lock(state.mutex);
  state.kinds.insert(kind);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
  const std::lock_guard lock(state.mutex);
  state.kinds.erase(kind);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnableAndDump(CUpti_ActivityKind kind) {
  const std::lock_guard lock(state.mutex);
  add_record(CUpti_ActivityDevice4{.kind = kind, .name = "Simulated GPU", .isCudaVisible = 1},
             true);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t forced) {
  const std::lock_guard lock(state.mutex);
  std::erase_if(state.buffers, [forced](const Buffer& buffer) {
    if (state.stalled || (!buffer.complete && forced == 0)) return false;
    for (size_t offset = 0; offset < buffer.used; offset += kRecordBytes) {
      kind_at(buffer, offset) &= ~kUnfinished;
    }
    state.complete(nullptr, 0, buffer.bytes, buffer.size, buffer.used);
    return true;
  });
  ++state.flushes;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t* buffer, size_t used, CUpti_Activity** record) {
  uint8_t* next = *record == nullptr ? buffer : reinterpret_cast<uint8_t*>(*record) + kRecordBytes;
  *record = reinterpret_cast<CUpti_Activity*>(next);
  if (next >= buffer + used) return CUPTI_ERROR_MAX_LIMIT_REACHED;
  const uint32_t kind = kind_at({buffer}, next - buffer);
  return kind == 0 || (kind & kUnfinished) != 0 ? CUPTI_ERROR_INVALID_KIND : CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext, uint32_t, size_t* dropped) {
  const std::lock_guard lock(state.mutex);
  *dropped = std::exchange(state.dropped, 0);
  return CUPTI_SUCCESS;
}
