// Strings, catalog rows, notes and loss counters: what a part states once, not in a stream.
#include <algorithm>
#include <cstring>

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

uint64_t fold(uint64_t a, uint64_t b) {
  const unsigned __int128 product = static_cast<unsigned __int128>(a) * b;
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

// Every range push pays for this, and a call to std::hash costs as much as reading the clock.
uint64_t hash_of(std::string_view text) {
  constexpr uint64_t kOdd = 0x9e3779b97f4a7c15;
  const auto word_at = [&](size_t offset) {
    uint64_t word = 0;
    std::memcpy(&word, text.begin() + offset, sizeof word);
    return word;
  };
  uint64_t hash = text.size() * kOdd;
  uint64_t last = 0;
  if (text.size() >= 8) {
    for (size_t at = 0; at + 8 < text.size(); at += 8) hash = fold(hash ^ word_at(at), kOdd);
    last = word_at(text.size() - 8);
  } else {
    for (const unsigned char letter : text) last = last << 8 | letter;
  }
  return fold(hash ^ last, kOdd);
}

[[gnu::always_inline]] inline uint32_t find_string(uint64_t hash) {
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
  if (part::header() == nullptr) {
    part::count_dropped(1);
    return 0;
  }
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
  const uint64_t hash = hash_of(text);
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
  if (header == nullptr || count == 0) return part::count_dropped(count);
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
