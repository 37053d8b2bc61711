// The HIP calls of the simulated program: streams, events, graphs and memory.
#include <cstring>
#include <set>
#include <stdexcept>
#include <utility>

#include "event.h"

namespace simulated {
namespace {

// Their numbers are their places here.
const std::vector<std::string> kHipCalls = {"hipLaunchKernel",
                                            "hipModuleLaunchKernel",
                                            "hipMemcpyAsync",
                                            "hipMemsetAsync",
                                            "hipMalloc",
                                            "hipMallocManaged",
                                            "hipFree",
                                            "hipEventRecord",
                                            "hipStreamWaitEvent",
                                            "hipEventSynchronize",
                                            "hipStreamSynchronize",
                                            "hipStreamCreate",
                                            "hipStreamDestroy",
                                            "hipStreamBeginCapture",
                                            "hipStreamEndCapture",
                                            "hipGraphInstantiate",
                                            "hipGraphLaunch",
                                            "hipGraphDestroy",
                                            "hipKernelNameRefByPtr",
                                            "hipPeekAtLastError"};

// A call's data for the SDK: its size, then its arguments in words of 8 bytes.
using Words = std::vector<uint64_t>;

uint64_t word(const void* pointer) {
  return reinterpret_cast<uintptr_t>(pointer);
}

void hip_call(const std::string& name, Words arguments, const std::function<void()>& body = {}) {
  arguments.insert(arguments.begin(), 8 * (1 + arguments.size()));
  call(Kind::kHipRuntime, hip_operation(name), body, arguments.data());
}

// The SDK's service for streams. In 1.0 it knows only those that were made while a tool listened.
constexpr Kind kStreamService{20};
std::set<Stream> known_streams = {0};

void call_on(Stream stream, const std::string& name, Words arguments,
             const std::function<void()>& body = {}) {
  if (Event(kStreamService, 0).has_listeners() && version() < 10100 &&
      !known_streams.contains(stream)) {
    throw std::out_of_range("simulated SDK rejected a stream that it had not seen");
  }
  hip_call(name, std::move(arguments), body);
}

// A graph is the work of its streams. HIP issues the side streams' first.
using Graph = std::vector<std::pair<Stream, std::function<void()>>>;
struct {
  Graph* graph = nullptr;
  Stream origin = 0;
  std::set<Stream> streams;
  std::set<const void*> events;
} capture;
Graph* executable = nullptr;

void issue(Stream stream, const std::function<void()>& work) {
  capture.streams.contains(stream) ? void(capture.graph->emplace_back(stream, work)) : work();
}

constexpr uint64_t kGpuBytes = uint64_t{64} << 30;
uint64_t used_bytes = 0;
thread_local int last_error = 0;

void trace_allocation(int32_t operation, AllocationData allocation, uint64_t address) {
  Event event(Kind::kAllocation, correlation_of_work());
  event.tell(operation, Phase::kEnter, &allocation);
  allocation.start_timestamp = now();
  allocation.end_timestamp = now();
  allocation.address = address;
  event.tell(operation, Phase::kExit, &allocation);
}

}  // namespace

int32_t hip_operation(const std::string& name) {
  return static_cast<int32_t>(std::ranges::find(kHipCalls, name) - kHipCalls.begin());
}

void call(Kind kind, int32_t operation, const std::function<void()>& body, void* data) {
  start_gpu();
  const uint64_t outer = current_call;
  const uint64_t correlation = ++correlations;
  Event event(kind, correlation);
  if (event.tell(operation, Phase::kEnter, data)) current_call = correlation;
  if (body) body();
  event.tell(operation, Phase::kExit, data);
  current_call = outer;
}

// The heap gives a new stream the address of the last one that was destroyed.
Stream create_stream() {
  Stream stream = 0;
  hip_call("hipStreamCreate", {word(&stream)}, [&] { stream = word(new int); });
  if (Event(kStreamService, 0).has_listeners()) known_streams.insert(stream);
  return stream;
}

void destroy_stream(Stream stream) {
  call_on(stream, "hipStreamDestroy", {stream}, [&] { delete reinterpret_cast<int*>(stream); });
}

// A kernel's handle is its name.
void launch(const std::string& kernel, uint32_t work_items, Stream stream) {
  const uint64_t id = kernel_id(kernel);
  call_on(stream, "hipLaunchKernel", {word(name_of_kernel(id)), 0, 0, 0, 0, 0, stream},
          [&] { issue(stream, [=] { enqueue(id, work_items); }); });
}

void launch_from_module(const std::string& kernel, uint32_t work_items, Stream stream) {
  const uint64_t id = kernel_id(kernel);
  call_on(stream, "hipModuleLaunchKernel", {word(name_of_kernel(id)), 0, 0, 0, 0, stream},
          [&] { issue(stream, [=] { enqueue(id, work_items); }); });
}

void copy(int32_t direction, uint64_t bytes, Stream stream) {
  call_on(stream, "hipMemcpyAsync", {0, 0, bytes, 0, stream},
          [&] { issue(stream, [=] { enqueue_copy(direction, bytes); }); });
}

// HIP does the end of an odd one apart.
void fill(uint64_t bytes, Stream stream) {
  const uint64_t id = kernel_id("__amd_rocclr_fillBufferAligned");
  const auto work = [=] {
    enqueue(id, 256);
    if (bytes % 8 != 0) enqueue(id, 256);
  };
  call_on(stream, "hipMemsetAsync", {0, 0, bytes, stream}, [&] { issue(stream, work); });
}

void record_event(const void* event, Stream stream) {
  call_on(stream, "hipEventRecord", {word(event), stream});
  if (capture.streams.contains(stream)) capture.events.insert(event);
}

void wait_for_event(const void* event, Stream stream) {
  call_on(stream, "hipStreamWaitEvent", {stream, word(event)});
  if (capture.events.contains(event)) capture.streams.insert(stream);
}

void synchronize_event(const void* event) {
  hip_call("hipEventSynchronize", {word(event)}, synchronize);
}

void synchronize_stream(Stream stream) {
  call_on(stream, "hipStreamSynchronize", {stream}, synchronize);
}

void begin_capture(Stream stream) {
  call_on(stream, "hipStreamBeginCapture", {stream, 0},
          [&] { capture = {new Graph, stream, {stream}}; });
}

void end_capture() {
  Graph* graph = nullptr;
  const Stream origin = capture.origin;
  call_on(origin, "hipStreamEndCapture", {origin, word(&graph)},
          [&] { graph = std::exchange(capture, {}).graph; });
  hip_call("hipGraphInstantiate", {word(&executable), word(graph)}, [&] {
    executable = new Graph(*graph);
    std::ranges::stable_partition(*executable,
                                  [&](const auto& node) { return node.first != origin; });
  });
  hip_call("hipGraphDestroy", {word(graph)}, [&] { delete graph; });
}

void launch_graph(Stream stream) {
  call_on(stream, "hipGraphLaunch", {word(executable), stream}, [] {
    for (const auto& node : *executable) node.second();
  });
}

// HIP itself refuses more than the GPU has, and asks the driver for less.
uint64_t allocate(uint64_t bytes) {
  static uint64_t next_address = 0x7e0000000000;
  uint64_t address = 0;
  hip_call("hipMalloc", {word(&address), bytes}, [&] {
    if (used_bytes + bytes <= kGpuBytes) {
      address = std::exchange(next_address, next_address + bytes);
      used_bytes += bytes;
    } else {
      last_error = 2;
    }
    if (bytes > kGpuBytes) return;
    trace_allocation(kAllocate, {sizeof(AllocationData), 0, 0, used_gpu(), 0, bytes}, address);
  });
  return address;
}

void release(uint64_t address, uint64_t bytes) {
  used_bytes -= bytes;
  hip_call("hipFree", {address}, [&] {
    trace_allocation(kFree, {sizeof(AllocationData), 0, 0, 0, address, 0}, address);
  });
}

void allocate_managed(uint64_t bytes) {
  uint64_t address = 0;
  hip_call("hipMallocManaged", {word(&address), bytes});
}

}  // namespace simulated

using namespace simulated;

extern "C" {

const char* hipKernelNameRefByPtr(const char* kernel, Stream stream) {
  call_on(stream, "hipKernelNameRefByPtr", {word(kernel), stream});
  return kernel;
}

const char* hipKernelNameRef(const char* kernel) {
  return kernel;
}

int hipPeekAtLastError() {
  hip_call("hipPeekAtLastError", {});
  return last_error;
}

int hipMemGetInfo(size_t* free, size_t* total) {
  *total = kGpuBytes;
  *free = kGpuBytes - used_bytes;
  return 0;
}
}

Status rocprofiler_iterate_callback_tracing_kind_operations(Kind kind, OperationCallback callback,
                                                            void* data) {
  FAIL_ON_REQUEST();
  for (int32_t operation = 0; operation < std::ssize(kHipCalls); ++operation) {
    if (callback(kind, operation, data) != 0) break;
  }
  return Status::kSuccess;
}

Status rocprofiler_query_callback_tracing_kind_operation_name(Kind kind, int32_t operation,
                                                              const char** name,
                                                              uint64_t* /*length*/) {
  if (kind == Kind::kHipRuntime)
    *name = kHipCalls.at(operation).c_str();
  else if (kind == Kind::kHsaCore)
    *name = "hsa_signal_store_screlease";
  else if (kind == Kind::kRccl)
    *name = "ncclAllReduce";
  else
    return Status::kOperationNotFound;
  return Status::kSuccess;
}
