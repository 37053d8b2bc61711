#include "threadtrace/instruction_table.h"

namespace waveprof::threadtrace {
namespace {

// Ends the search in a source that answers every address with a silent instruction.
constexpr int kMostSilentInARow = 4096;

}  // namespace

std::string describe(Pc pc) {
  if (pc.code_object_id == 0) return fmt::format("address {:#x}", pc.address);
  return fmt::format("{:#x} in code object {}", pc.address, pc.code_object_id);
}

std::string InstructionSource::explain_missing(Pc pc) {
  return fmt::format("there is no instruction at {}", describe(pc));
}

InstructionTable::InstructionTable(InstructionSource& source, const StreamHeader& header)
    : source_(source), header_(header) {
  instructions_.push_back({.next = kUnplaced, .target = kUnplaced});
  texts_.emplace_back();
}

bool InstructionTable::is_for_other_chip(Pc pc) const {
  const int generation = source_.generation_at(pc);
  return generation != 0 && generation != header_.generation;
}

std::string InstructionTable::explain_missing(Pc pc) const {
  if (!is_for_other_chip(pc)) return source_.explain_missing(pc);
  return fmt::format("the trace is from a gfx{} GPU, and the code at {} is for gfx{}",
                     header_.generation, describe(pc), source_.generation_at(pc));
}

InstructionId InstructionTable::find(Pc pc) {
  if (const auto known = ids_.find(key_of(pc)); known != ids_.end()) return known->second;
  InstructionText found;
  if (!is_for_other_chip(pc)) found = source_.fetch(pc).value_or(InstructionText{});
  const auto id = static_cast<InstructionId>(instructions_.size());
  Instruction& instruction = instructions_.emplace_back(Instruction{.size = found.size, .pc = pc});
  if (found.size > 0) instruction.behaviour = classify(found.text, header_);
  texts_.push_back(std::move(found.text));
  ids_.emplace(key_of(pc), id);
  return id;
}

InstructionId InstructionTable::first_traced(Pc pc) {
  InstructionId id = find(pc);
  for (int i = 0; i < kMostSilentInARow && instructions_[id].behaviour.role == Role::kSilent; ++i) {
    pc.address += instructions_[id].size;
    id = find(pc);
  }
  return id;
}

InstructionId InstructionTable::link_next(InstructionId id) {
  Pc pc = instructions_[id].pc;
  pc.address += instructions_[id].size;
  const InstructionId next = first_traced(pc);
  return instructions_[id].next = next;
}

InstructionId InstructionTable::target(InstructionId id) {
  if (instructions_[id].target == Instruction::kNotLinked) {
    const Behaviour behaviour = instructions_[id].behaviour;
    Pc pc = instructions_[id].pc;
    pc.address += behaviour.target_offset;
    const InstructionId target = behaviour.has_target ? first_traced(pc) : kUnplaced;
    instructions_[id].target = target;
  }
  return instructions_[id].target;
}

}  // namespace waveprof::threadtrace
