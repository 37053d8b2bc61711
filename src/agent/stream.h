// A thread's way of writing records: plain stores into a buffer of file-backed shared memory, so
// whatever has been stored survives the process. A full buffer is appended to the part's log and
// used again, which keeps memory constant and its pages warm.
//
// Declare one as `WAVEPROF_THREAD_LOCAL Stream name{domain}`; the core closes it when the thread
// ends and resets it after fork. A stream is not re-entrant: code that runs in a signal handler
// has its own.
#pragma once

#include <bitset>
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

  // Closes only the span at `depth`. Those above it move down.
  void leave_out_of_turn(uint32_t depth, uint64_t now) {
    if (void* payload = reserve(sizeof now)) {
      *static_cast<uint64_t*>(payload) = now;
      commit(capture::RecordType::kLeaveOutOfTurn, sizeof now, depth);
    }
    --depth_;
  }

  uint32_t depth() const { return depth_; }

  // Whether enter() or leave_to() would be one store, with no call.
  bool fits(uint32_t operand, uint64_t now) const {
    return cursor_ < limit_ && now < chunk_->deadline && operand <= capture::kMaxOperand;
  }
  void enter_fitting(model::StringId name, uint64_t now) {
    store(capture::Tag::kEnter, model::index_of(name), now);
    ++depth_;
  }
  void leave_fitting(uint32_t depth, uint64_t now) {
    store(capture::Tag::kLeave, depth, now);
    depth_ = depth;
  }

  // Room for a record's payload, or null if the record is dropped (and counted).
  WAVEPROF_EXPORT void* reserve(size_t payload_bytes, Clock clock = Clock::kTicks);
  // Makes the reserved record part of the capture; it may be shorter than was reserved.
  WAVEPROF_EXPORT void commit(capture::RecordType type, size_t payload_bytes, uint32_t argument,
                              Clock clock = Clock::kTicks);

  // Of the span that was entered last.
  void add_facts(const capture::SpanFacts& facts, uint32_t flags) {
    void* payload = reserve(sizeof facts);
    if (payload == nullptr) return;
    *static_cast<capture::SpanFacts*>(payload) = facts;
    commit(capture::RecordType::kSpanFacts, sizeof facts, flags);
  }

  // For the core: the calling thread is ending, or is all that a fork has left.
  static void close_all();
  static void forget_all();

 private:
  [[gnu::always_inline]] void store(capture::Tag tag, uint32_t operand, uint64_t now) {
    uint64_t* word = cursor_;
    *word = capture::timed_word(tag, operand, now - chunk_->opened.ticks);
    // In the other order, a handler that leaves by longjmp would end the chunk with a gap.
    std::atomic_signal_fence(std::memory_order_seq_cst);
    cursor_ = word + 1;
  }

  void put(capture::Tag tag, uint32_t operand, uint64_t now) {
    if (fits(operand, now)) [[likely]] {
      store(tag, operand, now);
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

// At the start and the end of a span, a call graph's components are read too.
inline void measure_at(uint64_t now) {
  if (switches.measure != nullptr) [[unlikely]] {
    switches.measure(now);
  }
}

// Push and pop on a stream, obeying pause and resume: a span that opened while collecting is
// always closed, and one that opened while paused is never seen.
class Nesting {
 public:
  constexpr explicit Nesting(model::Domain domain) : stream_(domain) {}

  // Both return the level of the span, from 0; pop() gives -1 when none is open.
  int push(model::StringId name) {
    if (collecting() && level_ < kMaxLevels) [[likely]] {
      const uint64_t now = ticks();
      stream_.enter(name, now);
      measure_at(now);
    } else if (level_ < kMaxLevels) {
      unrecorded_[level_] = true;
    } else if (collecting()) {
      count_loss("spans_nested_too_deep");
    }
    return level_++;
  }

  int pop() {
    if (level_ == 0) return -1;
    const bool all_are_recorded = level_-- == stream_.depth();
    if (all_are_recorded || (level_ < kMaxLevels && !unrecorded_[level_])) [[likely]] {
      const uint64_t now = ticks();
      stream_.leave_to(stream_.depth() - 1, now);
      measure_at(now);
    } else if (level_ < kMaxLevels) {
      unrecorded_[level_] = false;
    }
    return level_;
  }

  // Ends the span at `level`, while those above it go on, each one level lower.
  void remove(uint32_t level) {
    if (level + 1 == level_) return static_cast<void>(pop());
    if (level >= level_) return;
    if (level < kMaxLevels) {
      const auto below = unrecorded_ << (kMaxLevels - level) >> (kMaxLevels - level);
      if (!unrecorded_[level]) stream_.leave_out_of_turn(level - below.count(), ticks());
      unrecorded_ = below | unrecorded_ >> (level + 1) << level;
      unrecorded_[kMaxLevels - 1] = level_ > kMaxLevels;
    }
    --level_;
  }

 private:
  static constexpr uint32_t kMaxLevels = 1024;

  Stream stream_;
  uint32_t level_ = 0;
  std::bitset<kMaxLevels> unrecorded_;
};

}  // namespace waveprof::agent
