// usage: simulated-cuda-program STEP...
// SIMULATED: plays a CUDA program, one step for each argument.
#include <cupti.h>
#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <map>
#include <string>
#include <thread>

#include "simulated.h"
#include "simulated_torch.h"

namespace {

using simulated::call;
using simulated::run_operator;

void launch(const char* kernel, int count = 1) {
  for (int i = 0; i < count; ++i) simulated::launch("cudaLaunchKernel", kernel);
}

// As the driver does in cuInit.
void inject() {
  void* library = dlopen(std::getenv("CUDA_INJECTION64_PATH"), RTLD_NOW);
  reinterpret_cast<int (*)()>(dlsym(library, "InitializeInjection"))();
}

void work_on_two_threads() {
  nvtxRangePushA("main range");
  launch("_Z5firstv", 3);
  std::thread([] {
    nvtxRangePushA("worker range");
    simulated::launch(nullptr, "through_driver");
    nvtxRangePop();
  }).join();
  nvtxRangePop();
  call("cudaGetDevice", "cuCtxGetDevice");
  call("cudaDeviceSynchronize", "cuCtxSynchronize");
}

void flood() {
  simulated::stall_flushes(true);
  launch("flood", 300'000);
  simulated::stall_flushes(false);
}

void train() {
  run_operator("aten::linear", [] { run_operator("aten::addmm", [] { launch("gemm"); }); });
  std::thread([] { run_operator("AddmmBackward0", [] { launch("gemm", 2); }); }).join();
}

void subscribe_rival() {
  CUpti_SubscriberHandle handle = nullptr;
  cuptiSubscribe(
      &handle, [](void*, CUpti_CallbackDomain, CUpti_CallbackId, const void*) {}, nullptr);
}

void take_buffers() {
  cuptiActivityRegisterCallbacks([](uint8_t** buffer, size_t*, size_t*) { *buffer = nullptr; },
                                 [](CUcontext, uint32_t, uint8_t*, size_t, size_t) {});
}

void disable_through_dlsym() {
  reinterpret_cast<decltype(&cuptiActivityDisable)>(dlsym(RTLD_DEFAULT, "cuptiActivityDisable"))(
      CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
}

// Four of these bring the correlation id back to where it was.
void launch_after_many_calls() {
  simulated::skip_calls((1U << 30) - 1);
  launch("plain");
}

void fork_and_exit() {
  if (fork() == 0) std::exit(0);
  wait(nullptr);
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)()> steps = {
      {"init", inject},
      {"launch", [] { launch("plain"); }},
      {"threads", work_on_two_threads},
      {"never-ending", [] { simulated::launch("cudaLaunchKernel", "never_ending", false); }},
      {"flood", flood},
      {"train", train},
      {"start", [] { call("cudaProfilerStart", "cuProfilerStart"); }},
      {"stop", [] { call("cudaProfilerStop", "cuProfilerStop"); }},
      {"rival", subscribe_rival},
      {"take-buffers", take_buffers},
      {"disable", disable_through_dlsym},
      {"graph", [] { simulated::instantiate_graph(0); }},
      {"device-graph",
       [] { simulated::instantiate_graph(CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH); }},
      {"batch", [] { simulated::copy_batch(8, 8 << 20); }},
      {"managed", [] { call(nullptr, "cuMemAllocManaged"); }},
      {"migrate", [] { simulated::migrate(2 << 20); }},
      {"much-later", launch_after_many_calls},
      {"fatal", simulated::fail_fatally},
      {"flushed", simulated::wait_for_flush},
      {"fork", fork_and_exit},
      {"kill", [] { std::raise(SIGKILL); }},
      {"_exit", [] { _exit(0); }},
  };
  for (int i = 1; i < argc; ++i) steps.at(argv[i])();
}
