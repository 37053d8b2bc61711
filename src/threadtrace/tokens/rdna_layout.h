// The tokens of gfx10 to gfx12, as tables. A token is a prefix code of up to eight bits, a time
// delta, and its fields.
#pragma once

#include <array>
#include <cstdint>

#include "threadtrace/records.h"
#include "threadtrace/stream_header.h"

namespace waveprof::threadtrace::rdna {

enum class Type : uint8_t {
  kTimeOnly,  // nothing else in it is needed
  kVectorAlu,
  kInstruction,
  kImmediate,
  kImmediateMask,
  kReady,
  // The rest are rare.
  kInvalid,
  kPadding,
  kNewPc,
  kWaveStart,
  kLongWaveStart,
  kWaveEnd,
  kShaderData,
  kShortShaderData,
  kMisc,
  kEvent,
  kRegister,
  kRegisterInit,
  kTimestamp,
};

struct Shape {
  Type type = Type::kInvalid;
  uint8_t nibbles = 1;
  uint8_t delta_first = 0;
  uint8_t delta_bias = 0;
  uint32_t delta_mask = 0;
};

struct Field {
  uint8_t first = 0;
  uint8_t count = 0;

  uint8_t in(uint64_t token) const { return static_cast<uint8_t>(bits(token, first, count)); }
};

struct SlotFields {
  Field array;
  Field simd;
  Field processor;
  Field index;

  Slot in(uint64_t token) const {
    return {static_cast<uint8_t>(array.in(token) << 7 | processor.in(token)), simd.in(token),
            index.in(token)};
  }
};

// What an instruction token's opcode stands for.
struct Operation {
  enum Kind : uint8_t { kIgnored, kPlain, kJump, kBarrier, kTrap, kTrapReturn, kNeighbour };
  Kind kind = kIgnored;
  Category category = Category::kNone;
  uint16_t cycles = 0;
};

struct Layout {
  explicit Layout(const StreamHeader& header);

  std::array<Shape, 256> shapes;  // by a token's first byte
  std::array<Operation, 256> operations;
  Field instruction_slot;
  Field instruction_opcode;
  SlotFields wave_start;
  Field start_pipe;
  Field start_engine;
  SlotFields wave_end;
  SlotFields shader_data;
  uint8_t shader_value_first = 0;
};

}  // namespace waveprof::threadtrace::rdna
