// Built twice. In the agent it takes the place of whichever ROCTx library the program links,
// AMD's included. As the drop-in library it works alone, and passes calls on when an agent is
// there.
#include <rocprofiler-sdk-roctx/roctx.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent/ranges.h"

#pragma weak waveprof_range_push
#pragma weak waveprof_range_pop
#pragma weak waveprof_range_start
#pragma weak waveprof_range_stop
#pragma weak waveprof_mark
#pragma weak waveprof_name_thread
#pragma weak waveprof_name_device
#pragma weak waveprof_name_hip_stream
#pragma weak waveprof_name_hsa_agent
#pragma weak waveprof_set_collecting

namespace {

thread_local int level = 0;
constinit std::atomic<roctx_range_id_t> last_id = 0;

bool has_agent() {
  return waveprof_range_push != nullptr;
}

}  // namespace

void roctxMarkA(const char* message) {
  if (has_agent()) waveprof_mark(message);
}

int roctxRangePushA(const char* message) {
  return has_agent() ? waveprof_range_push(message) : level++;
}

int roctxRangePop() {
  if (has_agent()) return waveprof_range_pop();
  return level > 0 ? --level : -1;
}

roctx_range_id_t roctxRangeStartA(const char* message) {
  return has_agent() ? waveprof_range_start(message) : ++last_id;
}

void roctxRangeStop(roctx_range_id_t id) {
  if (has_agent()) waveprof_range_stop(id);
}

int roctxProfilerPause(roctx_thread_id_t /*tid*/) {
  if (has_agent()) waveprof_set_collecting(false);
  return 0;
}

int roctxProfilerResume(roctx_thread_id_t /*tid*/) {
  if (has_agent()) waveprof_set_collecting(true);
  return 0;
}

int roctxGetThreadId(roctx_thread_id_t* tid) {
  if (tid == nullptr) return -1;
  *tid = syscall(SYS_gettid);
  return 0;
}

int roctxNameOsThread(const char* name) {
  if (has_agent()) waveprof_name_thread(syscall(SYS_gettid), name);
  return 0;
}

int roctxNameHsaAgent(const char* name, const hsa_agent_s* agent) {
  if (agent == nullptr) return -1;
  // An HSA agent is a struct of one handle.
  if (has_agent()) waveprof_name_hsa_agent(*reinterpret_cast<const uint64_t*>(agent), name);
  return 0;
}

int roctxNameHipDevice(const char* name, int device_id) {
  if (device_id < 0) return -1;
  if (has_agent()) waveprof_name_device(device_id, name);
  return 0;
}

int roctxNameHipStream(const char* name, const ihipStream_t* stream) {
  if (has_agent()) waveprof_name_hip_stream(stream, name);
  return 0;
}
