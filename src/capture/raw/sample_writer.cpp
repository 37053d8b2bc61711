#include "capture/raw/sample_writer.h"

#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include <bit>
#include <cstring>
#include <utility>

#include "base/job.h"
#include "model/entities.h"

namespace waveprof::capture {
namespace {

// A program that compiles for days must not fill the disk with names.
constexpr uint32_t kMostGeneratedNames = 200'000;

template <class T>
std::string_view bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

void append_record(std::vector<uint64_t>& words, RecordType type, uint32_t argument,
                   std::string_view payload, std::span<const uint64_t> more = {}) {
  const RecordHeader record{.tag = static_cast<uint64_t>(Tag::kRecord),
                            .type = model::index_of(type),
                            .payload_bytes = payload.size() + more.size_bytes(),
                            .argument = argument};
  words.push_back(std::bit_cast<uint64_t>(record));
  const size_t first = words.size();
  words.resize(first + (payload.size() + 7) / 8);
  payload.copy(reinterpret_cast<char*>(words.data() + first), payload.size());
  words.insert(words.end(), more.begin(), more.end());
}

bool write_at(int file, const void* bytes, size_t count, uint64_t offset) {
  return pwrite(file, bytes, count, offset) == static_cast<ssize_t>(count);
}

}  // namespace

// With no clock pairs, readers take ticks for nanoseconds.
SampleWriter::SampleWriter(Place place) : place_(std::move(place)) {
  header_ = {.magic = kHeadMagic,
             .version = kFormatVersion,
             .flags = PartHeader::kFromOutside | (place_.ring_bytes > 0 ? PartHeader::kRing : 0),
             .rank = -1,
             .pass = place_.pass,
             .launch = place_.launch,
             .host = intern(host_name())};
}

SampleWriter::~SampleWriter() {
  if (head_ >= 0) ::close(head_);
  if (log_ >= 0) ::close(log_);
}

model::StringId SampleWriter::intern(std::string_view text) {
  if (text.empty()) return {};
  const model::StringId next{static_cast<uint32_t>(strings_.size() + 1)};
  const auto [entry, is_new] = strings_.try_emplace(std::string(text), next);
  if (is_new) append_record(new_definitions_, RecordType::kString, model::index_of(next), text);
  return entry->second;
}

void SampleWriter::define_module(uint32_t number, std::string_view path,
                                 std::string_view build_id) {
  const uint64_t start = frame_in_module(number, 0);
  const Module module{0,     start,        frame_in_module(number + 1, 0),
                      start, intern(path), intern(build_id)};
  append_record(new_definitions_, RecordType::kModule, 0, bytes_of(module));
  module_paths_[number] = path;
}

std::string_view SampleWriter::module_path(uint32_t number) const {
  const auto found = module_paths_.find(number);
  return found == module_paths_.end() ? std::string_view() : found->second;
}

uint64_t SampleWriter::frame_in_module(uint32_t number, uint64_t address) {
  return uint64_t{number} << kModuleBits | address % (uint64_t{1} << kModuleBits);
}

model::FrameId SampleWriter::function(std::string_view name, std::string_view file,
                                      uint32_t flags) {
  const bool is_generated = (flags & model::Frame::kGenerated) != 0;
  const auto is_known = [this](std::string_view text) {
    return text.empty() || strings_.contains(std::string(text));
  };
  if (is_generated && functions_.size() >= kMostGeneratedNames &&
      !(is_known(name) && is_known(file))) {
    name = kGeneratedModule;
    file = "";
  }
  model::Frame frame{.function = intern(name), .file = intern(file), .flags = flags};
  if (is_generated) frame.module = intern(kGeneratedModule);
  const model::FrameId next{static_cast<uint32_t>(functions_.size() + 1)};
  const auto [entry, is_new] = functions_.try_emplace({frame.function, frame.file}, next);
  if (is_new) {
    append_record(new_definitions_, RecordType{model::index_of(model::Table::kFrames)},
                  model::index_of(next), bytes_of(frame));
  }
  return entry->second;
}

uint32_t SampleWriter::define_generated_module() {
  define_module(--last_generated_module_, kGeneratedModule, "-");
  return last_generated_module_;
}

void SampleWriter::name_generated_code(GeneratedCode code, std::string_view name,
                                       std::string_view file, uint32_t line) {
  if (generated_names_ == kMostGeneratedNames) {
    return note("generated code changed so often that its later samples may have earlier names");
  }
  ++generated_names_;
  code.frame = named_frame(function(name, file, model::Frame::kGenerated), line & INT32_MAX);
  append_record(new_definitions_, RecordType::kGeneratedCode, 0, bytes_of(code));
}

void SampleWriter::note(std::string_view text) {
  constexpr uint32_t kMostNotes = 8;
  if (notes_ == kMostNotes || strings_.contains(std::string(text))) return;
  ++notes_;
  append_record(new_definitions_, RecordType::kNote, model::index_of(intern(text)), "");
}

void SampleWriter::begin_sample(const SampledThread& thread, size_t frames) {
  constexpr size_t kOtherWords = 9;
  if (words_.size() + frames + kOtherWords > kChunkWords) flush();
  if (words_.empty() || bytes_of(thread) != bytes_of(thread_)) {
    append_record(words_, RecordType::kSampledThread, 0, bytes_of(thread_ = thread));
  }
  ++samples_in_chunk_;
}

void SampleWriter::add(const SampledThread& thread, const StackSample& sample, uint32_t count,
                       std::span<const uint64_t> frames) {
  begin_sample(thread, frames.size());
  append_record(words_, RecordType::kStackSample, count, bytes_of(sample), frames);
}

void SampleWriter::add(const SampledThread& thread, const WaitSample& wait,
                       std::span<const uint64_t> frames) {
  begin_sample(thread, frames.size());
  append_record(words_, RecordType::kWaitSample, 0, bytes_of(wait), frames);
}

void SampleWriter::add(const SampledThread& thread, StandstillHeader header,
                       const model::Standstill& row, std::span<const uint64_t> frames) {
  const std::string fixed = std::string(bytes_of(header)).append(bytes_of(row));
  begin_sample(thread, fixed.size() / sizeof(uint64_t) + frames.size());
  append_record(words_, RecordType::kStandstill, sizeof row, fixed, frames);
}

bool SampleWriter::open_files() {
  constexpr int kFlags = O_WRONLY | O_CREAT | O_CLOEXEC;
  const std::string head_path = place_.stem + kHeadSuffix;
  if (head_ < 0) {
    head_ = open(head_path.c_str(), kFlags, 0666);
    if (head_ >= 0 && !write_at(head_, &header_, sizeof header_, 0)) {
      ::close(std::exchange(head_, -1));
      unlink(head_path.c_str());
    }
  }
  if (head_ >= 0 && log_ < 0) log_ = open((place_.stem + kLogSuffix).c_str(), kFlags, 0666);
  return log_ >= 0;
}

bool SampleWriter::write_head() {
  const size_t bytes = new_definitions_.size() * sizeof(uint64_t);
  const bool has_room =
      write_at(head_, new_definitions_.data(), bytes, sizeof header_ + header_.definition_bytes);
  if (has_room) {
    header_.definition_bytes += bytes;
    new_definitions_.clear();
  }
  return write_at(head_, &header_, sizeof header_, 0) && has_room;
}

bool SampleWriter::append_chunk() {
  ChunkHeader chunk{.magic = kChunkMagic,
                    .stream = 1,
                    .sequence = sequence_,
                    .words = static_cast<uint32_t>(words_.size())};
  words_.push_back(seal_of(chunk));
  const iovec pieces[] = {{&chunk, sizeof chunk},
                          {words_.data(), words_.size() * sizeof(uint64_t)}};
  const ssize_t bytes = pieces[0].iov_len + pieces[1].iov_len;
  if (pwritev(log_, pieces, std::size(pieces), log_bytes_) != bytes) {
    std::ignore = ftruncate(log_, log_bytes_);
    return false;
  }
  ++sequence_;
  log_bytes_ += bytes;
  if (place_.ring_bytes > 0 && log_bytes_ > place_.ring_bytes) {
    fallocate(log_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, log_bytes_ - place_.ring_bytes);
  }
  return true;
}

void SampleWriter::flush() {
  if (words_.empty()) return;
  if (!open_files() || !write_head() || !append_chunk()) {
    header_.dropped_records += samples_in_chunk_;
  }
  words_.clear();
  samples_in_chunk_ = 0;
}

uint64_t SampleWriter::close() {
  flush();
  if (head_ < 0) return header_.dropped_records;
  header_.flags |= PartHeader::kClosed;
  write_head();
  return 0;
}

}  // namespace waveprof::capture
