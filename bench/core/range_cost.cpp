// Prints the nanoseconds that one range takes. usage: range-cost roctx|floor COUNT
// The floor is two clock reads and two stores into memory that is in the cache.
#include <rocprofiler-sdk-roctx/roctx.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>

namespace {

// The thread's CPU time, so that the agent's system calls count and other programs do not.
double now() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * 1e9 + time.tv_nsec;
}

}  // namespace

int main(int /*argc*/, char** argv) {
  const long count = std::strtol(argv[2], nullptr, 10);
  const double start = now();
  if (std::strcmp(argv[1], "floor") == 0) {
    [[maybe_unused]] static volatile uint64_t words[8192];
    for (long i = 0; i < count; ++i) {
      words[2 * i % 8192] = __builtin_ia32_rdtsc();
      words[2 * i % 8192 + 1] = __builtin_ia32_rdtsc();
    }
  } else {
    for (long i = 0; i < count; ++i) {
      roctxRangePush("a typical range name");
      roctxRangePop();
    }
  }
  std::printf("%f\n", (now() - start) / count);
}
