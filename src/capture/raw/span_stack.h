#pragma once

#include <vector>

#include "capture/raw/context.h"

namespace waveprof::capture {

// Pairs one stream's enter and leave words into spans.
class SpanStack {
 public:
  SpanStack(RawContext& context, const ChunkHeader& first);

  void begin_chunk(const Chunk& chunk);
  void on_timed_word(uint64_t word);
  void enter(uint64_t name, uint64_t ticks);
  void leave_to(uint32_t depth, uint64_t ticks);
  void leave_out_of_turn(uint32_t depth, uint64_t ticks);
  void add_facts(const SpanFacts& facts, uint32_t flags);
  // Closes what the thread or its process never did.
  void finish(model::Time process_end, bool process_closed);

 private:
  struct Open {
    model::Time start;
    model::StringId name;
    bool known;  // false if it opened before a fork, or in a chunk that is gone
    uint32_t flags = 0;
    SpanFacts facts{};
  };

  void close_to(uint32_t depth, model::Time end, uint32_t flags);

  RawContext& context_;
  model::ThreadId thread_;
  model::Domain domain_;
  std::vector<Open> open_;
  uint64_t chunk_ticks_ = 0;
  uint32_t next_sequence_ = 0;
  model::Time last_time_ = 0;
  bool thread_lives_ = false;
};

}  // namespace waveprof::capture
