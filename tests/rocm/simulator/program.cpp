// A program for the SIMULATED GPU, whose arguments say what it does, such as
//   simulated-program push step 3x launch addition pop
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <utility>

#include "simulated_torch.h"
#include "simulator.h"

namespace c10 {
struct Device {
  int8_t type;
  int8_t index;
};
// NOLINTNEXTLINE(readability-identifier-naming): PyTorch's name
void reportMemoryUsageToProfiler(void* block, int64_t bytes, size_t used, size_t reserved, Device);
}  // namespace c10

namespace {

using namespace simulated;

uint32_t work_items = 1 << 20;
Stream stream = 0;
std::vector<Stream> streams = {0};
uint64_t open_range = 0;

void choose_stream(uint64_t number) {
  while (streams.size() <= number) streams.push_back(create_stream());
  stream = streams[number];
}

void renew_stream() {
  destroy_stream(stream);
  stream = create_stream();
}

// On HIP's first GPU, which PyTorch calls a CUDA device.
void make_tensor(uint64_t bytes) {
  void* block = reinterpret_cast<void*>(allocate(2 * bytes));
  c10::reportMemoryUsageToProfiler(block, static_cast<int64_t>(bytes), bytes, 2 * bytes, {1, 0});
}

// How many times this program has got here, in this folder.
long count_run() {
  std::FILE* file = std::fopen("runs", "a");
  std::fputc('.', file);
  const long runs = std::ftell(file);
  std::fclose(file);
  return runs;
}

void launch_on_threads(uint64_t count) {
  constexpr int kLaunchesPerThread = 500;
  std::vector<std::thread> threads;
  threads.reserve(count);
  choose_stream(count);
  for (uint64_t index = 1; index <= count; ++index) {
    threads.emplace_back([index] {
      for (int turn = 0; turn < kLaunchesPerThread; ++turn)
        launch("addition", work_items, streams[index]);
    });
  }
  for (std::thread& thread : threads) thread.join();
}

void launch_until(const char* file) {
  std::fclose(std::fopen("started", "w"));
  while (access(file, F_OK) != 0) {
    launch(access("load-more", F_OK) == 0 ? "latecomer" : "addition", work_items, stream);
    synchronize();
    if (access("load-more", F_OK) == 0) std::fclose(std::fopen("loaded-more", "w"));
    usleep(2000);
  }
}

void await_readings(uint64_t count) {
  struct stat log{};
  while (stat("readings", &log) != 0 || std::cmp_less(log.st_size, count)) usleep(1000);
}

int status_of(pid_t child) {
  int status = 0;
  waitpid(child, &status, 0);
  return status == 0 ? 0 : 1;
}

void fork_and_wait() {
  const pid_t child = fork();
  if (child == 0) std::exit(0);
  if (status_of(child) != 0) std::exit(1);
}

void run_program(const char* path) {
  const pid_t child = fork();
  if (child == 0) _exit(execl(path, path, nullptr));
  status_of(child);
}

// The rest of the actions are the child's.
void become_worker() {
  if (const pid_t child = fork(); child != 0) std::exit(status_of(child));
}

// As PyTorch does for its own profiler, before HIP is loaded.
void start_own_tool() {
  rocprofiler_force_configure(
      [](uint32_t, const char*, uint32_t, ClientId*) -> ToolFunctions* { return nullptr; });
}

void print_costs(uint64_t records) {
  for (const auto& [name, cost] : time_callbacks(records))
    std::printf("%s %f %f\n", name.c_str(), cost.median, cost.mean);
}

const std::map<std::string, void (*)()> kPlainActions = {
    {"pop", [] { marker(Kind::kMarker, kRangePop); }},
    {"stop", [] { marker(Kind::kMarker, kRangeStop, {.range = open_range}); }},
    {"pause", [] { marker(Kind::kMarkerControl, kPause); }},
    {"resume", [] { marker(Kind::kMarkerControl, kResume); }},
    {"hsa", [] { call(Kind::kHsaCore, 0); }},
    {"rccl", [] { call(Kind::kRccl, 0, [] { launch("ring_reduce", work_items, stream); }); }},
    {"sync", synchronize},
    {"record-event", [] { record_event(&open_range, stream); }},
    {"wait-event", [] { wait_for_event(&open_range, stream); }},
    {"sync-event", [] { synchronize_event(&open_range); }},
    {"sync-stream", [] { synchronize_stream(stream); }},
    {"renew-stream", renew_stream},
    {"per-thread", [] { stream = kPerThreadStream; }},
    {"capture", [] { begin_capture(stream); }},
    {"end-capture", end_capture},
    {"replay", [] { launch_graph(stream); }},
    {"hide-second-gpu", [] { setenv("ROCR_VISIBLE_DEVICES", "0", 1); }},
    {"fork", fork_and_wait},
    {"worker", become_worker},
    {"kill", [] { raise(SIGKILL); }},
};

const std::map<std::string, void (*)(const char*)> kTextActions = {
    {"launch", [](const char* name) { launch(name, work_items, stream); }},
    {"operator",
     [](const char* name) { run_operator(name, [] { launch("addition", work_items, stream); }); }},
    {"operator-of",
     [](const char* name) { run_operator(name, [name] { launch(name, work_items, stream); }); }},
    {"filling-operator",
     [](const char* name) { run_operator(name, [] { fill(work_items, stream); }); }},
    {"launch-module", [](const char* name) { launch_from_module(name, work_items, stream); }},
    {"launch-until", launch_until},
    {"name-stream",
     [](const char* name) {
       marker(Kind::kMarkerName, kNameStream, {.text = name, .subject = stream});
     }},
    {"run", run_program},
    {"push", [](const char* name) { marker(Kind::kMarker, kRangePush, {.text = name}); }},
    {"mark", [](const char* name) { marker(Kind::kMarker, kMark, {.text = name}); }},
    {"start",
     [](const char* name) { open_range = marker(Kind::kMarker, kRangeStart, {.text = name}); }},
};

const std::map<std::string, void (*)(uint64_t)> kNumberActions = {
    {"grid", [](uint64_t size) { work_items = size; }},
    {"stream", choose_stream},
    {"upload", [](uint64_t bytes) { copy(kHostToDevice, bytes, stream); }},
    {"download", [](uint64_t bytes) { copy(kDeviceToHost, bytes, stream); }},
    {"allocate", [](uint64_t bytes) { release(allocate(bytes), bytes); }},
    {"keep", [](uint64_t bytes) { allocate(bytes); }},
    {"tensor", make_tensor},
    {"managed", allocate_managed},
    {"migrate-in", [](uint64_t bytes) { migrate(bytes, true); }},
    {"migrate-out", [](uint64_t bytes) { migrate(bytes, false); }},
    {"drop-events", drop_driver_events},
    {"scratch", allocate_scratch},
    {"threads", launch_on_threads},
    {"await-readings", await_readings},
    {"exit", [](uint64_t status) { std::exit(static_cast<int>(status)); }},
    {"time", print_costs},
};

// Takes the action's argument from `words`, if it has one.
std::function<void()> action_named(const std::string& verb, char**& words) {
  if (kPlainActions.contains(verb)) return kPlainActions.at(verb);
  const char* argument = *++words;
  if (kTextActions.contains(verb)) return [=] { kTextActions.at(verb)(argument); };
  return [=] { kNumberActions.at(verb)(std::strtoull(argument, nullptr, 10)); };
}

}  // namespace

// "3x" repeats the next action, and "on-run N" does it only in the Nth run.
int main(int /*count*/, char** words) {
  if (*setting("SIMULATED_OWN_TOOL") != '\0') start_own_tool();
  load_runtime();
  long repeats = 1;
  long run = 0;
  while (*++words != nullptr) {
    const std::string word = *words;
    if (word == "on-run") {
      if (run == 0) run = count_run();
      repeats = run == std::strtol(*++words, nullptr, 10);
    } else if (word.ends_with('x')) {
      repeats = std::strtol(word.c_str(), nullptr, 10);
    } else {
      for (const auto action = action_named(word, words); repeats > 0; --repeats) action();
      repeats = 1;
    }
  }
}
