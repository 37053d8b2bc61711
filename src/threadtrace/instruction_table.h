// The part of a program that a stream's waves have reached, as a graph that is quick to follow.
// An instruction is fetched and classified when a wave first gets to it. Each stream has its own
// table, so streams decode in parallel without sharing anything.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "threadtrace/instruction_set.h"

namespace waveprof::threadtrace {

struct InstructionText {
  std::string text;
  uint32_t size = 0;  // in bytes
};

class InstructionSource {
 public:
  virtual ~InstructionSource() = default;
  virtual std::optional<InstructionText> fetch(Pc pc) = 0;
  // For an address in no code object that the stream has announced.
  virtual Pc locate(uint64_t address) { return {address, 0}; }
  // Of the chip that the code at `pc` was compiled for, or 0 if that is not known.
  virtual int generation_at(Pc /*pc*/) { return 0; }
  // Says why fetch() gave nothing.
  virtual std::string explain_missing(Pc pc);
};

std::string describe(Pc pc);

struct Instruction {
  static constexpr InstructionId kNotLinked = ~InstructionId{0};

  Behaviour behaviour;
  InstructionId next = kNotLinked;
  InstructionId target = kNotLinked;
  uint32_t size = 0;  // 0 where the source has nothing; no token matches it then
  Pc pc{};
};

class InstructionTable {
 public:
  InstructionTable(InstructionSource& source, const StreamHeader& header);

  size_t size() const { return instructions_.size(); }
  const Instruction& operator[](InstructionId id) const { return instructions_[id]; }
  const std::string& text(InstructionId id) const { return texts_[id]; }
  InstructionSource& source() const { return source_; }
  std::string explain_missing(Pc pc) const;

  // These may move the instructions in memory.
  InstructionId find(Pc pc);
  // The first instruction from `pc` on that can have a token.
  InstructionId first_traced(Pc pc);
  InstructionId next(InstructionId id) {
    const InstructionId linked = instructions_[id].next;
    return linked != Instruction::kNotLinked ? linked : link_next(id);
  }
  InstructionId target(InstructionId id);  // kUnplaced when the text has a label instead

 private:
  bool is_for_other_chip(Pc pc) const;
  InstructionId link_next(InstructionId id);

  InstructionSource& source_;
  StreamHeader header_;
  std::vector<Instruction> instructions_;
  std::vector<std::string> texts_;
  std::map<PcKey, InstructionId> ids_;
};

}  // namespace waveprof::threadtrace
