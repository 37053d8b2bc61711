// Programs that check that their signals behave as they would without a profiler.
#include "scenario.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stddef.h>
#include <sys/auxv.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <ucontext.h>
#include <unistd.h>

static volatile sig_atomic_t calls;
static char* volatile handler_stack;

SEPARATE void leaf(double milliseconds) {
  SPIN(milliseconds);
}

static void count(int number) {
  (void)number;
  handler_stack = __builtin_frame_address(0);
  ++calls;
}

static void run_thread(void* (*work)(void*)) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, work, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static void blocking_calls(void) {
  const int events = epoll_create1(0);
  struct epoll_event event;
  sigset_t none;
  sigemptyset(&none);
  for (const double until = cpu_ms() + 500; cpu_ms() < until;) {
    leaf(0.05);
    const struct timespec brief = {0, 20000};
    CHECK(nanosleep(&brief, NULL) == 0);
    CHECK(ppoll(NULL, 0, &brief, &none) == 0);
    CHECK(pselect(0, NULL, NULL, NULL, &brief, &none) == 0);
    CHECK(poll(NULL, 0, 0) == 0 && epoll_wait(events, &event, 1, 0) == 0);
    CHECK(sigtimedwait(&none, NULL, &brief) == -1 && errno == EAGAIN);
  }
}

static void keeps_errno(void) {
  for (const double until = cpu_ms() + 100; cpu_ms() < until;) {
    errno = ENOTSOCK;
    for (int turn = 0; turn < 100000; ++turn) CHECK(*(volatile int*)&errno == ENOTSOCK);
  }
  leaf(100);
}

static void handles_every_signal(void) {
  for (int number = 1; number < 32; ++number) {
    struct sigaction before;
    CHECK(sigaction(number, NULL, &before) == 0);
    CHECK(before.sa_handler == SIG_DFL || before.sa_handler == SIG_IGN);
    signal(number, count);
  }
  leaf(100);
  CHECK(calls == 0);
  CHECK(raise(SIGURG) == 0 && calls == 1);
  CHECK(kill(getpid(), SIGURG) == 0 && calls == 2);
  CHECK(signal(SIGURG, SIG_DFL) == count);
  CHECK(raise(SIGURG) == 0 && calls == 2);
}

static void resets_every_signal(void) {
  for (int number = 1; number < NSIG; ++number) signal(number, SIG_DFL);
  leaf(100);
}

static void resets_behind_libc(void) {
  leaf(100);
  const unsigned long default_action[4] = {0};
  for (int number = 1; number < 32; ++number) {
    syscall(SYS_rt_sigaction, number, default_action, NULL, 8);
  }
  SPIN(30);
}

static void own_profiling_timer(void) {
  signal(SIGPROF, count);
  const struct itimerval often = {{0, 10000}, {0, 10000}};
  CHECK(setitimer(ITIMER_PROF, &often, NULL) == 0);
  leaf(100);
  while (calls < 5) leaf(1);
  CHECK(calls <= cpu_ms() / 2);
}

static void* works_with_signals_blocked(void* unused) {
  sigset_t mask;
  CHECK(pthread_sigmask(SIG_BLOCK, NULL, &mask) == 0 && sigismember(&mask, SIGURG));
  leaf(100);
  const struct timespec no_wait = {0, 0};
  CHECK(sigtimedwait(&mask, NULL, &no_wait) == -1 && errno == EAGAIN);
  return unused;
}

static void blocks_every_signal(void) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  signal(SIGURG, count);
  CHECK(sigprocmask(SIG_SETMASK, &all, &before) == 0 && !sigismember(&before, SIGURG));
  run_thread(works_with_signals_blocked);

  int taken = 0;
  CHECK(kill(getpid(), SIGURG) == 0 && calls == 0);
  CHECK(sigwait(&all, &taken) == 0 && taken == SIGURG);
  CHECK(sigprocmask(SIG_SETMASK, &before, NULL) == 0 && calls == 0);
  CHECK(sigprocmask(SIG_BLOCK, &all, NULL) == 0 && raise(SIGURG) == 0 && calls == 0);
  CHECK(sigprocmask(SIG_UNBLOCK, &all, NULL) == 0 && calls == 1);
}

static void restores_the_mask_by_jumping(void) {
  static sigjmp_buf home;
  sigset_t mask;
  sigfillset(&mask);
  signal(SIGURG, count);
  if (sigsetjmp(home, 1) == 0) {
    CHECK(sigprocmask(SIG_SETMASK, &mask, NULL) == 0);
    siglongjmp(home, 1);
  }
  CHECK(raise(SIGURG) == 0 && calls == 1);
  CHECK(sigprocmask(SIG_BLOCK, NULL, &mask) == 0 && !sigismember(&mask, SIGURG));
  leaf(100);
}

static void alternate_stack(void) {
  static char memory[1 << 15];
  const stack_t stack = {.ss_sp = memory, .ss_size = sizeof memory};
  const stack_t none = {.ss_flags = SS_DISABLE};
  stack_t before;
  CHECK(sigaltstack(&stack, &before) == 0 && before.ss_flags == SS_DISABLE);
  struct sigaction action = {.sa_handler = count, .sa_flags = SA_ONSTACK};
  CHECK(sigaction(SIGUSR1, &action, NULL) == 0 && sigaction(SIGUSR1, NULL, &action) == 0);
  CHECK(sigisemptyset(&action.sa_mask));
  leaf(50);
  CHECK(raise(SIGUSR1) == 0 && handler_stack > memory && handler_stack < memory + sizeof memory);
  CHECK(sigaltstack(&none, &before) == 0 && before.ss_sp == memory);
  CHECK(sigaltstack(NULL, &before) == 0 && before.ss_flags == SS_DISABLE);
  leaf(50);
}

static void slow_handler(int number) {
  SPIN(number);
}

// With room for one signal frame, above a guard page.
static void small_alternate_stack(void) {
  const size_t bytes = getauxval(AT_MINSIGSTKSZ) + 2048;
  char* memory = mmap(NULL, 4096 + bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
  CHECK(mprotect(memory, 4096, PROT_NONE) == 0);
  struct sigaction action = {.sa_handler = slow_handler, .sa_flags = SA_ONSTACK};
  CHECK(sigaction(SIGUSR1, &action, NULL) == 0);
  CHECK(sigaltstack(&(stack_t){.ss_sp = memory + 4096, .ss_size = bytes}, NULL) == 0);
  CHECK(sigaction(SIGUSR1, NULL, &action) == 0 && sigisemptyset(&action.sa_mask));
  leaf(100);
  CHECK(raise(SIGUSR1) == 0);
}

static void coroutine(void) {
  leaf(100);
}

// Far too small for a signal frame, above a guard page.
static void tiny_stack(void) {
  char* memory = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(mprotect(memory, 4096, PROT_NONE) == 0);
  leaf(0.1);  // binds clock_gettime, which takes much stack
  ucontext_t home;
  ucontext_t away;
  CHECK(getcontext(&away) == 0);
  away.uc_stack = (stack_t){.ss_sp = memory + 4096, .ss_size = 768};
  away.uc_link = &home;
  makecontext(&away, coroutine, 0);
  CHECK(swapcontext(&home, &away) == 0);
}

static void* spins(void* unused) {
  for (;;) leaf(1);
  return unused;
}

// As Go's runtime preempts a thread. A signal that was lost would hang it.
static void own_urgent_signals(void) {
  signal(SIGURG, count);
  pthread_t busy;
  CHECK(pthread_create(&busy, NULL, spins, NULL) == 0);
  for (int sent = 0; sent < 100; ++sent) {
    CHECK(pthread_kill(busy, SIGURG) == 0);
    while (calls <= sent) usleep(50);
    leaf(1);
  }
  CHECK(calls == 100);
}

static void stale_alternate_stack(void) {
  static volatile char memory[1 << 16];
  CHECK(sigaltstack(&(stack_t){.ss_sp = (void*)memory, .ss_size = sizeof memory}, NULL) == 0);
  leaf(100);
  for (size_t index = 0; index < sizeof memory; ++index) CHECK(memory[index] == 0);
}

// It is killed for any call but those that it makes itself.
static void confines_itself(void) {
  struct sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clock_gettime, 2, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 1, 0),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  const struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
  CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &filter) == 0);
  leaf(100);
}

static char transferred[4 << 20];

static void* receives(void* socket) {
  static char bytes[sizeof transferred];
  ssize_t count = 0;
  while ((count = recv(*(int*)socket, bytes, sizeof bytes, MSG_WAITALL)) > 0) {
    CHECK(count == sizeof bytes && memcmp(bytes, transferred, sizeof bytes) == 0);
  }
  return NULL;
}

// A stop or a signal would make each of these calls return early.
static void long_transfers(void) {
  int sockets[2];
  pthread_t receiver;
  const int source = open("/dev/urandom", O_RDONLY);
  for (int round = 0; round < 3; ++round) {
    CHECK(read(source, transferred, sizeof transferred) == sizeof transferred);
    CHECK(getrandom(transferred, sizeof transferred, 0) == sizeof transferred);
  }
  CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) == 0);
  CHECK(pthread_create(&receiver, NULL, receives, &sockets[1]) == 0);
  struct iovec pieces[] = {{transferred, 1000000},
                           {transferred + 1000000, sizeof transferred - 1000000}};
  const struct msghdr message = {.msg_iov = pieces, .msg_iovlen = 2};
  for (const double until = cpu_ms() + 150; cpu_ms() < until;) {
    CHECK(write(sockets[0], transferred, sizeof transferred) == sizeof transferred);
    CHECK(writev(sockets[0], pieces, 2) == sizeof transferred);
    CHECK(sendmsg(sockets[0], &message, 0) == sizeof transferred);
  }
  CHECK(close(sockets[0]) == 0 && pthread_join(receiver, NULL) == 0);
  leaf(100);
}

SCENARIOS(SCENARIO(own_urgent_signals), SCENARIO(stale_alternate_stack), SCENARIO(confines_itself),
          SCENARIO(long_transfers), SCENARIO(blocking_calls), SCENARIO(keeps_errno),
          SCENARIO(handles_every_signal), SCENARIO(resets_every_signal),
          SCENARIO(resets_behind_libc), SCENARIO(own_profiling_timer),
          SCENARIO(blocks_every_signal), SCENARIO(alternate_stack), SCENARIO(small_alternate_stack),
          SCENARIO(restores_the_mask_by_jumping), SCENARIO(tiny_stack))
