// An OMPT tool. The numbers and signatures are those of the OpenMP 5 specification's omp-tools.h.
#include <cstdint>

#include "agent/runtimes/wrapping.h"
#include "agent/stream.h"

namespace waveprof::agent {
namespace {

enum Callback {
  kParallelBegin = 3,
  kParallelEnd = 4,
  kTaskSchedule = 6,
  kImplicitTask = 7,
  kWork = 20,
  kMasked = 21,
  kSyncRegion = 23,
  kMutexAcquire = 26,
  kMutexAcquired = 27,
};
enum Endpoint { kBegin = 1, kEnd = 2 };
enum TaskStatus { kComplete = 1, kYield = 2, kCancel = 3, kDetach = 4, kSwitch = 7 };
constexpr int kInitialTaskFlag = 1;

struct Tool {
  using Lookup = void* (*)(const char*);
  int (*initialize)(Lookup, int, uint64_t*);
  void (*finalize)(uint64_t*);
  uint64_t data;
};

// By ompt_work_t, ompt_sync_region_t and ompt_mutex_t; the first serves for unknown kinds.
constexpr const char* kWorkNames[] = {
    "omp_work",      "omp_loop",       "omp_sections", "omp_single", "omp_single_other",
    "omp_workshare", "omp_distribute", "omp_taskloop", "omp_scope",  "omp_work",
    "omp_loop",      "omp_loop",       "omp_loop",     "omp_loop"};
constexpr const char* kSyncNames[] = {"omp_sync",
                                      "omp_barrier",
                                      "omp_implicit_barrier",
                                      "omp_barrier",
                                      "omp_barrier",
                                      "omp_taskwait",
                                      "omp_taskgroup",
                                      "omp_reduction",
                                      "omp_implicit_barrier",
                                      "omp_implicit_barrier",
                                      "omp_implicit_barrier"};
constexpr const char* kMutexNames[] = {"omp_mutex_wait",  "omp_lock_wait",   "omp_lock_wait",
                                       "omp_lock_wait",   "omp_lock_wait",   "omp_critical_wait",
                                       "omp_atomic_wait", "omp_ordered_wait"};

template <size_t kCount>
const char* name_of(const char* const (&names)[kCount], int kind) {
  return names[static_cast<size_t>(kind) < kCount ? kind : 0];
}

// The names of the open spans. Runtimes leave out some ends: a `single` that GCC compiled has none.
class OpenSpans {
 public:
  void begin(const char* name) {
    if (depth_ < kTracked) names_[depth_] = name;
    ++depth_;
    nesting_.push(collecting() ? intern(name) : model::StringId{});
  }

  // Ends the innermost span of this name, and those inside it.
  void end(std::string_view name) {
    uint32_t level = depth_;
    while (level > 0 && level <= kTracked && names_[level - 1] != name) --level;
    for (; level > 0 && depth_ >= level; --depth_) nesting_.pop();
  }

  void end_if_innermost(std::string_view name) {
    if (depth_ > 0 && depth_ <= kTracked && names_[depth_ - 1] == name) end(name);
  }

  void at(int endpoint, const char* name) {
    if ((endpoint & kBegin) != 0) begin(name);
    if ((endpoint & kEnd) != 0) end(name);
  }

 private:
  static constexpr uint32_t kTracked = 128;

  Nesting nesting_{model::Domain::kOpenMp};
  const char* names_[kTracked] = {};
  uint32_t depth_ = 0;
};

// Not WAVEPROF_THREAD_LOCAL: too large for a library that comes by dlopen, and no signal handler
// gets here.
__thread OpenSpans spans;
__thread uint64_t mutex_wanted_at = 0;
constinit bool was_started = false;

void on_parallel_begin(void*, const void*, void*, unsigned, int, const void*) {
  spans.begin("omp_parallel");
}

void on_parallel_end(void*, void*, int, const void*) {
  spans.end("omp_parallel");
}

void on_implicit_task(int endpoint, void*, void*, unsigned, unsigned, int flags) {
  if ((flags & kInitialTaskFlag) == 0) spans.at(endpoint, "omp_implicit_task");
}

void on_work(int kind, int endpoint, void*, void*, uint64_t, const void*) {
  if (endpoint == kBegin) spans.end_if_innermost("omp_single");
  spans.at(endpoint, name_of(kWorkNames, kind));
}

void on_masked(int endpoint, void*, void*, const void*) {
  spans.at(endpoint, "omp_masked");
}

void on_sync_region(int kind, int endpoint, void*, void*, const void*) {
  const char* name = name_of(kSyncNames, kind);
  if (std::string_view(name).ends_with("barrier")) spans.end_if_innermost("omp_single");
  spans.at(endpoint, name);
}

// A task's own word says whether it has an open span.
void on_task_schedule(uint64_t* prior, int status, uint64_t* next) {
  if (status == kSwitch || status == kYield) {
    if (next == nullptr || *next != 0) return;
    *next = 1;
    spans.begin("omp_task");
  } else if (status <= kDetach && prior != nullptr && *prior != 0) {
    *prior = 0;
    spans.end("omp_task");
  }
}

// A failed omp_test_lock is never acquired, so the wait is written only once it has ended.
void on_mutex_acquire(int, unsigned, unsigned, uint64_t, const void*) {
  mutex_wanted_at = collecting() ? ticks() : 0;
}

void on_mutex_acquired(int kind, uint64_t lock, const void*) {
  if (mutex_wanted_at == 0) return;
  const model::Span span{.start = mutex_wanted_at,
                         .end = ticks(),
                         .value = lock,
                         .name = intern(name_of(kMutexNames, kind)),
                         .domain = model::Domain::kOpenMp};
  emit(span, Clock::kTicks);
  mutex_wanted_at = 0;
}

int initialize(Tool::Lookup lookup, int /*device*/, uint64_t* /*data*/) {
  const auto set = [lookup](Callback which, auto* function) {
    reinterpret_cast<int (*)(int, void*)>(lookup("ompt_set_callback"))(
        which, reinterpret_cast<void*>(function));
  };
  set(kParallelBegin, on_parallel_begin);
  set(kParallelEnd, on_parallel_end);
  set(kImplicitTask, on_implicit_task);
  set(kWork, on_work);
  set(kMasked, on_masked);
  set(kSyncRegion, on_sync_region);
  set(kTaskSchedule, on_task_schedule);
  set(kMutexAcquire, on_mutex_acquire);
  set(kMutexAcquired, on_mutex_acquired);
  return 1;
}

class RuntimeCheck final : public Listener {
  void stopping() override {
    if (was_started || dlopen("libgomp.so.1", RTLD_LAZY | RTLD_NOLOAD) == nullptr) return;
    note(
        "GCC's libgomp has no OMPT, so OpenMP was not traced; link to LLVM's libomp, or preload "
        "it");
  }
};
constinit RuntimeCheck runtime_check;

__attribute__((constructor)) void watch_for_libgomp() {
  add_listener(runtime_check);
}

}  // namespace

extern "C" WAVEPROF_EXPORT void* ompt_start_tool(unsigned /*version*/, const char* /*runtime*/) {
  static constinit Tool tool{initialize, [](uint64_t*) {}, 0};
  was_started = true;
  return active() ? &tool : nullptr;
}

}  // namespace waveprof::agent
