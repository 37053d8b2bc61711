// One function's instructions and the control flow between them.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "binary/patch/code_map.h"

namespace waveprof::binary::patch {

inline constexpr uint32_t kNoStep = ~uint32_t{0};

struct Step {
  uint64_t address = 0;
  const char* bytes = nullptr;
  Instruction instruction;
  uint32_t jumps_to = kNoStep;
  bool is_pinned = false;  // control arrives in a way that cannot be redirected
  bool is_dead = false;    // padding that never runs
  bool follows = false;    // the step before it goes on to it, perhaps after a call
  bool is_jumped_to = false;

  uint64_t end() const { return address + instruction.length; }
  uint64_t target() const { return instruction.target(bytes, address); }
};

struct Edge {
  uint32_t to;
  uint32_t from;

  auto operator<=>(const Edge&) const = default;
};

// An outermost loop: a largest set of steps that can all reach each other.
struct Loop {
  std::vector<uint32_t> steps;  // sorted
  std::vector<uint32_t> entries;
  std::vector<uint32_t> exits;  // the first steps after it
};

class Body {
 public:
  explicit Body(const Function& function);
  // Only the instructions within the first `bytes`, which nothing but the entry may lead to.
  Body(const Function& function, uint64_t bytes);

  // Step 0 is the entry. Padding after a piece is there as dead steps of one byte.
  const std::vector<Step>& steps() const { return steps_; }
  std::span<const Edge> jumps_to(uint32_t step) const;
  // Whether the next step starts where this one ends.
  bool touches_next(uint32_t step) const;

  std::vector<uint32_t> block_starts() const;
  std::vector<Loop> outer_loops() const;  // by their first step
  bool flags_matter_at(uint32_t step) const;

 private:
  void add_piece(const Piece& piece, uint64_t end);
  uint32_t step_holding(uint64_t address) const;
  uint32_t step_starting(uint64_t address) const;
  uint32_t arrive_at(uint64_t address);
  void find_dead_steps();
  std::vector<Edge> all_edges() const;

  const Function& function_;
  std::vector<Step> steps_;
  std::vector<uint32_t> piece_ends_;
  std::vector<Edge> jumps_;  // sorted
};

}  // namespace waveprof::binary::patch
