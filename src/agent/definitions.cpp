// Strings, catalog rows, notes and loss counters: what a part states once, not in a stream.
#include <algorithm>
#include <functional>

#include "agent/agent.h"
#include "agent/part.h"

namespace waveprof::agent {
namespace {

using capture::RecordType;
using model::index_of;
using model::StringId;

// Strings are known by their 64-bit hash, so the table is of fixed size however long they are.
// When a bucket is full an entry is replaced, and that string is defined again if it comes back.
struct KnownString {
  std::atomic<uint64_t> hash;
  std::atomic<uint32_t> id;
};
constexpr size_t kBuckets = 1 << 14;
constexpr size_t kBucketSize = 4;
alignas(64) constinit KnownString known_strings[kBuckets][kBucketSize]{};

constinit uint32_t last_id[model::kCatalogTableCount] = {};

uint32_t find_string(uint64_t hash) {
  for (const KnownString& known : known_strings[hash % kBuckets]) {
    if (known.hash.load(std::memory_order_acquire) != hash) continue;
    const uint32_t id = known.id.load(std::memory_order_acquire);
    if (known.hash.load(std::memory_order_relaxed) == hash) return id;
  }
  return 0;
}

uint32_t add_row_locked(model::Table table, const void* row, size_t bytes) {
  const uint32_t id = ++last_id[index_of(table)];
  if (part::append_definition(index_of(table), id, row, bytes)) return id;
  --last_id[index_of(table)];
  return 0;
}

[[gnu::noinline]] uint32_t add_string(std::string_view text, uint64_t hash) {
  if (part::header() == nullptr) return 0;
  const CriticalSection section(part::mutex());
  if (const uint32_t id = find_string(hash)) return id;
  text = text.substr(0, capture::kMaxTextBytes);
  const uint32_t id = add_row_locked(model::Table::kStrings, text.begin(), text.size());
  if (id == 0) return 0;
  KnownString* bucket = known_strings[hash % kBuckets];
  KnownString* slot =
      std::find_if(bucket, bucket + kBucketSize, [](auto& known) { return known.hash == 0; });
  if (slot == bucket + kBucketSize) slot = &bucket[id % kBucketSize];
  slot->hash = 0;
  slot->id = id;
  slot->hash = hash;
  return id;
}

void add_record(RecordType type, uint32_t argument, const void* payload, size_t bytes) {
  if (part::header() == nullptr) return;
  const CriticalSection section(part::mutex());
  part::append_definition(index_of(type), argument, payload, bytes);
}

}  // namespace

StringId intern(std::string_view text) {
  if (text.empty()) return {};
  const uint64_t hash = std::hash<std::string_view>{}(text);
  const uint32_t id = find_string(hash);
  return StringId{id != 0 ? id : add_string(text, hash)};
}

uint32_t define_row(model::Table table, const void* row, size_t bytes) {
  if (part::header() == nullptr) return 0;
  const CriticalSection section(part::mutex());
  return add_row_locked(table, row, bytes);
}

void define_module(const capture::Module& module) {
  add_record(RecordType::kModule, 0, &module, sizeof module);
}

void note(std::string_view text) {
  add_record(RecordType::kNote, index_of(intern(text)), nullptr, 0);
}

void warn(std::string_view text) {
  const KeptErrno kept;
  note(text);
  const std::string_view pieces[] = {"waveprof: warning: ", text, "\n"};
  for (const std::string_view piece : pieces) {
    syscall(SYS_write, STDERR_FILENO, piece.begin(), piece.size());
  }
}

void count_loss(std::string_view name, uint64_t count) {
  capture::PartHeader* header = part::header();
  if (header == nullptr || count == 0) return;
  const uint64_t id = index_of(intern(name));
  for (capture::LossCounter& counter : header->losses) {
    if (id == 0) break;
    uint64_t holder = 0;
    if (std::atomic_ref(counter.name).compare_exchange_strong(holder, id) || holder == id) {
      std::atomic_ref(counter.count) += count;
      return;
    }
  }
  part::count_dropped(count);
}

void declare_buffered_records() {
  if (capture::PartHeader* header = part::header()) {
    std::atomic_ref(header->flags) |= capture::PartHeader::kBuffersRecords;
  }
}

}  // namespace waveprof::agent
