// A SIMULATED rocprofiler-sdk, with the runtime under it. Everything that it reports is made up,
// and it never ships. It follows the SDK's headers and source: it loads tools as the SDK does,
// calls back from the threads that the SDK uses, and rejects what the SDK forbids or does not
// survive. Each rejection is printed as "simulated SDK rejected ...", so that tests can assert that
// there was none.
//
// Settings, from the environment:
//   SIMULATED_SDK_VERSION   as 10000 for 1.0.0
//   SIMULATED_FAILING       the name of one of its functions, which then fails
//   SIMULATED_OWN_TOOL      the program starts the SDK for a tool of its own
//   SIMULATED_SHORT_AGENTS  agents end before their visibility, as they once did
//   SIMULATED_SECOND_GPU    the architecture of one that has no counters. HIP_VISIBLE_DEVICES=1
//                           runs the program there, and ROCR_VISIBLE_DEVICES=0 hides it
//   SIMULATED_COUNTERS      a file of lines "NAME DISPATCH VALUE...", with a value for each
//                           instance; dispatch 0 stands for any, and DURATION is a kernel's
//   SIMULATED_CODE_OBJECT   the URI of the code that is loaded; otherwise some bytes in memory
//   SIMULATED_KERNELS       the first kernel's offset in that code, and the distance to the next
//   SIMULATED_DROP_EVERY    every so many PC samples are dropped
//   SIMULATED_TRACE         a file to deliver as each thread trace
//   SIMULATED_TRACE_ABI     "flags" or "block", for the later forms of the shader data callback
#pragma once

#include <algorithm>
#include <atomic>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "agent/rocm/sdk_functions.h"

using namespace waveprof::sdk;

template <class Signature>
using Function = Signature;

// The SDK's own functions.
extern "C" {
#define SIMULATED_DECLARE(name, signature) Function<signature> rocprofiler_##name;
WAVEPROF_SDK_FUNCTIONS(SIMULATED_DECLARE)
#undef SIMULATED_DECLARE
}

namespace simulated {

// What a program can do.
using Stream = uint64_t;
inline constexpr Stream kPerThreadStream = 2;

void load_runtime();
void start_gpu();  // at the first call
Stream create_stream();
void destroy_stream(Stream stream);
void launch(const std::string& kernel, uint32_t work_items, Stream stream);
void launch_from_module(const std::string& kernel, uint32_t work_items, Stream stream);
void copy(int32_t direction, uint64_t bytes, Stream stream);
void fill(uint64_t bytes, Stream stream);
uint64_t allocate(uint64_t bytes);
void release(uint64_t address, uint64_t bytes);
void allocate_managed(uint64_t bytes);
void allocate_scratch(uint64_t bytes);
void migrate(uint64_t bytes, bool to_gpu);
void drop_driver_events(uint64_t count);
void call(Kind kind, int32_t operation, const std::function<void()>& body = {},
          void* data = nullptr);
void record_event(const void* event, Stream stream);
void wait_for_event(const void* event, Stream stream);
void synchronize_event(const void* event);
void synchronize_stream(Stream stream);
void begin_capture(Stream stream);
void end_capture();  // and makes the graph that the next launches
void launch_graph(Stream stream);
uint64_t marker(Kind kind, int32_t operation, MarkerData arguments = {});
void synchronize();

// Nanoseconds for one record. The median, of batches of 100, leaves out the rare callback that
// appends a full buffer to the capture's file.
struct Cost {
  double mean;
  double median;
};
// Calls each kind of callback `count` times in a row.
std::map<std::string, Cost> time_callbacks(size_t count);

// The rest is shared between the simulator's files.

inline constexpr Handle kCpu = 0x5000;
inline constexpr Handle kGpu = 0x5001;
inline constexpr Handle kSecondGpu = 0x5002;
inline constexpr uint64_t kCodeObject = 1;

struct Subscription {
  TracingCallback callback;
  void* data;
  std::vector<int32_t> operations;

  bool has(int32_t operation) const {
    return operations.empty() || std::ranges::count(operations, operation) > 0;
  }
};

struct Context {
  Handle handle;
  std::atomic<bool> active;
  std::map<Kind, Subscription> subscriptions;
  std::map<uint32_t, Handle> buffers;  // by kind of record

  ChooseCountersCallback choose_counters;
  CounterValuesCallback on_values;
  void *choose_data, *values_data;
  int counting_pid;  // where the thread that delivers the values was started

  Handle sample_buffer;
  SamplingMethod sampling_method;
  int sampling_pid;  // that the driver samples

  ChooseTraceCallback choose_trace;  // null for a trace of the device
  ShaderDataCallback on_shader_data;
  uint64_t device_trace_word;
  bool traces_second_gpu;  // as a whole
  uint64_t shader_engines;
};

enum class Stage { kUnloaded, kInitializing, kRunning, kFinalizing, kFinalized };
extern std::atomic<Stage> stage;
std::deque<Context>& contexts();
// Null, with the reason printed, unless a tool is initializing.
Context* context_to_configure(Handle handle, Status& status);
Status reject(Status status, const std::string& what);
[[noreturn]] void die(const std::string& what);
const char* setting(const char* name, const char* otherwise = "");
uint32_t version();
uint64_t now();

#define FAIL_ON_REQUEST() \
  if (std::string(__func__) == simulated::setting("SIMULATED_FAILING")) return Status::kError

extern std::atomic<int> gpu_owner;  // the process that started the GPU, or 0
Handle used_gpu();
bool is_visible(Handle gpu);
int32_t hip_operation(const std::string& name);
uint64_t kernel_id(const std::string& name);
const char* name_of_kernel(uint64_t id);
void enqueue(uint64_t kernel, uint32_t work_items);
void enqueue_copy(int32_t direction, uint64_t bytes);

void load_tools(const char* libraries);
void attach_on_request();
// Runs `work` on the runtime's own thread, in order.
void complete_later(std::function<void()> work);
void announce_code();

void put_in_buffer(Handle buffer, Category category, uint32_t kind, const void* record);
void put_in_buffers(uint32_t kind, const void* record);
void drop_from_buffer(Handle buffer);

// These run as a kernel is enqueued, and give what to do when it has finished.
using Completion = std::function<void()>;
Completion count_dispatch(Context& context, const DispatchInfo& info, uint64_t correlation);
Completion sample_dispatch(Context& context, const DispatchInfo& info, uint64_t correlation);
Completion trace_dispatch(Context& context, const DispatchInfo& info);
void deliver_trace(const Context& context, uint64_t word);
// Ends the process if the file of definitions is not there.
void read_counter_definitions();
// For reduce(X,sum) and accumulate(X, HIGH_RES); 0 if there is no X.
Handle define_counter(const std::string& name, const std::string& expression);
std::map<Handle, std::string> counters_in(Handle configuration);
Status start_device_counting(Handle context);
uint64_t duration_of(uint64_t dispatch);

}  // namespace simulated
