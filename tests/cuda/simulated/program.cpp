// usage: simulated-cuda-program STEP...
// SIMULATED: plays a CUDA program, one step for each argument.
#include <cupti.h>
#include <cupti_profiler_target.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <nvtx3/nvToolsExt.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "simulated.h"
#include "simulated_torch.h"
#include "timetable.h"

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

// Steps are launched well ahead, until the sampler has decoded so many times.
void keep_timetable(uintmax_t decodings) {
  using simulated::kPeriodNs;
  constexpr uint64_t kAheadNs = 50 * kPeriodNs;
  std::ofstream log("decodings", std::ios::trunc);
  uint64_t step = (simulated::now() + kAheadNs) / kPeriodNs * kPeriodNs;
  for (; std::filesystem::file_size("decodings") < decodings; step += kPeriodNs) {
    for (const simulated::Appointment& each : simulated::kTimetable) {
      simulated::launch_at(each.kernel, step + each.start, step + each.start + each.ns);
    }
    while (simulated::now() + kAheadNs < step) usleep(1000);
  }
}

// As a profiler in the program does.
void take_counters() {
  CUpti_Profiler_Initialize_Params params{};
  cuptiProfilerInitialize(&params);
  if (flock(open("counters", O_CREAT | O_RDWR, 0666), LOCK_EX | LOCK_NB) != 0) std::exit(9);
}

// As in a process that no profiler started.
void set_up_driver() {
  reinterpret_cast<int (*)(unsigned)>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuInit"))(0);
}

// Trains on two threads, beside some that mostly sleep. For each line of its input, it says who is
// watching.
void serve() {
  constexpr unsigned kSeldomWoken = 8;
  simulated::slow_launches_down(100);
  std::atomic<bool> has_ended = false;
  const auto work = [&has_ended](const char* name, const char* kernel) {
    while (!has_ended) {
      nvtxRangePushA("step");
      run_operator(name, [kernel] { launch(kernel, 3); });
      nvtxRangePop();
    }
  };
  const std::jthread first(work, "aten::addmm", "gemm");
  const std::jthread second(work, "aten::relu", "clamp");
  std::vector<std::jthread> seldom_woken;
  seldom_woken.reserve(kSeldomWoken);
  for (unsigned index = 0; index < kSeldomWoken; ++index) {
    seldom_woken.emplace_back([&has_ended, index] {
      for (; !has_ended; usleep(20'000 + 1000 * index)) {
        run_operator("aten::relu", [] { launch("clamp"); });
      }
    });
  }
  for (std::string line; std::getline(std::cin, line);) {
    std::cout << (simulated::is_tracing() ? "traced" : "untraced") << ' '
              << (simulated::is_observed() ? "observed" : "unobserved") << '\n'
              << std::flush;
  }
  has_ended = true;
}

void insist_on_subscribing() {
  CUpti_SubscriberHandle handle = nullptr;
  const auto callback = [](void*, CUpti_CallbackDomain, CUpti_CallbackId, const void*) {};
  if (cuptiSubscribe(&handle, callback, nullptr) != CUPTI_SUCCESS) std::exit(9);
}

void fork_and_exit() {
  if (fork() == 0) std::exit(0);
  wait(nullptr);
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)()> steps = {
      {"init", inject},
      {"driver", set_up_driver},
      {"serve", serve},
      {"subscribe", insist_on_subscribing},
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
      {"out-of-memory", [] { simulated::allocate(0, 1ULL << 40); }},
      {"migrate", [] { simulated::migrate(2 << 20); }},
      {"much-later", launch_after_many_calls},
      {"fatal", simulated::fail_fatally},
      {"flushed", simulated::wait_for_flush},
      {"timetable", [] { keep_timetable(30); }},
      {"take-counters", take_counters},
      {"fork", fork_and_exit},
      {"input", [] { std::getchar(); }},
      {"kill", [] { std::raise(SIGKILL); }},
      {"_exit", [] { _exit(0); }},
  };
  for (int i = 1; i < argc; ++i) steps.at(argv[i])();
}
