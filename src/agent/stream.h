// A thread's way of writing records: plain stores into a buffer of file-backed shared memory, so
// whatever has been stored survives the process. A full buffer is appended to the part's log and
// used again, which keeps memory constant and its pages warm.
//
// Declare one as `WAVEPROF_THREAD_LOCAL Stream name{domain}`; the core closes it when the thread
// ends and resets it after fork. A stream is not re-entrant: code that runs in a signal handler
// has its own.
#pragma once

#include <cstddef>
#include <cstdint>

#include "agent/agent.h"

namespace waveprof::agent {

class Stream {
 public:
  constexpr explicit Stream(model::Domain domain = model::Domain::kFunction) : domain_(domain) {}

  // Opens a span of the stream's domain.
  void enter(model::StringId name, uint64_t now) {
    put(capture::Tag::kEnter, model::index_of(name), now);
    ++depth_;
  }

  // Closes every span above `depth`.
  void leave_to(uint32_t depth, uint64_t now) {
    put(capture::Tag::kLeave, depth, now);
    depth_ = depth;
  }

  uint32_t depth() const { return depth_; }

  // Whether enter() and leave_to() would be one store, with no call.
  bool has_room(uint64_t now) const { return cursor_ < limit_ && now < chunk_->deadline; }

  // Room for a record's payload, or null if the record is dropped (and counted).
  WAVEPROF_EXPORT void* reserve(size_t payload_bytes);
  // Makes the reserved record part of the capture; it may be shorter than was reserved.
  WAVEPROF_EXPORT void commit(capture::RecordType type, size_t payload_bytes, uint32_t argument,
                              Clock clock = Clock::kTicks);

  // For the core: the calling thread is ending, or is all that a fork has left.
  static void close_all();
  static void forget_all();

 private:
  void put(capture::Tag tag, uint32_t operand, uint64_t now) {
    if (has_room(now) && operand <= capture::kMaxOperand) [[likely]] {
      *cursor_ = capture::timed_word(tag, operand, now - chunk_->opened.ticks);
      // In the other order, a handler that leaves by longjmp would leave a gap, which ends the
      // chunk.
      std::atomic_signal_fence(std::memory_order_seq_cst);
      ++cursor_;
    } else {
      put_wide(tag, operand, now);
    }
  }

  WAVEPROF_EXPORT void put_wide(capture::Tag tag, uint32_t operand, uint64_t now);
  bool start_chunk();
  void finish_chunk();

  uint64_t* cursor_ = nullptr;
  uint64_t* limit_ = nullptr;
  capture::ChunkHeader* chunk_ = nullptr;
  uint32_t depth_ = 0;
  model::Domain domain_;
  uint32_t id_ = 0;
  uint32_t sequence_ = 0;
  uint32_t part_generation_ = 0;
  bool listed_ = false;
  Stream* next_of_thread_ = nullptr;
};

// Push and pop on a stream, obeying pause and resume: a span that opened while collecting is
// always closed, and one that opened while paused is never seen.
class Nesting {
 public:
  constexpr explicit Nesting(model::Domain domain) : stream_(domain) {}

  // Both return the level of the span, from 0; pop() gives -1 when none is open.
  int push(model::StringId name) {
    const bool record = collecting() && level_ < kMaxLevels;
    if (record) {
      const uint64_t now = ticks();
      stream_.enter(name, now);
      if (switches.measure != nullptr) [[unlikely]]
        switches.measure(now);
      recorded_[level_ / 64] |= uint64_t{1} << level_ % 64;
    } else if (collecting()) {
      count_loss("spans_nested_too_deep");
    }
    return level_++;
  }

  int pop() {
    if (level_ == 0) return -1;
    --level_;
    const uint64_t bit = uint64_t{1} << level_ % 64;
    if (level_ < kMaxLevels && (recorded_[level_ / 64] & bit) != 0) {
      recorded_[level_ / 64] &= ~bit;
      const uint64_t now = ticks();
      stream_.leave_to(stream_.depth() - 1, now);
      if (switches.measure != nullptr) [[unlikely]]
        switches.measure(now);
    }
    return level_;
  }

 private:
  static constexpr uint32_t kMaxLevels = 1024;

  Stream stream_;
  uint32_t level_ = 0;
  uint64_t recorded_[kMaxLevels / 64] = {};
};

}  // namespace waveprof::agent
