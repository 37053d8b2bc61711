#include "agent/buffers.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <bit>
#include <cstring>
#include <mutex>
#include <utility>

#include "agent/agent.h"
#include "agent/part.h"
#include "agent/part_file.h"
#include "base/variables.h"

namespace waveprof::agent::buffers {
namespace {

using capture::ChunkHeader;
using capture::kBufferBytes;

// On a full disk, every record would otherwise pay for failing system calls.
constexpr uint32_t kRequestsBetweenRetries = 4096;

// Appending to blocks that the file already has takes a fifth less time.
constexpr uint64_t kPreallocatedBytes = 2 << 20;

constinit ChunkHeader* free_list = nullptr;  // linked through `opened.ticks`
constinit uint64_t buffer_count = 0;
constinit std::atomic<uint32_t> refused_requests = 0;
constinit Mutex log_mutex;
constinit uint64_t log_bytes = 0;
constinit uint64_t ring_bytes = 0;

size_t count_records(const uint64_t* words, size_t count) {
  size_t records = 0;
  for (size_t at = 0; at < count; ++at, ++records) {
    const auto record = std::bit_cast<capture::RecordHeader>(words[at]);
    if (capture::Tag{record.tag} == capture::Tag::kRecord) at += record.payload_words();
  }
  return records;
}

// One thread at a time, so that the agent never has more than one descriptor open for this.
bool append_to_log(ChunkHeader& chunk) {
  uint64_t seal = capture::seal_of(chunk);
  const iovec pieces[] = {{&chunk, sizeof chunk + chunk.words * size_t{8}}, {&seal, sizeof seal}};
  const std::lock_guard lock(log_mutex);
  const PartFile log(part::log_path(), O_WRONLY | O_CREAT);
  if (!log.write(log_bytes, pieces)) {
    log.cut_at(log_bytes);
    return false;
  }
  const uint64_t before = std::exchange(log_bytes, log_bytes + pieces[0].iov_len + sizeof seal);
  if (ring_bytes == 0 && before / kPreallocatedBytes != log_bytes / kPreallocatedBytes) {
    log.preallocate(log_bytes, kPreallocatedBytes);
  }
  if (ring_bytes > 0 && log_bytes > ring_bytes) log.discard_before(log_bytes - ring_bytes);
  return true;
}

}  // namespace

ChunkHeader* acquire() {
  const bool was_refused = refused_requests > 0;
  if (was_refused && ++refused_requests < kRequestsBetweenRetries) return nullptr;
  const CriticalSection section(part::mutex());
  refused_requests = 0;
  if (free_list != nullptr) {
    return std::exchange(free_list, reinterpret_cast<ChunkHeader*>(free_list->opened.ticks));
  }
  const PartFile live(part::live_path(), O_RDWR | O_CREAT);
  const uint64_t offset = buffer_count * kBufferBytes;
  void* buffer = live.reserve(offset, kBufferBytes) ? live.map(offset, kBufferBytes) : nullptr;
  if (buffer != nullptr) {
    ++buffer_count;
  } else {
    refused_requests = 1;
  }
  return static_cast<ChunkHeader*>(buffer);
}

// A crash between the two steps leaves the chunk in both files; readers take it once.
void empty_into_log(ChunkHeader& chunk, size_t words) {
  auto* first = reinterpret_cast<uint64_t*>(&chunk + 1);
  chunk.words = words;
  if (words > 0 && !append_to_log(chunk)) part::count_dropped(count_records(first, words));
  std::atomic_ref(chunk.magic) = 0;
  std::memset(first, 0, words * 8);
}

void release(ChunkHeader& chunk) {
  const CriticalSection section(part::mutex());
  chunk.opened.ticks = reinterpret_cast<uint64_t>(std::exchange(free_list, &chunk));
  refused_requests = 0;
}

void expire_all() {
  const CriticalSection section(part::mutex());
  uint64_t passed = 0;
  const iovec deadline[] = {{&passed, sizeof passed}};
  const PartFile live(part::live_path(), O_WRONLY);
  for (uint64_t i = 0; i < buffer_count; ++i) {
    live.write(i * kBufferBytes + offsetof(ChunkHeader, deadline), deadline);
  }
  while (free_list != nullptr) {
    munmap(std::exchange(free_list, reinterpret_cast<ChunkHeader*>(free_list->opened.ticks)),
           kBufferBytes);
  }
}

void reset() {
  free_list = nullptr;
  buffer_count = 0;
  refused_requests = 0;
  log_mutex.reset_after_fork();
  log_bytes = 0;
  ring_bytes = number_setting(variable::kRingBytes, 0);
}

}  // namespace waveprof::agent::buffers
