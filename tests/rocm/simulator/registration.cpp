// Tools, contexts, agents and attaching.
#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <set>

#include "simulator.h"

namespace simulated {

std::atomic<Stage> stage = Stage::kUnloaded;
std::atomic<int> gpu_owner = 0;

namespace {

using Configure = ToolFunctions* (*)(uint32_t, const char*, uint32_t, ClientId*);
using ConfigureAttach = AttachFunctions* (*)(uint32_t, const char*, uint32_t, ClientId*);

struct Tool {
  ToolFunctions functions;
  AttachFunctions attach;
};
auto& tools = *new std::vector<Tool>;
ConfigureTool forced_tool = nullptr;

void configure(void* library, void* entry, std::set<void*>& seen) {
  if (entry == nullptr || !seen.insert(entry).second) return;
  ClientId client{sizeof client, nullptr, static_cast<uint32_t>(seen.size())};
  const ToolFunctions* functions =
      reinterpret_cast<Configure>(entry)(version(), "simulated", tools.size(), &client);
  if (functions == nullptr) return;
  const auto attach =
      reinterpret_cast<ConfigureAttach>(dlsym(library, "rocprofiler_configure_attach"));
  tools.push_back(
      {*functions, attach ? *attach(version(), "simulated", 0, &client) : AttachFunctions{}});
}

void stop_all_contexts() {
  for (Context& context : contexts()) {
    if (context.active && context.on_values && context.counting_pid != getpid()) {
      die("a wait for the counters' thread of the parent process");
    }
    context.active = false;
  }
}

void finalize() {
  if (gpu_owner != 0 && gpu_owner != getpid()) die("a wait for the queues of the parent process");
  synchronize();
  stage = Stage::kFinalizing;
  stop_all_contexts();
  for (const Tool& tool : tools) tool.functions.finalize(tool.functions.data);
  stage = Stage::kFinalized;
}

// The request is a file of NAME=value strings in the working folder; an empty one detaches.
void serve_request(std::FILE* request) {
  bool attaching = false;
  char* line = nullptr;
  for (size_t size = 0; getdelim(&line, &size, '\0', request) > 0; line = nullptr) {
    putenv(line);
    attaching = true;
  }
  if (attaching && tools.empty()) {
    load_tools(setting("ROCPROF_ATTACH_TOOL_LIBRARY"));
    announce_code();
  }
  if (!attaching) {
    stop_all_contexts();
    synchronize();
  }
  for (const Tool& tool : tools) {
    if (tool.attach.size == 0)
      reject(Status::kError, "a tool with no rocprofiler_configure_attach");
    else if (attaching)
      tool.attach.attach(nullptr, nullptr, 0, tool.attach.data);
    else
      tool.attach.detach(tool.attach.data);
  }
  if (attaching) launch("addition", 1 << 20, 0);  // so that even the briefest attach sees one
  attaching ? std::fclose(std::fopen("attached", "w")) : unlink("attached");
}

}  // namespace

std::deque<Context>& contexts() {
  // Attaching adds to it while kernels run, so its places exist from the start.
  static auto& all = *new std::deque<Context>(24);
  return all;
}

Status reject(Status status, const std::string& what) {
  std::fprintf(stderr, "simulated SDK rejected %s\n", what.c_str());
  return status;
}

void die(const std::string& what) {
  reject(Status::kError, what);
  std::abort();
}

Handle used_gpu() {
  return *setting("HIP_VISIBLE_DEVICES") == '1' ? kSecondGpu : kGpu;
}

bool is_visible(Handle gpu) {
  return gpu == kGpu || *setting("ROCR_VISIBLE_DEVICES") != '0';
}

Context* context_to_configure(Handle handle, Status& status) {
  if (stage != Stage::kInitializing) {
    status = reject(Status::kConfigurationLocked, "a service outside a tool's initialize");
    return nullptr;
  }
  for (Context& context : contexts()) {
    if (handle != 0 && context.handle == handle) return &context;
  }
  status = reject(Status::kContextNotFound, "an unknown context");
  return nullptr;
}

const char* setting(const char* name, const char* otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : otherwise;
}

uint32_t version() {
  return std::strtoul(setting("SIMULATED_SDK_VERSION", "10000"), nullptr, 10);
}

uint64_t now() {
  timespec time{};
  clock_gettime(CLOCK_BOOTTIME, &time);
  return time.tv_sec * uint64_t{1'000'000'000} + time.tv_nsec;
}

void load_tools(const char* libraries) {
  stage = Stage::kInitializing;
  std::atexit(finalize);
  std::set<void*> seen;
  configure(RTLD_DEFAULT, reinterpret_cast<void*>(forced_tool), seen);
  std::string list = libraries;
  for (char* path = std::strtok(list.data(), ":"); path != nullptr;
       path = std::strtok(nullptr, ":")) {
    void* library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    if (library == nullptr)
      reject(Status::kError, dlerror());
    else
      configure(library, dlsym(library, "rocprofiler_configure"), seen);
  }
  configure(RTLD_DEFAULT, dlsym(RTLD_DEFAULT, "rocprofiler_configure"), seen);
  for (const Tool& tool : tools) tool.functions.initialize(nullptr, tool.functions.data);
  stage = Stage::kRunning;
}

void attach_on_request() {
  const auto wait_for_requests = [](void*) -> void* {
    while (true) {
      if (std::FILE* request = std::fopen("attach-request", "r")) {
        serve_request(request);
        std::fclose(request);
        unlink("attach-request");
      }
      usleep(5000);
    }
  };
  pthread_t thread;
  pthread_create(&thread, nullptr, wait_for_requests, nullptr);
  pthread_setname_np(thread, "rocp-bg-attach");
}

}  // namespace simulated

using namespace simulated;

Status rocprofiler_get_version(uint32_t* major, uint32_t* minor, uint32_t* patch) {
  *major = version() / 10000;
  *minor = version() / 100 % 100;
  *patch = version() % 100;
  return Status::kSuccess;
}

const char* rocprofiler_get_status_string(Status status) {
  return status == Status::kNotAvailable ? "not available (simulated)" : "refused (simulated)";
}

Status rocprofiler_query_available_agents(uint32_t version, AgentsCallback callback, size_t size,
                                          void* data) {
  FAIL_ON_REQUEST();
  const size_t own_size =
      *setting("SIMULATED_SHORT_AGENTS") ? offsetof(Agent, runtime_visibility) : sizeof(Agent) + 8;
  if (version != kAgentVersion || size > own_size) {
    return reject(Status::kIncompatibleAbi, "the size of an agent");
  }
  const auto visibility = [](Handle gpu) -> uint32_t {
    if (*setting("SIMULATED_SHORT_AGENTS") || !is_visible(gpu)) return 0;
    const bool is_chosen = gpu == used_gpu() || *setting("HIP_VISIBLE_DEVICES") == '\0';
    return Agent::kVisibleToHsa | (is_chosen ? Agent::kVisibleToHip : 0);
  };
  const Agent cpu{.size = own_size,
                  .id = kCpu,
                  .type = AgentType::kCpu,
                  .cpu_cores_count = 8,
                  .name = "simulated CPU",
                  .product_name = "simulated CPU"};
  const Agent gpu{.size = own_size,
                  .id = kGpu,
                  .type = AgentType::kGpu,
                  .simd_count = 1216,
                  .wave_front_size = 64,
                  .num_xcc = 8,
                  .cu_count = 304,
                  .max_waves_per_cu = 32,
                  .name = "gfx942",
                  .vendor_name = "AMD",
                  .product_name = "simulated MI300X",
                  .node_id = 1,
                  .logical_node_id = 1,
                  .runtime_visibility = visibility(kGpu)};
  Agent second = gpu;
  second.id = kSecondGpu;
  second.name = setting("SIMULATED_SECOND_GPU");
  second.product_name = "simulated second GPU";
  second.node_id = second.logical_node_id = 2;
  second.logical_node_type_id = 1;
  second.runtime_visibility = visibility(kSecondGpu);
  const void* agents[] = {&cpu, &gpu, &second};
  return callback(version, agents, *second.name != '\0' ? 3 : 2, data);
}

// rocprofiler-register calls this.
extern "C" int rocprofiler_set_api_table(const char* name) {
  for (const Context& context : contexts()) {
    if (context.traces_second_gpu && name == std::string("hsa") && !is_visible(kSecondGpu)) {
      die("a trace of a whole GPU that the runtime does not have");
    }
  }
  if (stage == Stage::kUnloaded) load_tools(setting("ROCP_TOOL_LIBRARIES"));
  return 0;
}

Status rocprofiler_is_initialized(int* status) {
  *status = stage == Stage::kUnloaded ? 0 : stage == Stage::kInitializing ? -1 : 1;
  return Status::kSuccess;
}

Status rocprofiler_force_configure(ConfigureTool configure) {
  if (stage != Stage::kUnloaded) return Status::kConfigurationLocked;
  forced_tool = configure;
  load_tools(setting("ROCP_TOOL_LIBRARIES"));
  return Status::kSuccess;
}

Status rocprofiler_create_context(Handle* handle) {
  FAIL_ON_REQUEST();
  if (stage != Stage::kInitializing) return reject(Status::kConfigurationLocked, "a late context");
  if (*handle != 0) return reject(Status::kError, "a context id that is not zero");
  static size_t count = 0;
  *handle = contexts().at(count).handle = 700 + count;
  ++count;
  return Status::kSuccess;
}

Status rocprofiler_start_context(Handle handle) {
  FAIL_ON_REQUEST();
  if (stage >= Stage::kFinalizing) return Status::kConfigurationLocked;
  for (Context& context : contexts()) {
    if (handle == 0 || context.handle != handle) continue;
    if (!context.active.exchange(true)) context.counting_pid = getpid();
    if (context.sample_buffer && context.sampling_pid != getpid()) {
      return reject(Status::kError, "PC sampling that was set up for the parent process");
    }
    return start_device_counting(handle);
  }
  return reject(Status::kContextNotFound, "the start of an unknown context");
}

Status rocprofiler_stop_context(Handle handle) {
  FAIL_ON_REQUEST();
  if (stage == Stage::kFinalized) return reject(Status::kFinalized, "a stop after the end");
  for (Context& context : contexts()) {
    if (context.handle != handle || !context.active.exchange(false)) continue;
    if (context.choose_counters || context.choose_trace) {
      reject(Status::kError, "a stop that deadlocks the queue of a thread that is launching");
    }
    if (context.on_shader_data && !context.choose_trace)
      deliver_trace(context, context.device_trace_word);
    return Status::kSuccess;
  }
  return Status::kContextNotFound;
}
