#include "agent/rocm/streams.h"

#include <mutex>
#include <unordered_map>

#include "agent/agent.h"
#include "agent/rocm/id_cache.h"

namespace waveprof::rocm {
namespace {

// HIP's names for the default streams.
constexpr uintptr_t kLegacyStream = 1;
constexpr uintptr_t kPerThreadStream = 2;

struct Streams {
  std::mutex mutex;
  std::unordered_map<const void*, uint64_t> numbers;
};

Streams& streams() {
  static auto* const instance = new Streams;
  return *instance;
}

constinit std::atomic<uint64_t> last_number = 0;
constinit std::atomic<uint64_t> changes = 0;
IdCache<model::StreamId> stream_ids;

// A thread mostly stays with one stream, and then takes no lock.
struct Recent {
  const void* stream;
  uint64_t number;
  uint64_t changes;
  uint64_t own_number;
};
__thread Recent recent;

}  // namespace

void note_new_stream(const void* stream) {
  const std::lock_guard lock(streams().mutex);
  streams().numbers[stream] = ++last_number;
  ++changes;
}

void forget_stream(const void* stream) {
  const std::lock_guard lock(streams().mutex);
  streams().numbers.erase(stream);
  ++changes;
}

uint64_t number_of_stream(const void* stream) {
  const auto address = reinterpret_cast<uintptr_t>(stream);
  if (address <= kLegacyStream) return 0;
  if (address == kPerThreadStream) return number_of_thread_stream();
  Recent& last = recent;
  if (last.stream == stream && last.changes == changes.load(std::memory_order_relaxed)) {
    return last.number;
  }
  const std::lock_guard lock(streams().mutex);
  uint64_t& number = streams().numbers[stream];
  if (number == 0) number = ++last_number;  // it was made before we came
  last = {stream, number, changes, last.own_number};
  return number;
}

uint64_t number_of_thread_stream() {
  if (recent.own_number == 0) recent.own_number = ++last_number;
  return recent.own_number;
}

model::StreamId stream_numbered(uint64_t number) {
  return stream_ids.get(number,
                        [number] { return agent::define(model::Stream{.number = number}); });
}

}  // namespace waveprof::rocm
