#include "binary/stacks/process_memory.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

namespace waveprof::binary {

bool OwnMemory::readable(uint64_t address) {
  const uint64_t page = address / kPageBytes;
  if (page == 0) return false;
  uint64_t& known = readable_pages_[page % readable_pages_.size()];
  if (known == page) return true;
  // The kernel reads the mask before it rejects the operation. Unlike process_vm_readv, this call
  // is allowed in every sandbox, and it costs a fifth as much.
  constexpr int kNoSuchOperation = -1;
  syscall(SYS_rt_sigprocmask, kNoSuchOperation, page * kPageBytes, nullptr, sizeof(uint64_t));
  if (errno != EINVAL) return false;
  known = page;
  return true;
}

// It reads other threads' memory, and the gaps between variables, on purpose.
__attribute__((no_sanitize("address", "thread"))) bool OwnMemory::read(uint64_t address,
                                                                       void* bytes, size_t count) {
  const uint64_t end = address + count;
  if (end < address) return false;
  for (uint64_t next = address; next < end; next = (next / kPageBytes + 1) * kPageBytes) {
    if (!readable(next)) return false;
  }
  // Sanitizers replace memcpy, and would report a read of the padding between variables.
  const auto* source = reinterpret_cast<const volatile char*>(address);
  if (count == sizeof(uint64_t)) {
    std::memcpy(bytes, reinterpret_cast<const void*>(address), sizeof(uint64_t));
  } else {
    for (size_t index = 0; index < count; ++index) static_cast<char*>(bytes)[index] = source[index];
  }
  return true;
}

std::string_view OwnMemory::view(uint64_t address, uint64_t size) {
  if (!readable(address) || !readable(address + size - 1)) return {};
  return {reinterpret_cast<const char*>(address), size};
}

}  // namespace waveprof::binary
