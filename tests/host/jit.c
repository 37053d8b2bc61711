// A JIT compiler in miniature. Its code lies at a fixed address, so that tests can write its names.
#include <fcntl.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include "scenario.h"

enum { kFirst = 0x10000000, kSecond = kFirst + 0x100, kOuter = kFirst + 0x200, kSize = 0x40 };

// push rbp; mov rbp, rsp; again: dec rdi; jnz again; pop rbp; ret
static const char with_frame_pointer[] = "\x55\x48\x89\xe5\x48\xff\xcf\x75\xfb\x5d\xc3";
// push rbp; push 0; push 0; xor ebp, ebp; again: dec rdi; jnz again; pop rax; pop rax; pop rbp; ret
static const char without_frame_pointer[] =
    "\x55\x6a\x00\x6a\x00\x31\xed\x48\xff\xcf\x75\xfb\x58\x58\x5d\xc3";
// push rbp; mov rbp, rsp; call kSecond; pop rbp; ret
static const char calls_second[] = "\x55\x48\x89\xe5\xe8\xf7\xfe\xff\xff\x5d\xc3";

static void generate(void) {
  char* page = mmap((void*)kFirst, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
  CHECK(page == (void*)kFirst);
  memcpy(page, without_frame_pointer, sizeof without_frame_pointer);
  memcpy(page + (kSecond - kFirst), with_frame_pointer, sizeof with_frame_pointer);
  memcpy(page + (kOuter - kFirst), calls_second, sizeof calls_second);
  printf("%d\n", getpid());
}

SEPARATE void run_code(uintptr_t address, double milliseconds) {
  const double until = cpu_ms() + milliseconds;
  // As in SPIN, the clock is seldom read.
  while (cpu_ms() < until) ((void (*)(long))address)((long)(milliseconds * 100000));
}

static void write_map(const char* mode, const char* text) {
  char path[64];
  snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
  FILE* map = fopen(path, mode);
  CHECK(map != NULL && fputs(text, map) >= 0 && fclose(map) == 0);
}

SEPARATE void run_both(void) {
  run_code(kFirst, 100);
  run_code(kOuter, 200);
}

SEPARATE void no_map(void) {
  generate();
  run_both();
}

SEPARATE void map_first(void) {
  generate();
  write_map("w", arguments[2]);
  run_both();
}

SEPARATE void map_at_exit(void) {
  no_map();
  write_map("w", arguments[2]);
}

// The second argument is how the map is opened for the second name.
SEPARATE void replaced(void) {
  generate();
  write_map("w", "10000100 40 earlier\n");
  run_code(kSecond, 100);
  write_map(arguments[2], "100000f0 50 the_later_one\n");
  run_code(kSecond, 200);
}

static void put32(FILE* dump, uint32_t number) {
  fwrite(&number, sizeof number, 1, dump);
}

static void put64(FILE* dump, uint64_t number) {
  fwrite(&number, sizeof number, 1, dump);
}

static void begin_record(FILE* dump, uint32_t kind, size_t bytes) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  put32(dump, kind);
  put32(dump, 16 + bytes);
  put64(dump, now.tv_sec * 1000000000ULL + now.tv_nsec);
}

static void put_load(FILE* dump, uint64_t address, const char* name) {
  begin_record(dump, 0, 40 + strlen(name) + 1 + kSize);
  const uint64_t fields[] = {0, address, address, kSize, 0};
  fwrite(fields, sizeof fields, 1, dump);
  fwrite(name, strlen(name) + 1, 1, dump);
  fwrite((void*)address, kSize, 1, dump);
}

// The loop is on line 7.
static void put_lines(FILE* dump, uint64_t address) {
  const char file[] = "source.toy";
  const uint64_t offsets[] = {0, 4, 9};
  begin_record(dump, 2, 16 + 3 * (16 + sizeof file));
  put64(dump, address);
  put64(dump, 3);
  for (int entry = 0; entry < 3; ++entry) {
    put64(dump, address + offsets[entry]);
    put64(dump, 6 + entry);
    fwrite(file, sizeof file, 1, dump);
  }
}

// Nothing reaches the file before the end, so only the records' times tell the names apart.
SEPARATE void jitdump(void) {
  generate();
  char path[64];
  snprintf(path, sizeof path, "jit-%d.dump", getpid());
  FILE* dump = fopen(path, "w+");
  CHECK(mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) != MAP_FAILED);
  const uint32_t header[10] = {0x4a695444, 1, sizeof header, 62, 0, getpid()};
  fwrite(header, sizeof header, 1, dump);

  put_lines(dump, kSecond);
  put_load(dump, kSecond, "earlier");
  run_code(kSecond, 100);
  put_load(dump, kSecond, "_Z5moverv");
  run_code(kSecond, 100);
  begin_record(dump, 1, 48);
  const uint64_t move[] = {0, kFirst, kSecond, kFirst, kSize, 0};
  fwrite(move, sizeof move, 1, dump);
  run_code(kFirst, 100);
  if (arguments[2] != NULL) begin_record(dump, 0, -10);  // a damaged one
  fclose(dump);
}

SCENARIOS(SCENARIO(no_map), SCENARIO(map_first), SCENARIO(map_at_exit), SCENARIO(replaced),
          SCENARIO(jitdump))
