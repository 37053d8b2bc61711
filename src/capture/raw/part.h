// A raw part's three files, checked and put in order. Its process may be dead, or still writing.
#pragma once

#include <bit>
#include <cstring>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/files.h"
#include "capture/raw_layout.h"
#include "model/catalog.h"

namespace waveprof::capture {

using Words = std::span<const uint64_t>;

struct Record {
  RecordHeader header;
  Words payload;

  RecordType type() const { return static_cast<RecordType>(header.type); }
  std::string_view bytes() const {
    return {reinterpret_cast<const char*>(payload.data()), header.payload_bytes};
  }

  // Fields that the writer did not have yet are zero; those that we do not have are left out.
  void copy_to(void* row, size_t row_bytes) const {
    if (header.payload_bytes >= row_bytes) [[likely]] {
      std::memcpy(row, payload.data(), row_bytes);
      return;
    }
    std::memset(row, 0, row_bytes);
    std::memcpy(row, payload.data(), header.payload_bytes);
  }

  template <class Payload>
  Payload as() const {
    Payload value;
    copy_to(&value, sizeof value);
    return value;
  }
};

// Returns how many words were whole records; it stops at a zero word.
size_t walk_words(Words words, const auto& on_timed_word, const auto& on_record) {
  constexpr size_t kWordsAhead = 256;
  size_t at = 0;
  while (at < words.size()) {
    const auto header = std::bit_cast<RecordHeader>(words[at]);
    const auto tag = static_cast<Tag>(header.tag);
    if (tag == Tag::kEnter || tag == Tag::kLeave) {
      on_timed_word(words[at++]);
      continue;
    }
    if (tag == Tag::kEnd || header.payload_words() >= words.size() - at) break;
    // Where a record is follows from the one before, so the CPU cannot look ahead by itself.
    __builtin_prefetch(&words[std::min(at + kWordsAhead, words.size() - 1)]);
    on_record(Record{header, words.subspan(at + 1, header.payload_words())});
    at += 1 + header.payload_words();
  }
  return at;
}

size_t walk_records(Words words, const auto& on_record) {
  return walk_words(words, [](uint64_t) {}, on_record);
}

struct Chunk {
  ChunkHeader header;
  Words words;
  bool live;  // its thread had not ended
};

// Throws if `stem` has no readable head.
PartHeader read_part_header(const std::string& stem);
std::string read_part_command(const std::string& stem);
// For a launcher that knows that the part's process has ended; at `time`, unless that is 0.
void mark_part_ended(const std::string& stem, model::Time time, bool was_killed);
void remove_rank_of_part(const std::string& stem);

class RawPart {
 public:
  // What is damaged or missing is counted in `catalog`.
  RawPart(const std::string& stem, model::Catalog& catalog);

  const PartHeader& header() const { return header_; }
  Words definitions() const { return definitions_; }
  // Each stream's chunks are in their order.
  const std::vector<Chunk>& chunks() const { return chunks_; }
  // Of a large log, this keeps only a window in memory.
  void for_each_chunk(const std::function<void(const Chunk&)>& visit) const;

 private:
  std::vector<Chunk> copy_live_chunks();
  void index_log(const std::vector<Chunk>& live);
  void release_log_before(const uint64_t* word) const;
  void report_damage(std::string_view suffix, size_t offset);

  std::string stem_;
  model::Catalog& catalog_;
  PartHeader header_{};
  std::optional<MappedFile> head_;
  std::optional<MappedFile> log_;
  Words definitions_;
  std::vector<std::vector<uint64_t>> live_copies_;
  std::vector<Chunk> chunks_;
  bool damaged_ = false;
};

}  // namespace waveprof::capture
