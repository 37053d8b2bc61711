// Thread traces. Their bytes go to files beside the part, named as decoders expect.

#include <cstdlib>
#include <mutex>
#include <set>

#include "agent/gpu/dispatch_filter.h"
#include "agent/gpu/text_settings.h"
#include "agent/rocm/contexts.h"
#include "agent/rocm/definitions.h"
#include "agent/rocm/inventory.h"
#include "base/variables.h"

namespace waveprof::rocm {
namespace {

// Marks the word that we give the SDK for a trace; the rest of it is a dispatch id.
constexpr uint64_t kTraceMark = uint64_t{0x7ace} << 48;
constexpr uint64_t kDispatchMask = (uint64_t{1} << 48) - 1;

struct Tracer {
  agent::DispatchFilter filter;

  // For traces of consecutive kernels, which run the device's tracer between two dispatches.
  sdk::Handle device_context = 0;
  uint64_t kernels_per_trace = 0;
  std::string visible_gpus = or_empty(std::getenv(variable::kRocrVisibleDevices));
  std::mutex mutex;
  std::atomic<uint64_t> first_dispatch = 0;  // of the latest trace
  uint64_t kernels_to_come = 0;
  std::set<uint64_t> running;
};
Tracer* tracer = nullptr;

void save_trace(sdk::Handle agent, int64_t engine, const void* bytes, size_t size, uint64_t word) {
  const uint64_t dispatch =
      word == kTraceMark ? tracer->first_dispatch.load() : word & kDispatchMask;
  const std::string suffix = "_" + std::to_string(node_of(agent)) + "_shader_engine_" +
                             std::to_string(engine) + "_" + std::to_string(dispatch) + ".att";
  if (save_file(suffix, {static_cast<const char*>(bytes), size}, true).empty()) {
    agent::count_loss("lost_thread_traces");
  }
}

// This experimental callback has had three signatures within major version 1:
//   (agent, engine, bytes, size, word)   (agent, engine, bytes, size, flags, word)   (block, word)
// The System V ABI passes the scalars in registers and the block on the stack, so one function can
// take them all, and tell which it was by where our mark turns up.
void on_shader_data(uint64_t first, int64_t engine, void* bytes, size_t size, uint64_t fifth,
                    uint64_t sixth, sdk::ShaderData block) {
  const auto is_ours = [](uint64_t word) { return (word & ~kDispatchMask) == kTraceMark; };
  if (is_ours(first) && block.size >= sizeof block) {
    save_trace(block.agent, block.shader_engine_id, block.data, block.data_size, first);
  } else if (!is_ours(first) && (is_ours(fifth) || is_ours(sixth))) {
    save_trace(first, engine, bytes, size, is_ours(fifth) ? fifth : sixth);
  } else {
    agent::count_loss("lost_thread_traces");
  }
}

bool is_selected(uint64_t kernel) {
  return agent::collecting() && tracer->filter.select(kernel_name(kernel), {}).has_value();
}

sdk::TraceControl choose_dispatch(sdk::Handle /*agent*/, sdk::Handle /*queue*/,
                                  sdk::AsyncCorrelation /*correlation*/, uint64_t kernel,
                                  uint64_t dispatch, void* /*data*/, uint64_t* word) {
  *word = kTraceMark | dispatch;
  return is_selected(kernel) ? sdk::TraceControl::kStartAndStop : sdk::TraceControl::kNone;
}

// A selected kernel starts a trace, or makes the running one last longer.
void follow_dispatch(sdk::CallbackRecord record, uint64_t* /*call_data*/, void* /*data*/) {
  const sdk::DispatchInfo& info = static_cast<sdk::DispatchData*>(record.payload)->dispatch_info;
  const std::lock_guard lock(tracer->mutex);
  const auto idle = [] { return tracer->kernels_to_come == 0 && tracer->running.empty(); };
  if (record.operation == sdk::kDispatchComplete) {
    if (tracer->running.erase(info.dispatch_id) > 0 && idle()) {
      check(api.stop_context(tracer->device_context), "end a thread trace");
    }
    return;
  }
  if (record.phase != sdk::Phase::kEnter) return;
  if (is_selected(info.kernel_id)) {
    if (idle()) {
      tracer->first_dispatch = info.dispatch_id;
      check(api.start_context(tracer->device_context), "start a thread trace");
    }
    tracer->kernels_to_come = tracer->kernels_per_trace;
  }
  if (tracer->kernels_to_come == 0) return;
  --tracer->kernels_to_come;
  tracer->running.insert(info.dispatch_id);
}

uint64_t number_after_equals(const std::string& pair) {
  return std::strtoull(pair.c_str() + pair.find('=') + 1, nullptr, 10);
}

std::vector<sdk::TraceParameter> parameters_for(sdk::Handle agent) {
  std::vector<sdk::TraceParameter> parameters;
  for (const std::string& pair : agent::list_setting(variable::kThreadTrace)) {
    const auto type = static_cast<sdk::TraceSetting>(std::strtoul(pair.c_str(), nullptr, 10));
    parameters.push_back({type, number_after_equals(pair)});
  }
  for (const std::string& pair : agent::list_setting(variable::kThreadTraceCounters)) {
    const std::string name = pair.substr(0, pair.find('='));
    if (const sdk::Handle counter = find_counter(agent, name)) {
      parameters.push_back({sdk::TraceSetting::kCounter, counter, number_after_equals(pair) & 0xf});
    } else {
      agent::warn("this GPU has no counter " + name + " to put in the thread trace");
    }
  }
  return parameters;
}

bool is_chosen(const sdk::Agent& gpu) {
  const std::vector<std::string> chosen = agent::list_setting(variable::kThreadTraceGpus);
  for (const std::string& index : chosen) {
    if (index == std::to_string(gpu.logical_node_type_id)) return true;
  }
  return chosen.empty();
}

}  // namespace

// Its tracer of a whole device expects the runtime to have every GPU that was asked for.
bool would_thread_trace_crash() {
  return tracer != nullptr && tracer->kernels_per_trace > 0 && api.version() < 10100 &&
         tracer->visible_gpus != or_empty(std::getenv(variable::kRocrVisibleDevices));
}

bool set_up_thread_trace() {
  if (agent::setting(variable::kThreadTrace) == nullptr) return false;
  if (!has_counter_definitions("thread traces")) return false;
  tracer = new Tracer;
  tracer->kernels_per_trace = agent::number_setting(variable::kThreadTraceKernels, 0);
  const sdk::Handle context = create_context(Runs::kToTheEnd);
  if (tracer->kernels_per_trace > 0) {
    check(api.create_context(&tracer->device_context), "create a rocprofiler context");
    trace(context, sdk::Kind::kDispatch, follow_dispatch);
  }

  const auto on_data =
      reinterpret_cast<sdk::ShaderDataCallback>(reinterpret_cast<void (*)()>(on_shader_data));
  std::vector<sdk::Agent> gpus = visible_gpus();
  std::erase_if(gpus, [](const sdk::Agent& gpu) { return !is_chosen(gpu); });
  if (gpus.empty()) agent::warn("there are no thread traces: the program sees no GPU to trace");
  for (const sdk::Agent& gpu : gpus) {
    std::vector<sdk::TraceParameter> parameters = parameters_for(gpu.id);
    const sdk::Status status = tracer->kernels_per_trace > 0
                                   ? api.configure_device_thread_trace_service(
                                         tracer->device_context, gpu.id, parameters.data(),
                                         parameters.size(), on_data, kTraceMark)
                                   : api.configure_dispatch_thread_trace_service(
                                         context, gpu.id, parameters.data(), parameters.size(),
                                         choose_dispatch, on_data, nullptr);
    check(status, "trace threads on GPU " + std::to_string(gpu.logical_node_type_id));
  }
  return true;
}

}  // namespace waveprof::rocm
