#include "capture/raw/part.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <set>
#include <utility>

#include "capture/version.h"

namespace waveprof::capture {
namespace {

constexpr size_t kHeaderWords = sizeof(ChunkHeader) / 8;
constexpr size_t kResidentChunks = 256;
// A log up to this size stays mapped, so that each pass over it does not fault it in again.
constexpr size_t kLargestResidentLog = 128 << 20;

Words words_of(std::string_view bytes) {
  return {reinterpret_cast<const uint64_t*>(bytes.begin()), bytes.size() / 8};
}

ChunkHeader header_at(Words words) {
  ChunkHeader header{};
  std::memcpy(&header, words.data(), std::min(words.size_bytes(), sizeof header));
  return header;
}

// Past the hole that a ring has punched, which can be far larger than what it keeps.
size_t first_data_offset(const std::string& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const off_t offset = lseek(file, 0, SEEK_DATA);
  close(file);
  return std::max<off_t>(offset, 0);
}

void rewrite_header(const std::string& stem, const PartHeader& header, size_t offset,
                    size_t bytes) {
  const int file = open((stem + kHeadSuffix).c_str(), O_WRONLY | O_CLOEXEC);
  std::ignore = pwrite(file, reinterpret_cast<const char*>(&header) + offset, bytes, offset);
  close(file);
}

}  // namespace

PartHeader read_part_header(const std::string& stem) {
  const std::string path = stem + kHeadSuffix;
  PartHeader header{};
  const size_t size =
      MappedFile(path).bytes().copy(reinterpret_cast<char*>(&header), sizeof header);
  if (size < sizeof header) fail("{} is cut short: it has {} bytes", path, size);
  if (header.magic != kHeadMagic) fail("{} is not a part of a waveprof capture", path);
  require_readable_version(path, header.version);
  return header;
}

std::string read_part_command(const std::string& stem) {
  const PartHeader header = read_part_header(stem);
  const MappedFile head(stem + kHeadSuffix);
  std::string command;
  walk_records(words_of(head.bytes().substr(sizeof header, header.definition_bytes)),
               [&](const Record& record) {
                 const bool is_string = record.type() == RecordType::kString;
                 if (is_string && record.header.argument == model::index_of(header.command)) {
                   command = record.bytes();
                 }
               });
  return command;
}

void mark_part_ended(const std::string& stem, model::Time time, bool was_killed) {
  PartHeader header = read_part_header(stem);
  header.flags |= PartHeader::kSeenToEnd | (was_killed ? PartHeader::kKilled : 0);
  header.closed = {.nanoseconds = time};
  rewrite_header(stem, header, 0, sizeof header);  // if that fails, the part is read as unclosed
}

void remove_rank_of_part(const std::string& stem) {
  const PartHeader header{.rank = -1};
  rewrite_header(stem, header, offsetof(PartHeader, rank), sizeof header.rank);
}

// A running writer moves data from the live file to the log, and defines before it refers, so the
// files are read in the order in which nothing can slip between them.
RawPart::RawPart(const std::string& stem, model::Catalog& catalog)
    : stem_(stem), catalog_(catalog) {
  const std::vector<Chunk> live = copy_live_chunks();
  index_log(live);
  std::set<std::pair<uint32_t, uint32_t>> logged;
  for (const Chunk& chunk : chunks_) logged.emplace(chunk.header.stream, chunk.header.sequence);
  for (const Chunk& chunk : live) {
    if (!logged.contains({chunk.header.stream, chunk.header.sequence})) chunks_.push_back(chunk);
  }

  header_ = read_part_header(stem);
  head_.emplace(stem + kHeadSuffix);
  definitions_ = words_of(head_->bytes().substr(sizeof header_, header_.definition_bytes));
  const size_t whole = walk_records(definitions_, [](const Record&) {}) * 8;
  if (whole < header_.definition_bytes) report_damage(kHeadSuffix, sizeof header_ + whole);
}

std::vector<Chunk> RawPart::copy_live_chunks() {
  std::vector<Chunk> live;
  if (!exists(stem_ + kLiveSuffix)) return live;
  const MappedFile file(stem_ + kLiveSuffix);
  if (file.bytes().size() % kBufferBytes != 0) report_damage(kLiveSuffix, file.bytes().size());
  for (size_t offset = 0; offset + sizeof(ChunkHeader) <= file.bytes().size();
       offset += kBufferBytes) {
    const Words buffer = words_of(file.bytes().substr(offset, kBufferBytes));
    const ChunkHeader header = header_at(buffer);
    if (header.magic != kChunkMagic) {
      if (header.magic != 0) report_damage(kLiveSuffix, offset);
      continue;
    }
    const Words words = buffer.subspan(kHeaderWords);
    const size_t used = walk_records(words, [](const Record&) {});
    std::vector<uint64_t> copy(words.begin(), words.begin() + used);
    // A buffer that was emptied during the copy is in the log by now.
    std::atomic_thread_fence(std::memory_order_acquire);
    const ChunkHeader after = header_at(buffer);
    if (after.magic != kChunkMagic || seal_of(after) != seal_of(header)) continue;
    live.push_back({header, live_copies_.emplace_back(std::move(copy)), true});
  }
  return live;
}

void RawPart::index_log(const std::vector<Chunk>& live) {
  if (!exists(stem_ + kLogSuffix)) return;
  const bool is_ring = (read_part_header(stem_).flags & PartHeader::kRing) != 0;
  log_.emplace(stem_ + kLogSuffix);
  const Words log = words_of(log_->bytes());
  for (size_t at = is_ring ? first_data_offset(stem_ + kLogSuffix) / 8 : 0; at < log.size();) {
    const ChunkHeader header = header_at(log.subspan(at));
    const size_t seal_at = at + kHeaderWords + header.words;
    if (header.magic == kChunkMagic && seal_at < log.size() && log[seal_at] == seal_of(header)) {
      chunks_.push_back({header, log.subspan(at + kHeaderWords, header.words), false});
      at = seal_at + 1;
      if (chunks_.size() % kResidentChunks == 0) release_log_before(log.data() + at);
      continue;
    }
    // A chunk that a thread was still appending is in the live file too, a write that failed was
    // counted by the agent, and a ring's oldest chunk is partly discarded.
    const auto is_same = [&](const Chunk& chunk) { return chunk.header.stream == header.stream; };
    const bool being_appended =
        header.magic == kChunkMagic && std::any_of(live.begin(), live.end(), is_same);
    const bool expected = being_appended || header.magic == 0 || (is_ring && chunks_.empty());
    if (!expected) report_damage(kLogSuffix, at * 8);
    at = std::find(log.begin() + at + 1, log.end(), kChunkMagic) - log.begin();
  }
}

void RawPart::for_each_chunk(const std::function<void(const Chunk&)>& visit) const {
  size_t visited = 0;
  for (const Chunk& chunk : chunks_) {
    visit(chunk);
    if (++visited % kResidentChunks == 0 && !chunk.live) release_log_before(chunk.words.data());
  }
}

void RawPart::release_log_before(const uint64_t* word) const {
  const std::string_view log = log_->bytes();
  if (log.size() > kLargestResidentLog)
    log_->release_before(reinterpret_cast<const char*>(word) - log.begin());
}

void RawPart::report_damage(std::string_view suffix, size_t offset) {
  catalog_.mark_incomplete();
  catalog_.count_loss("damaged_blocks");
  if (std::exchange(damaged_, true)) return;
  catalog_.add_note(fmt::format("{}{} is damaged at byte {}", file_name(stem_), suffix, offset));
}

}  // namespace waveprof::capture
