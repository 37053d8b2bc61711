#include "binary/patch/body.h"

#include <algorithm>

namespace waveprof::binary::patch {

Body::Body(const Function& function) : function_(function) {
  steps_.reserve(function.instruction_count() + 16);
  for (const Piece* piece : function.pieces) add_piece(*piece, piece->padding_end);
  steps_[0].is_pinned = true;
  for (uint32_t from = 0; from < steps_.size(); ++from) {
    if (!steps_[from].instruction.is_jump()) continue;
    const uint32_t to = arrive_at(steps_[from].target());
    if (to == kNoStep) continue;
    steps_[from].jumps_to = to;
    steps_[to].is_jumped_to = true;
    jumps_.push_back({to, from});
  }
  std::sort(jumps_.begin(), jumps_.end());
  for (const uint64_t address : function.other_entries) {
    if (const uint32_t step = arrive_at(address); step != kNoStep) steps_[step].is_pinned = true;
  }
  for (const IndirectEdge& edge : function.indirect_edges) {
    const uint32_t step = step_starting(edge.target);
    if (step != kNoStep) steps_[step].is_pinned = true;
  }
  find_dead_steps();
}

Body::Body(const Function& function, uint64_t bytes) : function_(function) {
  steps_.reserve(bytes / 2);
  add_piece(*function.pieces[0], function.start() + bytes);
  if (!steps_.empty()) steps_[0].is_pinned = true;
  find_dead_steps();
}

void Body::add_piece(const Piece& piece, uint64_t end) {
  Step step{.address = piece.start, .bytes = piece.bytes.begin()};
  while (step.address < piece.end) {
    const Instruction instruction = decode_instruction({step.bytes, piece.end - step.address});
    step.instruction = instruction;
    if (instruction.length == 0 || step.end() > end) break;
    steps_.push_back(step);
    step.address += instruction.length;
    step.bytes += instruction.length;
    step.follows = instruction.goes_on();
    step.is_pinned = instruction.is_call() || instruction.is_system_call;
  }
  for (uint64_t address = piece.end; address < std::min(end, piece.end + 64); ++address) {
    steps_.push_back({.address = address, .instruction = {.length = 1, .is_padding = true}});
  }
  piece_ends_.push_back(steps_.size());
}

uint32_t Body::step_holding(uint64_t address) const {
  for (size_t index = 0; index < piece_ends_.size(); ++index) {
    const Piece& piece = *function_.pieces[index];
    if (address < piece.start || address >= piece.end) continue;
    const auto first = steps_.begin() + (index == 0 ? 0 : piece_ends_[index - 1]);
    const auto after =
        std::partition_point(first, steps_.begin() + piece_ends_[index],
                             [&](const Step& step) { return step.address <= address; });
    return after - steps_.begin() - 1;
  }
  return kNoStep;
}

uint32_t Body::step_starting(uint64_t address) const {
  const uint32_t step = step_holding(address);
  return step != kNoStep && steps_[step].address == address ? step : kNoStep;
}

// Code that jumps into an instruction, as over a lock prefix, needs that instruction in place.
uint32_t Body::arrive_at(uint64_t address) {
  const uint32_t step = step_holding(address);
  if (step == kNoStep || steps_[step].address == address) return step;
  steps_[step].instruction.is_immovable = true;
  steps_[step].is_pinned = true;
  return kNoStep;
}

// What nothing is known to reach is either padding, or reached in a way that was not found.
void Body::find_dead_steps() {
  for (uint32_t index = 1; index < steps_.size(); ++index) {
    Step& step = steps_[index];
    if (steps_[index - 1].is_dead) step.follows = false;
    if (step.follows || step.is_pinned || step.is_jumped_to) continue;
    (step.instruction.is_padding ? step.is_dead : step.is_pinned) = true;
  }
}

std::span<const Edge> Body::jumps_to(uint32_t step) const {
  if (!steps_[step].is_jumped_to) return {};
  return {std::lower_bound(jumps_.begin(), jumps_.end(), Edge{step, 0}),
          std::lower_bound(jumps_.begin(), jumps_.end(), Edge{step + 1, 0})};
}

bool Body::touches_next(uint32_t step) const {
  return step + 1 < steps_.size() && steps_[step].end() == steps_[step + 1].address;
}

std::vector<uint32_t> Body::block_starts() const {
  std::vector<uint32_t> starts;
  for (uint32_t index = 0; index < steps_.size(); ++index) {
    const Step& step = steps_[index];
    if (step.is_dead) continue;
    if (!step.follows || step.is_jumped_to) {
      starts.push_back(index);
      continue;
    }
    const Instruction& before = steps_[index - 1].instruction;
    const bool is_return_point = before.is_call() || before.is_system_call;
    if (before.flow == Flow::kBranch || (step.is_pinned && !is_return_point)) {
      starts.push_back(index);
    }
  }
  // A case of a switch can also be where a call returns to.
  for (const IndirectEdge& edge : function_.indirect_edges) {
    if (const uint32_t step = step_starting(edge.target); step != kNoStep) starts.push_back(step);
  }
  std::sort(starts.begin(), starts.end());
  starts.erase(std::unique(starts.begin(), starts.end()), starts.end());
  return starts;
}

bool Body::flags_matter_at(uint32_t step) const {
  while (steps_[step].instruction.keeps_flags && touches_next(step)) ++step;
  return !steps_[step].instruction.replaces_flags;
}

}  // namespace waveprof::binary::patch
