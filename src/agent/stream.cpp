#include "agent/stream.h"

#include <sys/mman.h>
#include <sys/prctl.h>

#include <bit>
#include <cstring>
#include <utility>

#include "agent/buffers.h"
#include "agent/lifecycle.h"
#include "agent/part.h"

namespace waveprof::agent {
namespace {

using capture::RecordType;
using capture::Tag;

// About a second or two. New chunks bring clock pairs, which follow the clock's drift.
constexpr uint64_t kChunkLifetimeTicks = uint64_t{1} << 32;

// With its seal a full chunk is whole pages of the log, which are the quickest to write.
constexpr ptrdiff_t kUsableWords = capture::kChunkWords - 1;

constinit std::atomic<uint32_t> last_stream_id = 0;
WAVEPROF_THREAD_LOCAL Stream* streams_of_thread = nullptr;
WAVEPROF_THREAD_LOCAL uint32_t cached_tid = 0;

// The second serves a signal handler that interrupts a write to the first.
WAVEPROF_THREAD_LOCAL Stream row_streams[2] = {Stream(), Stream()};
WAVEPROF_THREAD_LOCAL bool row_stream_busy[2] = {};

}  // namespace

model::ThreadId this_thread() {
  if (cached_tid == 0) cached_tid = syscall(SYS_gettid);
  return model::ThreadId{cached_tid};
}

void Stream::finish_chunk() {
  if (chunk_ == nullptr) return;
  const size_t words = cursor_ - reinterpret_cast<uint64_t*>(chunk_ + 1);
  cursor_ = limit_ = nullptr;
  if (part_generation_ == part::generation()) {
    prctl(PR_GET_NAME, chunk_->thread_name);
    buffers::empty_into_log(*chunk_, words);
    if (words > 0) ++sequence_;
  } else {
    munmap(std::exchange(chunk_, nullptr), capture::kBufferBytes);
  }
}

bool Stream::start_chunk() {
  if (part::header() == nullptr) return false;
  const KeptErrno kept;
  // A handler that left by longjmp from here would leave the stream half made.
  const BlockedSignals blocked;
  finish_chunk();
  if (part_generation_ != part::generation()) {
    part_generation_ = part::generation();
    id_ = ++last_stream_id;
    sequence_ = 0;
  }
  if (chunk_ == nullptr) {
    chunk_ = buffers::acquire();
    if (chunk_ == nullptr) return false;
    prctl(PR_GET_NAME, chunk_->thread_name);
  }
  if (!std::exchange(listed_, true)) {
    next_of_thread_ = std::exchange(streams_of_thread, this);
    watch_thread_end();
  }
  chunk_->stream = id_;
  chunk_->sequence = sequence_;
  chunk_->tid = model::index_of(this_thread());
  chunk_->domain = domain_;
  chunk_->depth = depth_;
  chunk_->words = 0;
  chunk_->opened = capture::read_clock_pair(switches.use_counter);
  chunk_->deadline = chunk_->opened.ticks + kChunkLifetimeTicks;
  std::atomic_ref(chunk_->magic) = capture::kChunkMagic;
  cursor_ = reinterpret_cast<uint64_t*>(chunk_ + 1);
  limit_ = cursor_ + kUsableWords;
  return true;
}

void* Stream::reserve(size_t payload_bytes, Clock clock) {
  const auto words = static_cast<ptrdiff_t>(1 + (payload_bytes + 7) / 8);
  // Nanoseconds need no fresh clock pair, and reading the clock is a fifth of a row's cost.
  const bool fits = limit_ - cursor_ >= words &&
                    (clock == Clock::kTicks ? ticks() : chunk_->opened.ticks) < chunk_->deadline;
  if (fits || (words <= kUsableWords && start_chunk())) return cursor_ + 1;
  part::count_dropped(1);
  return nullptr;
}

void Stream::commit(RecordType type, size_t payload_bytes, uint32_t argument, Clock clock) {
  const capture::RecordHeader record{.tag = static_cast<uint64_t>(Tag::kRecord),
                                     .type = model::index_of(type),
                                     .in_ticks = clock == Clock::kTicks,
                                     .payload_bytes = payload_bytes,
                                     .argument = argument};
  uint64_t* next = cursor_ + 1 + record.payload_words();
  // The record may have left stray words behind its end, where readers look for a zero.
  if (next < limit_) *next = 0;
  std::atomic_ref(*cursor_).store(std::bit_cast<uint64_t>(record), std::memory_order_release);
  cursor_ = next;
}

void Stream::put_wide(Tag tag, uint32_t operand, uint64_t now) {
  void* payload = reserve(sizeof now);
  if (payload == nullptr) return;
  std::memcpy(payload, &now, sizeof now);
  commit(tag == Tag::kEnter ? RecordType::kWideEnter : RecordType::kWideLeave, sizeof now, operand);
}

void Stream::close_all() {
  if (has_seccomp_filter()) return;  // what the buffers hold is read from there
  const KeptErrno kept;
  const BlockedSignals blocked;
  while (Stream* stream = streams_of_thread) {
    streams_of_thread = stream->next_of_thread_;
    stream->listed_ = false;
    stream->finish_chunk();
    if (stream->chunk_ != nullptr) buffers::release(*std::exchange(stream->chunk_, nullptr));
  }
}

void Stream::forget_all() {
  cached_tid = 0;
  for (Stream* stream = streams_of_thread; stream != nullptr; stream = stream->next_of_thread_) {
    stream->cursor_ = stream->limit_ = nullptr;
    stream->chunk_ = nullptr;
  }
}

void emit_row(model::Table table, const void* row, size_t bytes, Clock clock) {
  const int level = row_stream_busy[0] ? 1 : 0;
  const Reentry reentry(row_stream_busy[level]);
  if (reentry.nested()) return part::count_dropped(1);
  if (void* payload = row_streams[level].reserve(bytes, clock)) {
    std::memcpy(payload, row, bytes);
    row_streams[level].commit(RecordType{model::index_of(table)}, bytes, 0, clock);
  }
}

}  // namespace waveprof::agent
