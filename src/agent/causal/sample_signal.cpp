#include "agent/causal/sample_signal.h"

#include <sys/auxv.h>

#include <utility>

#include "agent/guards.h"
#include "agent/lifecycle.h"
#include "agent/next_function.h"

namespace waveprof::agent::causal {
namespace {

using Action = struct sigaction;
using MaskFunction = NextFunction<int(int, const sigset_t*, sigset_t*)>;
using SignalFunction = NextFunction<sighandler_t(int, sighandler_t)>;

constinit NextFunction<int(int, const Action*, Action*)> next_sigaction("sigaction");
constinit MaskFunction next_sigprocmask("sigprocmask");
constinit MaskFunction next_pthread_sigmask("pthread_sigmask");
constinit SignalFunction next_signal("signal");
constinit SignalFunction next_sysv_signal("__sysv_signal");
constinit NextFunction<int(const stack_t*, stack_t*)> next_sigaltstack("sigaltstack");

constinit std::atomic<SampleHandler> sample_handler = nullptr;
constinit SampleSwitch switch_samples = nullptr;
constinit pid_t owner = 0;
constinit Mutex action_mutex;
constinit Action target_action{};
constinit std::atomic<bool> has_small_stack = false;
constinit std::atomic<uint64_t> actions_with_added_mask = 0;  // a bit for each signal

WAVEPROF_THREAD_LOCAL bool holds_back_samples = false;
WAVEPROF_THREAD_LOCAL stack_t our_stack = {};
WAVEPROF_THREAD_LOCAL stack_t target_stack = {nullptr, SS_DISABLE, 0};

// A child of vfork shares this memory, but has signal actions of its own.
bool holding_signal() {
  return sample_handler != nullptr && getpid() == owner;
}

bool has_handler(const Action& action) {
  return action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
}

constexpr uint32_t bit_of(int number) {
  return 1U << (number - 1);
}

uint32_t blockable_in(const sigset_t& set) {
  return set.__val[0] & (bit_of(32) - 1) & ~(bit_of(SIGKILL) | bit_of(SIGSTOP));
}

// siglongjmp and Go's runtime restore masks behind our back. That shows in the signals that were
// blocked together with ours.
bool is_believed_blocked(const sigset_t& real_mask) {
  const uint32_t together = blocked_with_sample_signal;
  return together != 0 && (together & ~blockable_in(real_mask) & ~bit_of(kSampleSignal)) == 0;
}

void on_signal(int number, siginfo_t* info, void* context);

// Our signals never interrupt a system call, so whether calls restart is the target's choice.
void install_handler() {
  Action ours{};
  ours.sa_sigaction = on_signal;
  ours.sa_flags = SA_SIGINFO | SA_ONSTACK;
  ours.sa_flags |= has_handler(target_action) ? target_action.sa_flags & SA_RESTART : SA_RESTART;
  // With libc's own signals, so that cancellation waits too.
  ours.sa_mask.__val[0] = ~0UL;
  next_sigaction(kSampleSignal, &ours, nullptr);
}

Action exchange_target_action(const Action* action) {
  const CriticalSection section(action_mutex);
  const Action previous = target_action;
  if (action != nullptr) {
    target_action = *action;
    install_handler();
  }
  return previous;
}

void raise_again(const siginfo_t& info) {
  if (info.si_code == SI_TKILL) {
    syscall(SYS_rt_tgsigqueueinfo, getpid(), syscall(SYS_gettid), kSampleSignal, &info);
  } else if (syscall(SYS_rt_sigqueueinfo, getpid(), kSampleSignal, &info) != 0) {
    kill(getpid(), kSampleSignal);
  }
}

// A sample that is pending beside the target's signal would swallow it, or be taken for it.
void hold_back_samples(const ucontext_t& context) {
  if (!std::exchange(holds_back_samples, true)) switch_samples(false);
  const uint64_t bit = bit_of(kSampleSignal);
  const timespec no_wait{};
  siginfo_t pending{};
  if (syscall(SYS_rt_sigtimedwait, &bit, &pending, &no_wait, sizeof bit) != kSampleSignal) return;
  if (!sample_handler.load()(pending, context)) raise_again(pending);
}

void resume_samples() {
  if (!holds_back_samples) return;
  const KeptErrno kept;
  const BlockedSignals blocked;
  holds_back_samples = false;
  switch_samples(true);
}

// The thread believes the signal blocked: block it really, and let the kernel choose again.
void leave_pending(const siginfo_t& info, ucontext_t& context) {
  const KeptErrno kept;
  sigaddset(&context.uc_sigmask, kSampleSignal);
  hold_back_samples(context);
  raise_again(info);
}

[[gnu::noinline]] void deliver_to_target(siginfo_t& info, ucontext_t& context) {
  if (is_believed_blocked(context.uc_sigmask)) return leave_pending(info, context);
  resume_samples();
  const Action action = exchange_target_action(nullptr);
  if (!has_handler(action)) return;
  if ((action.sa_flags & SA_RESETHAND) != 0) {
    const Action reset{};
    exchange_target_action(&reset);
  }
  uint64_t mask = context.uc_sigmask.__val[0] | action.sa_mask.__val[0];
  if ((action.sa_flags & SA_NODEFER) == 0) mask |= bit_of(kSampleSignal);
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, nullptr, sizeof mask);
  action.sa_sigaction(kSampleSignal, &info, &context);
}

void on_signal(int /*number*/, siginfo_t* info, void* context) {
  auto& interrupted = *static_cast<ucontext_t*>(context);
  const SampleHandler handler = sample_handler;
  if (handler != nullptr && !handler(*info, interrupted)) deliver_to_target(*info, interrupted);
}

// An alternate stack that is made for one signal frame must not get ours on top of it.
int set_other_action(int number, const Action* action, Action* previous) {
  const uint64_t bit = uint64_t{1} << (number - 1) % 64;
  const bool had_added = (actions_with_added_mask & bit) != 0;
  const bool adds = has_small_stack && action != nullptr && (action->sa_flags & SA_ONSTACK) != 0 &&
                    sigismember(&action->sa_mask, kSampleSignal) == 0;
  Action changed = action != nullptr ? *action : Action{};
  if (adds) sigaddset(&changed.sa_mask, kSampleSignal);
  if (next_sigaction(number, action != nullptr ? &changed : nullptr, previous) != 0) return -1;
  if (previous != nullptr && had_added) sigdelset(&previous->sa_mask, kSampleSignal);
  if (adds) actions_with_added_mask |= bit;
  if (action != nullptr && !adds) actions_with_added_mask &= ~bit;
  return 0;
}

sighandler_t set_handler(SignalFunction& next, int number, sighandler_t handler, int flags) {
  if (number != kSampleSignal || !holding_signal()) return next(number, handler);
  Action action{};
  action.sa_handler = handler;
  action.sa_flags = flags;
  return exchange_target_action(&action).sa_handler;
}

int change_mask(MaskFunction& next, int how, const sigset_t* set, sigset_t* previous) {
  if (our_stack.ss_sp == nullptr || how < SIG_BLOCK || how > SIG_SETMASK) {
    return next(how, set, previous);
  }
  uint32_t& together = blocked_with_sample_signal;
  sigset_t before{};
  if (together != 0) next(SIG_BLOCK, nullptr, &before);
  const bool was_blocked = is_believed_blocked(before);
  if (!was_blocked) together = 0;
  sigset_t real;
  if (set != nullptr) {
    // Before the call, during which a pending signal is delivered.
    if (how == SIG_UNBLOCK) {
      together &= ~blockable_in(*set);
    } else if (how == SIG_SETMASK || !was_blocked) {
      together = blockable_in(*set);
    }
    if ((together & bit_of(kSampleSignal)) == 0) together = 0;
    real = *set;
    if (how != SIG_UNBLOCK) sigdelset(&real, kSampleSignal);
  }
  const int result = next(how, set != nullptr ? &real : nullptr, previous);
  if (result == 0 && previous != nullptr && was_blocked) sigaddset(previous, kSampleSignal);
  if (together == 0) resume_samples();
  return result;
}

// Kernels before 5.14 do not tell, and their largest frame is that of AVX-512.
size_t signal_frame_bytes() {
  constexpr unsigned long kMinimumSignalStack = 51;  // AT_MINSIGSTKSZ, which glibc 2.28 lacks
  const KeptErrno kept;
  const size_t bytes = getauxval(kMinimumSignalStack);
  return bytes != 0 ? bytes : 3632;
}

bool fits_signal_frame(const stack_t& stack) {
  constexpr size_t kHandlerBytes = 1024;
  return (stack.ss_flags & SS_DISABLE) == 0 &&
         stack.ss_size >= signal_frame_bytes() + kHandlerBytes;
}

void protect_if_small(const stack_t& stack) {
  constexpr size_t kRoomyBytes = 32 << 10;
  if (!fits_signal_frame(stack) || stack.ss_size >= kRoomyBytes) return;
  if (has_small_stack.exchange(true)) return;
  const KeptErrno kept;
  for (int number = 1; number < NSIG; ++number) {
    Action action{};
    if (number != kSampleSignal && next_sigaction(number, nullptr, &action) == 0 &&
        has_handler(action)) {
      set_other_action(number, &action, nullptr);
    }
  }
}

int change_stack(const stack_t* stack, stack_t* previous) {
  if (our_stack.ss_sp == nullptr) return next_sigaltstack(stack, previous);
  const stack_t wanted = stack != nullptr ? *stack : target_stack;
  if (next_sigaltstack(stack, previous) != 0) return -1;
  if (previous != nullptr && previous->ss_sp == our_stack.ss_sp) *previous = target_stack;
  if (stack != nullptr && !fits_signal_frame(wanted)) next_sigaltstack(&our_stack, nullptr);
  protect_if_small(wanted);
  target_stack = (wanted.ss_flags & SS_DISABLE) != 0 ? stack_t{nullptr, SS_DISABLE, 0} : wanted;
  return 0;
}

// So that no look-up, which takes the loader's lock, is left for a signal handler to do.
[[gnu::constructor(101)]] void find_next_functions() {
  next_sigaction.get();
  next_sigprocmask.get();
  next_pthread_sigmask.get();
  next_signal.get();
  next_sysv_signal.get();
  next_sigaltstack.get();
}

}  // namespace

void take_sample_signal(SampleHandler handler, SampleSwitch sample_switch) {
  const CriticalSection section(action_mutex);
  next_sigaction(kSampleSignal, nullptr, &target_action);
  owner = getpid();
  switch_samples = sample_switch;
  sample_handler = handler;
  install_handler();
}

void keep_sample_signal_after_fork() {
  action_mutex.reset_after_fork();
  holds_back_samples = false;
  owner = getpid();
}

void prepare_thread_for_signal(void* stack, size_t bytes) {
  our_stack = {stack, 0, bytes};
  stack_t current{};
  next_sigaltstack(&our_stack, &current);
  if (fits_signal_frame(current)) next_sigaltstack(&current, nullptr);
  protect_if_small(current);

  const uint64_t bit = bit_of(kSampleSignal);
  sigset_t mask{};
  syscall(SYS_rt_sigprocmask, SIG_BLOCK, nullptr, &mask, sizeof bit);
  if ((blockable_in(mask) & bit) == 0) return;
  blocked_with_sample_signal = blockable_in(mask);
  syscall(SYS_rt_sigprocmask, SIG_UNBLOCK, &bit, nullptr, sizeof bit);
}

void withdraw_signal_stack() {
  if (our_stack.ss_sp == nullptr) return;
  stack_t current{};
  next_sigaltstack(nullptr, &current);
  if (current.ss_sp == our_stack.ss_sp) next_sigaltstack(&target_stack, nullptr);
  our_stack = {};
}

}  // namespace waveprof::agent::causal

using namespace waveprof::agent::causal;

extern "C" {

WAVEPROF_EXPORT int sigaction(int number, const Action* action, Action* previous) noexcept {
  if (!holding_signal()) return next_sigaction(number, action, previous);
  if (number != kSampleSignal) return set_other_action(number, action, previous);
  const Action replaced = exchange_target_action(action);
  if (previous != nullptr) *previous = replaced;
  return 0;
}

WAVEPROF_EXPORT sighandler_t signal(int number, sighandler_t handler) noexcept {
  return set_handler(next_signal, number, handler, SA_RESTART);
}

// What signal() means in strict ISO C.
WAVEPROF_EXPORT sighandler_t __sysv_signal(int number, sighandler_t handler) noexcept {
  return set_handler(next_sysv_signal, number, handler, SA_RESETHAND | SA_NODEFER);
}

WAVEPROF_EXPORT int sigprocmask(int how, const sigset_t* set, sigset_t* previous) noexcept {
  return change_mask(next_sigprocmask, how, set, previous);
}

WAVEPROF_EXPORT int pthread_sigmask(int how, const sigset_t* set, sigset_t* previous) noexcept {
  return change_mask(next_pthread_sigmask, how, set, previous);
}

WAVEPROF_EXPORT int sigaltstack(const stack_t* stack, stack_t* previous) noexcept {
  return change_stack(stack, previous);
}
}
