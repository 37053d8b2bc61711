#include "capture/raw/span_stack.h"

#include <algorithm>
#include <new>

namespace waveprof::capture {

SpanStack::SpanStack(RawContext& context, const ChunkHeader& first)
    : context_(context), thread_(context.thread(first.tid)), domain_(first.domain) {}

void SpanStack::begin_chunk(const Chunk& chunk) {
  const ChunkHeader& header = chunk.header;
  if (header.sequence != next_sequence_ || header.depth != open_.size()) {
    // Words are missing, so nothing that is open can be paired with what follows.
    const auto is_known = [](const Open& open) { return open.known; };
    context_.catalog.count_loss("unpaired_spans",
                                std::count_if(open_.begin(), open_.end(), is_known));
    open_.assign(std::min(header.depth, kMaxOperand), Open{});
  }
  next_sequence_ = header.sequence + 1;
  chunk_ticks_ = header.opened.ticks;
  thread_lives_ = chunk.live;
}

void SpanStack::on_timed_word(uint64_t word) {
  const uint64_t ticks = chunk_ticks_ + (static_cast<int64_t>(word) >> 24);
  const uint32_t operand = word >> 2 & kMaxOperand;
  Tag{word & 3} == Tag::kEnter ? enter(operand, ticks) : leave_to(operand, ticks);
}

void SpanStack::enter(uint64_t name, uint64_t ticks) {
  last_time_ = std::max(last_time_, context_.time_of_ticks(ticks));
  // Filled in place, as copying a struct that was just written stalls the CPU.
  open_.emplace_back(last_time_, context_.ids.string(name), true);
}

void SpanStack::leave_to(uint32_t depth, uint64_t ticks) {
  last_time_ = std::max(last_time_, context_.time_of_ticks(ticks));
  close_to(depth, last_time_, 0);
}

// It does not nest with those above it, so it becomes a start/stop range.
void SpanStack::leave_out_of_turn(uint32_t depth, uint64_t ticks) {
  if (depth >= open_.size()) return;
  last_time_ = std::max(last_time_, context_.time_of_ticks(ticks));
  if (const Open& open = open_[depth]; open.known) {
    context_.events.add(model::Span{.start = open.start,
                                    .end = last_time_,
                                    .thread = thread_,
                                    .name = open.name,
                                    .domain = domain_,
                                    .flags = model::Span::kDetached});
  }
  open_.erase(open_.begin() + depth);
}

void SpanStack::add_facts(const SpanFacts& facts, uint32_t flags) {
  if (open_.empty()) return;
  open_.back().flags = flags;
  open_.back().facts = {context_.ids.string(index_of(facts.details)),
                        context_.ids.string(index_of(facts.site)), facts.value};
}

void SpanStack::finish(model::Time process_end, bool process_closed) {
  // exit() inside a function is no loss; a range that was never popped is.
  if (!process_closed || model::is_range(domain_)) {
    const auto is_known = [](const Open& open) { return open.known; };
    context_.catalog.count_loss("unfinished_spans",
                                std::count_if(open_.begin(), open_.end(), is_known));
  }
  close_to(0, thread_lives_ ? std::max(process_end, last_time_) : last_time_,
           model::Span::kUnfinished);
}

void SpanStack::close_to(uint32_t depth, model::Time end, uint32_t flags) {
  for (; open_.size() > depth; open_.pop_back()) {
    if (!open_.back().known) continue;
    // Made in place: copying it there would take a third of the time of finishing a capture.
    std::byte* row = context_.events.next_row(model::Table::kSpans, sizeof(model::Span));
    new (row) model::Span{.start = open_.back().start,
                          .end = end,
                          .value = open_.back().facts.value,
                          .thread = thread_,
                          .name = open_.back().name,
                          .domain = domain_,
                          .flags = flags | open_.back().flags,
                          .site = open_.back().facts.site,
                          .details = open_.back().facts.details,
                          .depth = static_cast<uint32_t>(open_.size() - 1)};
  }
}

}  // namespace waveprof::capture
