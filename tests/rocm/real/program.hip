// A HIP program that does what its arguments say, in order. Its kernels are never executed.

#include <dlfcn.h>
#include <hip/hip_runtime.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <thread>
#include <vector>

#define CHECK(call) check(call, #call)

__global__ void add(float* values) {
  *values += 1;
}

template <typename T>
__global__ void scale(T* values, T factor) {
  *values *= factor;
}

namespace {

constexpr size_t kBytes = 8 << 20;  // enough that HIP copies it with the GPU

char** arguments;
hipStream_t stream = nullptr;  // the latest that was made
hipStream_t previous_stream = nullptr;

void check(hipError_t status, const char* call) {
  if (status == hipSuccess) return;
  std::fprintf(stderr, "%s: %s\n", call, hipGetErrorString(status));
  _exit(3);
}

int number() {
  return std::atoi(*arguments++);
}

// ROCTx comes with the SDK, which this program is built without.
template <typename Argument>
void roctx(const char* function, Argument argument) {
  static void* const library = dlopen("librocprofiler-sdk-roctx.so.1", RTLD_NOW | RTLD_GLOBAL);
  if (library == nullptr) check(hipErrorSharedObjectInitFailed, dlerror());
  reinterpret_cast<int (*)(Argument)>(dlsym(RTLD_DEFAULT, function))(argument);
}

void launch(int count) {
  for (int i = 0; i < count; ++i) add<<<dim3(4, 2), 64, 0, stream>>>(nullptr);
  CHECK(hipGetLastError());
}

void launch_from_threads() {
  std::vector<std::thread> threads(number());
  const int count = number();
  for (std::thread& thread : threads) thread = std::thread(launch, count);
  for (std::thread& thread : threads) thread.join();
}

void copy() {
  void* host = nullptr;
  void* first = nullptr;
  void* second = nullptr;
  CHECK(hipHostMalloc(&host, kBytes));
  CHECK(hipMalloc(&first, kBytes));
  CHECK(hipMalloc(&second, kBytes));
  CHECK(hipMemcpyAsync(first, host, kBytes, hipMemcpyHostToDevice, stream));
  CHECK(hipMemcpyAsync(second, first, kBytes, hipMemcpyDeviceToDevice, stream));
  CHECK(hipMemcpyAsync(host, second, kBytes, hipMemcpyDeviceToHost, stream));
  CHECK(hipStreamSynchronize(stream));
  CHECK(hipFree(first));
  CHECK(hipFree(second));
  CHECK(hipHostFree(host));
}

// The latest stream waits for the one before it, and then so does the host.
void wait_for_event() {
  hipEvent_t event = nullptr;
  CHECK(hipEventCreate(&event));
  CHECK(hipEventRecord(event, previous_stream));
  CHECK(hipStreamWaitEvent(stream, event));
  CHECK(hipEventSynchronize(event));
  CHECK(hipEventDestroy(event));
}

// Keeps so many MiB, if it gets them.
void allocate() {
  void* memory = nullptr;
  const hipError_t status = hipMalloc(&memory, size_t{1 << 20} * number());
  if (status == hipErrorOutOfMemory) std::puts(hipGetErrorName(hipGetLastError()));
}

void launch_scale(hipStream_t on) {
  scale<<<3, dim3(16, 8), 1024, on>>>(static_cast<double*>(nullptr), 2.0);
}

void launch_three() {
  launch(3);
}

// After one launch, a second stream scales while the first adds. A last launch waits for both.
void launch_diamond() {
  hipEvent_t event = nullptr;
  CHECK(hipEventCreate(&event));
  launch(1);
  CHECK(hipEventRecord(event, stream));
  CHECK(hipStreamWaitEvent(previous_stream, event));
  launch_scale(previous_stream);
  launch(1);
  CHECK(hipEventRecord(event, previous_stream));
  CHECK(hipStreamWaitEvent(stream, event));
  launch(1);
}

void replay_graph(void (*work)()) {
  hipGraph_t graph = nullptr;
  hipGraphExec_t executable = nullptr;
  CHECK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  work();
  CHECK(hipStreamEndCapture(stream, &graph));
  CHECK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
  for (int left = number(); left > 0; --left) CHECK(hipGraphLaunch(executable, stream));
  CHECK(hipStreamSynchronize(stream));
  CHECK(hipGraphExecDestroy(executable));
  CHECK(hipGraphDestroy(graph));
}

// The child does the actions up to "end", and the parent those after it, once the child has ended.
void fork_child() {
  const pid_t child = fork();
  if (child == 0) return;
  int status = 0;
  waitpid(child, &status, 0);
  std::printf("child's status: %d\n", status);
  while (std::string(*arguments++) != "end") {
  }
}

// Prints the time of the fastest of many short batches, which never fill the queue.
void time_launches() {
  constexpr int kBatch = 20;
  auto fastest = std::chrono::nanoseconds::max();
  for (int left = number(); left > 0; --left) {
    const auto start = std::chrono::steady_clock::now();
    launch(kBatch);
    fastest = std::min(fastest, std::chrono::steady_clock::now() - start);
    CHECK(hipDeviceSynchronize());
  }
  std::printf("%ld ns a launch\n", fastest.count() / kBatch);
}

const std::map<std::string, void (*)()> kActions = {
    {"add", [] { launch(number()); }},
    {"scale", [] { launch_scale(stream); }},
    {"threads", launch_from_threads},
    {"time", time_launches},
    {"sync", [] { CHECK(hipDeviceSynchronize()); }},
    {"sleep", [] { usleep(number() * 1000); }},
    {"device", [] { CHECK(hipSetDevice(number())); }},
    {"stream",
     [] {
       previous_stream = stream;
       CHECK(hipStreamCreate(&stream));
     }},
    {"per-thread-stream", [] { stream = hipStreamPerThread; }},
    {"destroy-stream",
     [] {
       CHECK(hipStreamDestroy(stream));
       stream = nullptr;
     }},
    {"event", wait_for_event},
    {"copy", copy},
    {"allocate", allocate},
    {"graph", [] { replay_graph(launch_three); }},
    {"diamond", [] { replay_graph(launch_diamond); }},
    {"push", [] { roctx("roctxRangePushA", *arguments++); }},
    {"pop", [] { roctx("roctxRangePop", 0); }},
    {"mark", [] { roctx("roctxMarkA", *arguments++); }},
    {"pause", [] { roctx("roctxProfilerPause", uint64_t{0}); }},
    {"resume", [] { roctx("roctxProfilerResume", uint64_t{0}); }},
    {"fork", fork_child},
    {"end", [] { std::exit(0); }},
    {"exit-from-thread", [] { std::thread([] { std::exit(0); }).join(); }},
    {"_exit", [] { _exit(0); }},
    {"kill", [] { raise(SIGKILL); }},
};

}  // namespace

int main(int /*count*/, char** words) {
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  for (arguments = words + 1; *arguments != nullptr;) kActions.at (*arguments++)();
  std::puts("finished");
}
