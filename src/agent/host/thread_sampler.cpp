#include "agent/host/thread_sampler.h"

#include <linux/perf_event.h>
#include <sys/mman.h>

#include <algorithm>
#include <mutex>
#include <new>
#include <utility>

#include "agent/host/moved_code.h"
#include "agent/host/sample_observer.h"
#include "agent/host/sample_signal.h"
#include "agent/host/stack_dictionary.h"
#include "agent/stream.h"

extern "C" void waveprof_call_on_stack(void* argument, void (*function)(void*), void* stack_top);
asm(R"(
  .pushsection .text
  .type waveprof_call_on_stack, @function
waveprof_call_on_stack:
  .cfi_startproc
  push %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  mov %rdx, %rsp
  call *%rsi
  leave
  .cfi_def_cfa %rsp, 8
  ret
  .cfi_endproc
  .size waveprof_call_on_stack, . - waveprof_call_on_stack
  .popsection
)");

namespace waveprof::agent {
namespace {

constinit std::atomic<CodeTranslator> code_translator = nullptr;
constinit std::atomic<SampleObserver> sample_observer = nullptr;

}  // namespace

void set_code_translator(CodeTranslator translator) {
  code_translator = translator;
}

void set_sample_observer(SampleObserver observer) {
  sample_observer = observer;
}

}  // namespace waveprof::agent

namespace waveprof::agent::host {

struct ThreadSampler::Workspace {
  explicit Workspace(const binary::StackOptions& options)
      : reader(module_table(), memory, options) {}

  binary::OwnMemory memory;
  binary::StackReader reader;
};

namespace {

// A sampler's mapping, from the bottom: a guard page, the signal stack, the stack that samples
// are taken on, the workspace and the sampler. The signal stack is large because the target's
// SA_ONSTACK handlers land on it too; only the pages that are used cost memory.
constexpr size_t kSignalStackAt = binary::kPageBytes;
constexpr size_t kWorkStackAt = kSignalStackAt + (256 << 10);
constexpr size_t kWorkspaceAt = kWorkStackAt + (48 << 10);
constexpr size_t kSamplerAt = kWorkspaceAt + (80 << 10);

constexpr uint64_t kQuickReadNs = 20'000;
constexpr uint64_t kLongestRestNs = 5'000'000;
constexpr uint32_t kSignalsBeforeClockRests = 100;

WAVEPROF_THREAD_LOCAL Stream samples;

// Each thread starts at a random point of its period, or short threads would never be seen.
uint64_t random_below(uint64_t limit) {
  return (ticks() * 0x9e3779b97f4a7c15 >> 20) % limit;
}

binary::Registers registers_of(const ucontext_t& context) {
  constexpr int kInDwarfOrder[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                   REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                   REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
  binary::Registers registers;
  for (unsigned number = 0; number < binary::kRegisterCount; ++number) {
    registers.set(number, context.uc_mcontext.gregs[kInDwarfOrder[number]]);
  }
  return registers;
}

void write_sample(const SampleKind& kind, uint32_t count, std::span<const uint64_t> frames) {
  if (count == 0) return;
  const size_t bytes = sizeof(capture::StackSample) + frames.size_bytes();
  void* payload = samples.reserve(bytes);
  if (payload == nullptr) return;
  auto* sample = new (payload) capture::StackSample{ticks(), kind.period, kind.event};
  std::copy(frames.begin(), frames.end(), reinterpret_cast<uint64_t*>(sample + 1));
  samples.commit(capture::RecordType::kStackSample, bytes, count);
}

void note_once(std::atomic<bool>& noted, std::string_view text) {
  if (!noted.exchange(true)) note(text);
}

}  // namespace

uint32_t ThreadSampler::Credit::spend(const SampleKind& kind) {
  if (!enabled) return 0;
  const uint64_t periods = balance / kind.period;
  balance %= kind.period;
  return periods;
}

ThreadSampler* ThreadSampler::create() {
  static_assert(sizeof(Workspace) <= kSamplerAt - kWorkspaceAt);
  void* memory = mmap(nullptr, kSamplerAt + sizeof(ThreadSampler), PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (memory == MAP_FAILED) return nullptr;
  mprotect(memory, kSignalStackAt, PROT_NONE);
  return new (static_cast<std::byte*>(memory) + kSamplerAt) ThreadSampler;
}

std::byte* ThreadSampler::memory_at(size_t offset) {
  return reinterpret_cast<std::byte*>(this) - kSamplerAt + offset;
}

void ThreadSampler::prepare_signal_stack() {
  prepare_thread_for_signal(memory_at(kSignalStackAt), kWorkStackAt - kSignalStackAt);
}

void ThreadSampler::release_memory() {
  workspace_ = nullptr;
  madvise(memory_at(0), kSamplerAt, MADV_DONTNEED);
}

void ThreadSampler::start(const SamplingSettings& settings, uint32_t tid, uint32_t ordinal) {
  const CriticalSection section(mutex_);
  settings_ = &settings;
  tid_ = tid;
  cpu_ns_ = 0;
  had_tick_ = false;
  overflows_ = 0;
  clock_period_ = UINT64_MAX;
  for (auto [credit, kind] : {std::pair(&cpu_, &settings.cpu), std::pair(&wall_, &settings.wall)}) {
    credit->enabled = kind->covers(ordinal);
    if (!credit->enabled) continue;
    credit->balance = random_below(kind->period);
    clock_period_ = std::min(clock_period_, kind->period);
  }
  if (settings.overflow.covers(ordinal) &&
      !overflow_.open(tid, settings.overflow_type, settings.overflow_config,
                      settings.overflow.period, clock_)) {
    count_loss("threads_without_overflow_samples");
  }
  if (clock_period_ == UINT64_MAX) return;
  clock_denied_ = settings.ticks_only;
  in_first_period_ = !clock_denied_ && wants_clock();
  if (in_first_period_) open_clock(1 + random_below(clock_period_));
  if (!tick_.open(tid) && !clock_.is_open() && errno != EINVAL) count_loss("threads_not_sampled");
}

void ThreadSampler::open_clock(uint64_t period) {
  clock_.close();
  clock_denied_ =
      !clock_.open(tid_, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, period, overflow_);
  static constinit std::atomic<bool> noted = false;
  if (clock_denied_ && errno != ESRCH && clock_period_ < TickSignal::tick_ns()) {
    note_once(noted,
              "perf events were not available, so stacks were sampled only at the kernel's tick "
              "rate and each counts for several periods");
  }
}

void ThreadSampler::stop() {
  const CriticalSection section(mutex_);
  settings_ = nullptr;
  clock_.close();
  overflow_.close();
  tick_.close();
}

void ThreadSampler::forget_after_fork() {
  mutex_.reset_after_fork();
  // Its thread may have been in the middle of a sample.
  workspace_ = nullptr;
  settings_ = nullptr;
  clock_.forget();
  overflow_.forget();
  tick_.forget();
}

void ThreadSampler::on_signal(const siginfo_t& info, const ucontext_t& context) {
  auto work = [&] { sample(info, context); };
  const auto run = [](void* stored) { (*static_cast<decltype(work)*>(stored))(); };
  waveprof_call_on_stack(&work, run, memory_at(kWorkspaceAt));
}

uint64_t ThreadSampler::time_of_clock_signal() {
  unwanted_signals_ = wants_clock() ? 0 : unwanted_signals_ + 1;
  if (std::exchange(in_first_period_, false)) open_clock(clock_period_);
  if (unwanted_signals_ > kSignalsBeforeClockRests) clock_.close();
  cpu_ns_ += clock_period_;
  return clock_period_;
}

// Ticks say where the time that the clock missed was spent. How much it was is read precisely,
// because a thread that competes for its CPU can run between ticks for most of its time.
uint64_t ThreadSampler::time_of_tick() {
  const TickSignal::Elapsed elapsed = tick_.take_elapsed();
  // Several ticks at once mean that the signal was blocked, and the clock's signals merged.
  const bool clock_has_it =
      clock_.is_open() && elapsed.kernel_ns == 0 && elapsed.user_ns < 3 * TickSignal::tick_ns();
  if (clock_has_it) return 0;
  const uint64_t used = tick_.precise_ns();
  // The clock also counts time that a hypervisor steals, which must not hide all kernel time.
  const uint64_t missed = std::max(used - std::min(used, cpu_ns_), elapsed.kernel_ns / 2);
  cpu_ns_ += missed;
  if (!clock_.is_open() && !clock_denied_ && wants_clock()) open_clock(clock_period_);
  // A whole first tick makes up for the time after the last one, which is never counted.
  return std::exchange(had_tick_, true) ? missed : std::max(missed, TickSignal::tick_ns());
}

bool ThreadSampler::is_due(const SampleKind& kind, bool delay_is_cpu_time) const {
  if (kind.delay_ns == 0 && settings_->duration_ns == 0) return true;
  const uint64_t elapsed = nanoseconds() - settings_->launched;
  return (delay_is_cpu_time ? cpu_ns_ : elapsed) >= kind.delay_ns &&
         (settings_->duration_ns == 0 || elapsed < kind.delay_ns + settings_->duration_ns);
}

// The clock's interrupts are most of the cost, so it rests outside the sampled stretches.
bool ThreadSampler::wants_clock() const {
  return collecting() && ((cpu_.enabled && is_due(settings_->cpu, true)) ||
                          (wall_.enabled && is_due(settings_->wall, false)));
}

void ThreadSampler::sample(const siginfo_t& info, const ucontext_t& context) {
  const KeptErrno kept;
  std::unique_lock lock(mutex_);
  if (settings_ == nullptr) return;
  const SamplingSettings& settings = *settings_;
  const bool overflowed = overflow_.sent(info);
  uint64_t time = 0;
  if (!overflowed) time = TickSignal::sent(info) ? time_of_tick() : time_of_clock_signal();
  if (!collecting()) return;
  const uint64_t delay = settings.cpu.delay_ns;
  if (is_due(settings.cpu, true)) cpu_.add(delay == 0 ? time : std::min(time, cpu_ns_ - delay));
  if (is_due(settings.wall, false)) wall_.add(time);
  if (overflowed && is_due(settings.overflow, false)) ++overflows_;

  const model::Time started = nanoseconds();
  if (started < rest_until_) return;
  const uint32_t cpu = cpu_.spend(settings.cpu);
  const uint32_t wall = wall_.spend(settings.wall);
  const uint32_t overflows = std::exchange(overflows_, 0);
  if (cpu + wall + overflows == 0) return;
  const std::span<const uint64_t> frames = read_stack(context, started);
  if (const SampleObserver observer = sample_observer) {
    lock.unlock();
    if (cpu != 0) observer(frames, cpu * settings.cpu.period);
    return;
  }
  write_sample(settings.cpu, cpu, frames);
  write_sample(settings.wall, wall, frames);
  write_sample(settings.overflow, overflows, frames);
}

// If a stack took a whole period to read, the next signal would find the thread at the same
// instruction, for ever. So the thread is left alone for as long as it was held up.
std::span<const uint64_t> ThreadSampler::read_stack(const ucontext_t& context,
                                                    model::Time started) {
  if (workspace_ == nullptr) {
    workspace_ = new (memory_at(kWorkspaceAt)) Workspace(settings_->stacks);
  }
  const auto frames = workspace_->reader.read(registers_of(context), code_translator);
  const model::Time now = nanoseconds();
  rest_until_ = now - started < kQuickReadNs ? 0 : now + std::min(now - started, kLongestRestNs);
  return frames;
}

}  // namespace waveprof::agent::host
