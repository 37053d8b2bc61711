// Preloaded into waveprof, it kills the process after its DIES_AT-th call of ptrace().
#define _GNU_SOURCE
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

long ptrace(long request, long tid, void* address, void* data) {
  static long calls;
  const long result = syscall(SYS_ptrace, request, tid, address, data);
  if (++calls == atol(getenv("DIES_AT"))) raise(SIGKILL);
  return result;
}
