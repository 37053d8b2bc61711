// Notices that ROCm starts. Each of its libraries first hands its functions to
// rocprofiler-register, which starts rocprofiler-sdk if a tool asks for it; PyTorch may start the
// SDK itself. The core is preloaded, so both calls come here first.
#include <unistd.h>

#include "agent/agent.h"
#include "agent/libraries.h"
#include "agent/lifecycle.h"
#include "agent/next_function.h"
#include "agent/rocm/offer.h"
#include "agent/visiting.h"

namespace {

using namespace waveprof;

constexpr int kFailure = 1;  // for both functions

constinit std::atomic<bool> has_started = false;
constinit pid_t first_pid = 0;

template <class Call>
int call_with_our_tool(void* real, Call call) {
  if (real == nullptr) return kFailure;
  has_started = true;
  void* offer = agent::active()
                    ? agent::entry_of_collector("libwaveprof-rocm.so", "waveprof_offer_rocm_tool")
                    : nullptr;
  if (offer == nullptr) return call();
  const auto run = [](void* data) { return (*static_cast<Call*>(data))(); };
  return reinterpret_cast<decltype(&waveprof_offer_rocm_tool)>(offer)(real, run, &call);
}

[[gnu::constructor(102)]] void note_first_process() {
  first_pid = getpid();
}

// A forked child leaves this to its parent, since another thread may have had the loader's lock.
[[gnu::destructor(102)]] void note_silent_runtime() {
  if (has_started || !agent::active() || agent::is_confined() || agent::is_visiting()) return;
  if (getpid() != first_pid || agent::find_loaded_library("libamdhip64.so") == nullptr) return;
  agent::note(
      "HIP was loaded but never reported to profilers, so any GPU work is missing. Before ROCm "
      "6.1 it cannot, nor when it is built without rocprofiler-register");
}

}  // namespace

extern "C" WAVEPROF_EXPORT int rocprofiler_register_library_api_table(
    const char* name, void* import, uint32_t version, void** tables, uint64_t count, void* id) {
  auto* ours = rocprofiler_register_library_api_table;
  void* real = agent::replaced_definition(__func__, reinterpret_cast<void*>(ours),
                                          __builtin_return_address(0));
  return call_with_our_tool(real, [&] {
    return reinterpret_cast<decltype(ours)>(real)(name, import, version, tables, count, id);
  });
}

extern "C" WAVEPROF_EXPORT int rocprofiler_force_configure(void* configure) {
  auto* ours = rocprofiler_force_configure;
  void* real = agent::replaced_definition(__func__, reinterpret_cast<void*>(ours),
                                          __builtin_return_address(0));
  return call_with_our_tool(real,
                            [&] { return reinterpret_cast<decltype(ours)>(real)(configure); });
}
