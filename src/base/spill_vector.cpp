#include "base/spill_vector.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace waveprof {
namespace {

constexpr size_t kSmallestMapping = 1 << 20;
constexpr size_t kLargestBudget = 512 << 20;

std::atomic<size_t> mapped_bytes = 0;

size_t budget() {
  rlimit data{};
  getrlimit(RLIMIT_DATA, &data);
  return std::min<size_t>(kLargestBudget, data.rlim_cur / 4);
}

// The space is reserved first, since a full disk would otherwise end the process with SIGBUS.
void* map_nameless_file(size_t bytes) {
  const std::string folder = environment("TMPDIR");
  std::string path = join_path(folder.empty() ? "/tmp" : folder, "waveprof-XXXXXX");
  const int file = mkostemp(path.data(), O_CLOEXEC);
  if (file < 0) return MAP_FAILED;
  unlink(path.c_str());
  void* memory = fallocate(file, 0, 0, static_cast<off_t>(bytes)) == 0
                     ? mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                     : MAP_FAILED;
  close(file);
  return memory;
}

}  // namespace

void* allocate_spillable(size_t bytes) {
  if (bytes < kSmallestMapping) return operator new(bytes);
  void* memory = mapped_bytes + bytes > budget() ? map_nameless_file(bytes) : MAP_FAILED;
  if (memory == MAP_FAILED) {
    memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  }
  if (memory == MAP_FAILED) {
    fail("out of memory, even with the help of $TMPDIR; select a part of the trace");
  }
  mapped_bytes += bytes;
  return memory;
}

void free_spillable(void* memory, size_t bytes) {
  if (bytes < kSmallestMapping) return operator delete(memory);
  munmap(memory, bytes);
  mapped_bytes -= bytes;
}

}  // namespace waveprof
