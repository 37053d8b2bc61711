// Targets for the agent's tests. usage: scenarios NAME [NUMBER]
#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <rocprofiler-sdk-roctx/roctx.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <utility>
#include <vector>

namespace {

long number = 0;

void ranges(const char* name, long count = 1) {
  for (long i = 0; i < count; ++i) {
    roctxRangePush(name);
    roctxRangePop();
  }
}

long long now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC_RAW, &time);
  return time.tv_sec * 1'000'000'000LL + time.tv_nsec;
}

void whole_api() {
  const int levels[] = {roctxRangePop(), roctxRangePush("outer"), roctxRangePush("inner"),
                        roctxRangePop(), roctxRangePop(),         roctxRangePop()};
  for (const int level : levels) std::printf("%d ", level);
  roctxMark("mark");
  roctx_range_id_t id = roctxRangeStart("across threads");
  const auto stop = [](void* range) -> void* {
    roctxRangeStop(*static_cast<roctx_range_id_t*>(range));
    return nullptr;
  };
  pthread_t thread{};
  pthread_create(&thread, nullptr, stop, &id);
  pthread_join(thread, nullptr);
  roctx_thread_id_t tid = 0;
  const int status = roctxGetThreadId(&tid) | roctxNameOsThread("named") |
                     roctxNameHipDevice("gpu", 0) | roctxNameHipStream("stream", nullptr);
  std::printf("%d %d\n", status, tid == static_cast<roctx_thread_id_t>(getpid()));
  char reused[16];
  for (int i = 0; i < 3; ++i) {
    std::snprintf(reused, sizeof reused, "reused %d", i);
    ranges(reused);
  }
  ranges("odd \x1b[31m\xff\"name");
}

// Prints bounds on the range's length, by the program's own clock.
void timed() {
  const long long before_push = now();
  roctxRangePush("timed");
  const long long after_push = now();
  usleep(number * 1000);
  const long long before_pop = now();
  roctxRangePop();
  std::printf("%lld %lld\n", before_pop - after_push, now() - before_push);
}

void regions() {
  ranges("before");
  roctxProfilerPause(0);
  roctxRangePush("opened while paused");
  roctxProfilerResume(0);
  ranges("first resume");
  roctxRangePop();
  roctxProfilerResume(0);
  roctxRangePush("closed while paused");
  roctxProfilerPause(0);
  ranges("after one pause");
  roctxProfilerPause(0);
  roctxRangePop();
  ranges("after both pauses");
}

void die_by(void (*end)()) {
  ranges("done", number);
  roctxRangePush("open");
  end();
}

// Counts its ranges in the file "progress", which survives it, until it is killed.
void endless() {
  const int file = open("progress", O_RDWR | O_CREAT, 0600);
  if (ftruncate(file, sizeof(long)) != 0) std::abort();
  auto* progress =
      static_cast<volatile long*>(mmap(nullptr, sizeof(long), PROT_WRITE, MAP_SHARED, file, 0));
  for (long done = 1; access("stop", F_OK) != 0; ++done) {
    ranges("done");
    *progress = done;
  }
}

void forks() {
  roctxRangePush("parent");
  ranges("shared name", 10);
  for (long child = 0; child < number; ++child) {
    if (fork() != 0) continue;
    ranges("shared name", 10'000);
    roctxRangePop();
    child % 2 == 0 ? std::exit(0) : _exit(0);
  }
  while (wait(nullptr) > 0) continue;
  roctxRangePop();
}

void threads() {
  static pthread_barrier_t all_alive;
  pthread_barrier_init(&all_alive, nullptr, number);
  const rlimit few_files{32, 32};
  setrlimit(RLIMIT_NOFILE, &few_files);
  const auto work = [](void*) -> void* {
    ranges("in thread", 10);
    pthread_barrier_wait(&all_alive);
    return nullptr;
  };
  pthread_attr_t small_stack;
  pthread_attr_init(&small_stack);
  pthread_attr_setstacksize(&small_stack, 64 << 10);
  std::vector<pthread_t> all(number);
  for (pthread_t& thread : all) {
    if (pthread_create(&thread, &small_stack, work, nullptr) != 0) std::abort();
  }
  for (const pthread_t thread : all) pthread_join(thread, nullptr);
}

int count_entries(const char* path) {
  DIR* folder = opendir(path);
  int count = 0;
  while (readdir(folder) != nullptr) ++count;
  closedir(folder);
  return count;
}

// Prints what a careless guest would change.
void look_around() {
  errno = EDOM;
  ranges("before", 20'000);
  const int error = errno;
  std::printf("errno %d, %d files, %d threads\n", error, count_entries("/proc/self/fd"),
              count_entries("/proc/self/task"));
  for (int file = 3; file < 1024; ++file) close(file);
  if (chdir("/") != 0) std::abort();
  ranges("after", 20'000);
}

void unique_names() {
  char name[32];
  for (long i = 0; i < number; ++i) {
    std::snprintf(name, sizeof name, "step %ld", i);
    ranges(name);
  }
}

void count_interrupts() {
  static volatile sig_atomic_t interrupts = 0;
  static volatile sig_atomic_t finished = 0;
  std::signal(SIGINT, [](int) { interrupts = interrupts + 1; });
  std::signal(SIGTERM, [](int) { finished = 1; });
  close(creat("ready", 0600));
  while (interrupts == 0) usleep(1000);
  close(creat("interrupted", 0600));
  while (finished == 0) usleep(1000);
  std::printf("%d\n", interrupts);
}

// Not getrusage(), whose peak carries over from the parent.
void print_peak_memory() {
  std::FILE* status = std::fopen("/proc/self/status", "r");
  if (status == nullptr) std::abort();
  for (char line[256]; std::fgets(line, sizeof line, status) != nullptr;) {
    if (std::strncmp(line, "VmHWM:", 6) == 0) {
      std::printf("%ld\n", std::strtol(line + 6, nullptr, 10));
    }
  }
  std::fclose(status);
}

const std::pair<const char*, void (*)()> kScenarios[] = {
    {"api", whole_api},
    {"timed", timed},
    {"regions", regions},
    {"many", [] { ranges("done", number); }},
    {"memory", [] { ranges("done", number), print_peak_memory(); }},
    {"kill", [] { die_by([] { raise(SIGKILL); }); }},
    {"segv", [] { die_by([] { raise(SIGSEGV); }); }},
    {"_exit", [] { die_by([] { _exit(3); }); }},
    {"exec", [] { die_by([] { execl("/proc/self/exe", "scenarios", "many", "5", nullptr); }); }},
    {"quick_exit", [] { die_by([] { std::quick_exit(3); }); }},
    {"execl", [] { execl("./other", "other", "word", nullptr); }},
    {"execlp", [] { execlp("./other", "other", "word", nullptr); }},
    {"execle", [] { execle("./other", "other", "word", nullptr, environ); }},
    {"endless", endless},
    {"forks", forks},
    {"threads", threads},
    {"look-around", look_around},
    {"unique", unique_names},
    {"interrupts", count_interrupts},
};

}  // namespace

int main(int argc, char** argv) {
  if (argc > 2) number = std::strtol(argv[2], nullptr, 10);
  for (const auto& [name, run] : kScenarios) {
    if (argc < 2 || std::strcmp(argv[1], name) != 0) continue;
    run();
    return 0;
  }
  return 2;
}
