#include "agent/rocm/tool.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "agent/gpu/preludes.h"
#include "agent/operators/operators.h"
#include "agent/rocm/calls.h"
#include "agent/rocm/contexts.h"
#include "agent/rocm/definitions.h"
#include "agent/rocm/inventory.h"
#include "agent/rocm/memory.h"
#include "agent/sampled_gpus.h"

namespace waveprof::rocm {

sdk::Functions api;

namespace {

constinit std::atomic<bool> was_configured = false;

int initialize(void (* /*finalize*/)(sdk::ClientId), void* /*data*/) {
  set_up_inventory();
  set_up_markers();
  const bool counting = set_up_counters();
  // Counters gate the clocks that sampling needs, which can hang the GPU.
  const bool sampling = !counting && set_up_pc_sampling();
  const bool thread_tracing = set_up_thread_trace();
  if (sampling || thread_tracing) keep_copies_of_code();
  const bool has_work = set_up_work(counting || sampling || thread_tracing);
  set_up_calls(set_up_memory() || has_work);
  waveprof_watch_operators();
  run_contexts();
  return 0;
}

// Tools ask for their services after all of them have been configured.
void let_rivals_have_counters(void* library) {
  if (!agent::launcher_samples_gpus()) return;
  const auto taker = [library](const char* name) {
    return agent::LibraryFunction{name, dlsym(library, name)};
  };
  agent::run_before(agent::make_way_for_profiler,
                    {taker("rocprofiler_configure_buffer_dispatch_counting_service"),
                     taker("rocprofiler_configure_callback_dispatch_counting_service"),
                     taker("rocprofiler_configure_device_counting_service"),
                     taker("rocprofiler_configure_pc_sampling_service"),
                     taker("rocprofiler_configure_dispatch_thread_trace_service"),
                     taker("rocprofiler_configure_device_thread_trace_service")});
}

// `caller` is an address in the SDK, which may have been loaded privately and from anywhere.
sdk::ToolFunctions* configure(uint32_t version, sdk::ClientId* client, const void* caller) {
  if (!agent::active() || was_configured.exchange(true)) return nullptr;
  if (!sdk::is_supported(version)) {
    agent::warn("AMD GPU work is not recorded: rocprofiler-sdk " + sdk::text_of_version(version) +
                " is loaded, and " + kNeeds);
    return nullptr;
  }
  Dl_info place{};
  void* library =
      dladdr(caller, &place) != 0 ? dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  if (library == nullptr) library = RTLD_DEFAULT;
  api.bind(library);
  let_rivals_have_counters(library);
  client->name = "waveprof";
  define_counters();
  static sdk::ToolFunctions functions{sizeof functions, initialize,
                                      [](void*) { note_end_of_sdk(); }};
  return &functions;
}

}  // namespace

sdk::ToolFunctions* configure_tool(uint32_t version, const char* /*description*/,
                                   uint32_t /*priority*/, sdk::ClientId* client) {
  return configure(version, client, __builtin_return_address(0));
}

bool is_configured() {
  return was_configured;
}

bool check(sdk::Status status, std::string_view action) {
  if (status == sdk::Status::kSuccess) return true;
  const char* reason = api.get_status_string(status);
  agent::warn("cannot " + std::string(action) + ": " +
              (reason ? reason : "this rocprofiler-sdk does not say why"));
  return false;
}

bool is_on(const char* setting, const char* default_setting) {
  return agent::number_setting(setting, default_setting != nullptr && is_on(default_setting)) != 0;
}

std::string save_file(const std::string& suffix, std::string_view bytes, bool append) {
  const char* part = agent::part_path();
  if (part == nullptr || *part == '\0') return "";
  const std::string path = part + suffix;
  const int file =
      open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | (append ? O_APPEND : O_TRUNC), 0644);
  while (file >= 0 && !bytes.empty()) {
    const ssize_t written = write(file, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) break;
    if (written > 0) bytes.remove_prefix(written);
  }
  const bool saved = file >= 0 && bytes.empty();
  if (!saved) agent::warn("cannot write " + path + ": " + std::strerror(errno));
  if (file >= 0) close(file);
  return saved ? path.substr(path.rfind('/') + 1) : "";
}

}  // namespace waveprof::rocm

using namespace waveprof;

extern "C" WAVEPROF_EXPORT sdk::ToolFunctions* rocprofiler_configure(uint32_t version,
                                                                     const char* /*description*/,
                                                                     uint32_t /*priority*/,
                                                                     sdk::ClientId* client) {
  return rocm::configure(version, client, __builtin_return_address(0));
}

// The SDK attaches only tools that have this. The agent's own attach and detach, which come before
// and after the SDK's, start and stop the contexts.
extern "C" WAVEPROF_EXPORT sdk::AttachFunctions* rocprofiler_configure_attach(
    uint32_t /*version*/, const char* /*description*/, uint32_t /*priority*/,
    sdk::ClientId* /*client*/) {
  const auto attach = [](void (*)(sdk::ClientId), sdk::Handle*, uint64_t, void*) {
    rocm::note_runtime_start();
    return 0;
  };
  static sdk::AttachFunctions functions{sizeof functions, attach,
                                        [](void*) { rocm::note_detach(); }};
  return &functions;
}
