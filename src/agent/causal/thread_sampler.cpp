#include "agent/causal/thread_sampler.h"

#include <dlfcn.h>
#include <sys/mman.h>

#include <algorithm>
#include <new>
#include <utility>

#include "agent/agent.h"
#include "agent/causal/sample_signal.h"
#include "agent/causal/sample_sources.h"
#include "agent/guards.h"
#include "base/variables.h"
#include "binary/stacks/moved_code.h"
#include "binary/stacks/own_modules.h"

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

namespace waveprof::agent::causal {
namespace {

constexpr uint64_t kQuickReadNs = 20'000;
constexpr uint64_t kLongestRestNs = 5'000'000;

constinit SampleObserver observer = nullptr;
constinit uint64_t period_ns = 0;
constinit bool ticks_only = false;
constinit uint64_t moved_code = 0;  // the probes' table, if the program has probes

binary::OwnModuleTable& module_table() {
  static binary::OwnModuleTable table;
  return table;
}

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

// It lives in a mapping of its own, above a guard page.
class ThreadSampler final : binary::Modules {
 public:
  void start() {
    // The program's SA_ONSTACK handlers land on this stack too.
    prepare_thread_for_signal(signal_stack_, sizeof signal_stack_);
    open_sources();
  }

  void open_sources() {
    cpu_ns_ = 0;
    had_tick_ = false;
    balance_ns_ = random_below(period_ns);
    in_first_period_ = !ticks_only && clock_.open(1 + random_below(period_ns));
    if (!tick_.open(syscall(SYS_gettid)) && !clock_.is_open()) count_loss("threads_not_sampled");
  }

  void close_sources() {
    clock_.close();
    tick_.close();
  }

  void stop() {
    close_sources();
    withdraw_signal_stack();
  }

  void forget_after_fork() {
    clock_.forget();
    tick_.forget();
  }

  // The program's own alternate stack may be too small for this work.
  void on_signal(const siginfo_t& info, const ucontext_t& context) {
    auto work = [&] { sample(info, context); };
    const auto run = [](void* stored) { (*static_cast<decltype(work)*>(stored))(); };
    waveprof_call_on_stack(&work, run, std::end(work_stack_));
  }

 private:
  const binary::Module* find(uint64_t address, bool is_code) override {
    if (!module_ || !module_->holds(address)) {
      module_ = module_table().find(address, is_code, memory_);
    }
    return module_ ? &*module_ : nullptr;
  }

  void translate(uint64_t& pc, uint64_t& sp) override {
    if (moved_code != 0) binary::find_original(memory_, moved_code, pc, sp);
  }

  uint64_t time_of_clock_signal() {
    if (std::exchange(in_first_period_, false) && clock_.is_open()) {
      clock_.close();
      clock_.open(period_ns);
    }
    cpu_ns_ += period_ns;
    return period_ns;
  }

  // Ticks say where the time that the clock missed was spent. How much it was is read precisely,
  // because a thread that competes for its CPU can run between ticks for most of its time.
  uint64_t time_of_tick() {
    const TickSignal::Elapsed elapsed = tick_.take_elapsed();
    // Several ticks at once mean that the signal was blocked, and the clock's signals merged.
    const bool clock_has_it =
        clock_.is_open() && elapsed.kernel_ns == 0 && elapsed.user_ns < 3 * TickSignal::tick_ns();
    if (clock_has_it) return 0;
    const uint64_t used = tick_.precise_ns();
    // The clock also counts time that a hypervisor steals, which must not hide all kernel time.
    const uint64_t missed = std::max(used - std::min(used, cpu_ns_), elapsed.kernel_ns / 2);
    cpu_ns_ += missed;
    // A whole first tick makes up for the time after the last one, which is never counted.
    return std::exchange(had_tick_, true) ? missed : std::max(missed, TickSignal::tick_ns());
  }

  // If a stack took a whole period to read, the next signal would find the thread at the same
  // instruction, for ever. So the thread is left alone for as long as it was held up.
  void sample(const siginfo_t& info, const ucontext_t& context) {
    const KeptErrno kept;
    const uint64_t time = TickSignal::sent(info) ? time_of_tick() : time_of_clock_signal();
    if (!collecting()) return;
    balance_ns_ += time;
    const model::Time started = nanoseconds();
    if (started < rest_until_ || balance_ns_ < period_ns) return;
    memory_.forget();
    module_.reset();
    const binary::NativeStack stack = unwinder_.unwind(registers_of(context), *this, memory_);
    const uint64_t taken = nanoseconds() - started;
    rest_until_ = taken < kQuickReadNs ? 0 : started + taken + std::min(taken, kLongestRestNs);
    const uint64_t whole_periods = balance_ns_ / period_ns * period_ns;
    balance_ns_ -= whole_periods;
    observer(stack.frames, whole_periods);
  }

  alignas(16) std::byte signal_stack_[256 << 10];
  alignas(16) std::byte work_stack_[48 << 10];
  EventSignal clock_;
  TickSignal tick_;
  bool in_first_period_ = false;
  bool had_tick_ = false;
  uint64_t cpu_ns_ = 0;      // accounted for since start()
  uint64_t balance_ns_ = 0;  // not yet in a sample
  model::Time rest_until_ = 0;
  binary::OwnMemory memory_;
  std::optional<binary::OwnModule> module_;  // the last that was found
  binary::Unwinder unwinder_;
};

constexpr size_t kMappedBytes = binary::kPageBytes + sizeof(ThreadSampler);

WAVEPROF_THREAD_LOCAL ThreadSampler* own_sampler = nullptr;

bool on_sample_signal(const siginfo_t& info, const ucontext_t& context) {
  // Urgent data on a socket has another code. An event that was just closed may still signal.
  if (info.si_code != POLL_IN && !TickSignal::sent(info)) return false;
  if (own_sampler != nullptr) own_sampler->on_signal(info, context);
  return true;
}

void switch_samples(bool on) {
  if (own_sampler != nullptr) on ? own_sampler->open_sources() : own_sampler->close_sources();
}

}  // namespace

void prepare_sampling(SampleObserver new_observer) {
  observer = new_observer;
  period_ns = number_setting(variable::kCausalPeriodNs, 1'000'000);
  ticks_only = number_setting(variable::kCausalTicksOnly, 0) != 0;
  moved_code = reinterpret_cast<uint64_t>(dlsym(RTLD_DEFAULT, binary::kMovedCodeSymbol));
  module_table();
  take_sample_signal(on_sample_signal, switch_samples);
}

void start_sampling_thread() {
  void* memory = mmap(nullptr, kMappedBytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (memory == MAP_FAILED) return count_loss("threads_not_sampled");
  mprotect(memory, binary::kPageBytes, PROT_NONE);
  own_sampler = new (static_cast<std::byte*>(memory) + binary::kPageBytes) ThreadSampler;
  own_sampler->start();
}

void stop_sampling_thread() {
  const BlockedSignals blocked;
  ThreadSampler* sampler = std::exchange(own_sampler, nullptr);
  if (sampler == nullptr) return;
  sampler->stop();
  munmap(reinterpret_cast<std::byte*>(sampler) - binary::kPageBytes, kMappedBytes);
}

void restart_sampling_after_fork() {
  keep_sample_signal_after_fork();
  module_table().recover_from_fork();
  if (own_sampler == nullptr) return start_sampling_thread();
  own_sampler->forget_after_fork();
  own_sampler->start();
}

}  // namespace waveprof::agent::causal
