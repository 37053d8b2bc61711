#include "threadtrace/tokens/rdna_layout.h"

#include <algorithm>
#include <string_view>

namespace waveprof::threadtrace::rdna {
namespace {

using enum Category;

struct Generations {
  int first = 10;
  int last = 12;

  bool include(int generation) const { return first <= generation && generation <= last; }
};

constexpr Generations kGfx10{10, 10};
constexpr Generations kGfx11{11, 11};
constexpr Generations kGfx12{12, 12};
constexpr Generations kBeforeGfx12{10, 11};
constexpr Generations kSinceGfx11{11, 12};

struct TokenRow {
  std::string_view code;  // as a binary number: the stream's first bit is on the right
  Type type;
  uint8_t size;  // in bits
  Field delta;
  Generations generations;
  uint8_t delta_bias = 0;
};

constexpr TokenRow kTokens[] = {
    {"011", Type::kVectorAlu, 12, {3, 3}},
    {"010", Type::kInstruction, 20, {4, 3}, kBeforeGfx12},
    {"010", Type::kInstruction, 20, {3, 3}, kGfx12},
    {"1101", Type::kImmediate, 12, {4, 3}},
    {"00100", Type::kImmediateMask, 24, {5, 3}},
    {"10100", Type::kReady, 24, {5, 3}},
    {"0100001", Type::kNewPc, 64, {8, 3}, kBeforeGfx12},
    {"0100001", Type::kNewPc, 72, {8, 3}, kGfx12},
    {"01100", Type::kWaveStart, 32, {5, 2}},
    {"11100", Type::kLongWaveStart, 48, {5, 2}, kBeforeGfx12},
    {"11100", Type::kLongWaveStart, 40, {5, 2}, kGfx12},
    {"10101", Type::kWaveEnd, 20, {5, 3}},
    {"00110", Type::kShaderData, 52, {5, 3}, kBeforeGfx12},
    {"10110", Type::kShortShaderData, 28, {5, 3}, kBeforeGfx12},
    {"0000110", Type::kShaderData, 56, {7, 3}, kGfx12},
    {"1000110", Type::kShortShaderData, 32, {7, 3}, kGfx12},
    {"1010001", Type::kMisc, 24, {7, 9}},
    {"01100001", Type::kEvent, 24, {8, 3}},
    {"1001", Type::kRegister, 64, {4, 3}},
    {"1110001", Type::kRegisterInit, 64, {7, 3}},
    {"0000001", Type::kTimestamp, 64, {}},
    {"0000001", Type::kTimestamp, 48, {}, kGfx11},
    {"0000", Type::kTimeOnly, 4, {}},
    {"00000000", Type::kPadding, 4, {}},  // the same, but perhaps the start of many
    {"1000", Type::kTimeOnly, 8, {4, 4}, {}, 4},
    {"0010001", Type::kTimeOnly, 64, {}},                  // the header again
    {"1110", Type::kTimeOnly, 8, {4, 2}},                  // an ALU starts work
    {"1111", Type::kTimeOnly, 8, {4, 2}},                  // a memory pipe does
    {"00101", Type::kTimeOnly, 20, {5, 3}, kBeforeGfx12},  // a slot is allocated
    {"00101", Type::kTimeOnly, 24, {5, 3}, kGfx12},
    {"11100001", Type::kTimeOnly, 32, {8, 3}},         // an event for graphics
    {"0110001", Type::kTimeOnly, 64, {7, 2}, kGfx10},  // utilisation
    {"0110001", Type::kTimeOnly, 48, {7, 2}, kSinceGfx11},
    {"1100110", Type::kTimeOnly, 24, {7, 3}, kGfx12},  // active lanes of one wave
    {"010110", Type::kTimeOnly, 48, {6, 3}, kGfx12},   // and of three
};

// Opcodes `first` to `last` take `cycles`, then `cycles + 1`, and so on, unless `step` is 0.
struct OperationRow {
  uint8_t first;
  uint8_t last;
  Category category;
  uint8_t cycles = 1;
  Generations generations;
  Operation::Kind kind = Operation::kPlain;
  uint8_t step = 1;
};

constexpr OperationRow one(uint8_t opcode, Category category, uint8_t cycles = 1,
                           Generations generations = {}, Operation::Kind kind = Operation::kPlain) {
  return {opcode, opcode, category, cycles, generations, kind};
}

constexpr OperationRow alike(uint8_t first, uint8_t last, Category category,
                             Generations generations = {}) {
  return {first, last, category, 1, generations, Operation::kPlain, 0};
}

constexpr OperationRow neighbour(uint8_t first, uint8_t last, Category category, uint8_t cycles,
                                 Generations generations) {
  return {first, last, category, cycles, generations, Operation::kNeighbour};
}

constexpr OperationRow kOperations[] = {
    one(0, kScalarAlu),
    alike(1, 2, kScalarMemory),
    one(3, kJump),
    one(4, kNext),
    one(5, kScalarAlu, 1, {}, Operation::kJump),
    one(6, kContext, 1, {}, Operation::kTrap),
    one(7, kScalarAlu),
    one(8, kContext),  // a fatal halt
    one(9, kMessage),
    one(10, kVectorAlu),
    one(11, kVectorAlu, 4),
    {12, 13, kVectorAlu},
    one(14, kVectorAlu, 4),
    one(15, kVectorAlu, 16),
    alike(16, 17, kVectorAlu, kBeforeGfx12),
    one(18, kVectorAlu),
    one(19, kImmediate, 1, {}, Operation::kBarrier),
    // Memory instructions take a cycle for each register that they send.
    {30, 34, kFlat, 1, kGfx10},
    one(35, kVectorMemory, 1, kGfx10),
    {36, 40, kVectorMemory, 1, kGfx10},
    {28, 32, kFlat, 2, kSinceGfx11},
    {33, 34, kVectorMemory, 1, kSinceGfx11},
    {35, 40, kVectorMemory, 1, kSinceGfx11},
    one(41, kLds),
    {42, 46, kLds},
    {47, 48, kVectorMemory},
    {49, 54, kVectorMemory},
    {55, 66, kVectorMemory},
    {68, 71, kVectorMemory},
    {72, 78, kVectorMemory, 2},
    {222, 254, kVectorMemory, 1, kGfx12},
    {103, 104, kBvh, 8},
    {105, 106, kBvh, 11},
    alike(110, 111, kLds),
    alike(112, 114, kScalarAlu),
    {115, 116, kVectorAlu},
    one(117, kScalarAlu, 1, {}, Operation::kTrapReturn),
    one(118, kLds, 6, kGfx11),
    one(118, kBvh, 6, kGfx12),
    one(121, kBvh, 10, kGfx12),
    one(122, kMessage, 1, kGfx12),
    alike(135, 137, kScalarAlu, kGfx12),
    one(138, kMessage, 1, kGfx12),
    one(140, kVectorAlu, 8, kGfx12),
    one(141, kVectorAlu, 16, kGfx12),
    one(142, kVectorAlu, 32, kGfx12),
    one(143, kVectorAlu, 64, kGfx12),
    alike(146, 147, kVectorAlu, kGfx12),
    alike(150, 151, kScalarMemory, kGfx12),
    one(152, kScalarAlu, 3, kGfx12),
    one(153, kVectorAlu, 1, kGfx12),
    one(155, kScalarAlu, 2, kGfx12),
    one(156, kScalarAlu, 5, kGfx12),
    neighbour(80, 84, kLds, 1, kSinceGfx11),
    neighbour(85, 89, kFlat, 2, kSinceGfx11),
    neighbour(90, 102, kVectorMemory, 1, kGfx11),
    neighbour(119, 119, kLds, 6, kSinceGfx11),
    neighbour(120, 120, kLds, 10, kGfx12),
    neighbour(188, 221, kVectorMemory, 1, kGfx12),
};

void add_shape(std::array<Shape, 256>& shapes, const TokenRow& row) {
  size_t code = 0;
  for (const char digit : row.code) code = 2 * code + (digit - '0');
  for (; code < shapes.size(); code += size_t{1} << row.code.size()) {
    shapes[code] = {row.type, static_cast<uint8_t>(row.size / 4), row.delta.first, row.delta_bias,
                    (1U << row.delta.count) - 1};
  }
}

// The speed of double precision differs between chips of one generation, so the header has it.
void scale_double_precision(std::array<Operation, 256>& operations, const StreamHeader& header) {
  const auto scale = [&](int opcode, uint32_t cycles) {
    operations[opcode].cycles = std::min<uint32_t>(cycles * header.double_cycles, UINT16_MAX);
  };
  if (header.generation == 10) {
    for (int opcode = 12; opcode <= 17; ++opcode) scale(opcode, operations[opcode].cycles);
  } else if (header.generation == 11) {
    scale(10, 1);
    scale(15, 1);
  } else {
    scale(146, 1);
    scale(147, header.slow_factor);
  }
}

}  // namespace

Layout::Layout(const StreamHeader& header) {
  for (const TokenRow& row : kTokens) {
    if (row.generations.include(header.generation)) add_shape(shapes, row);
  }
  for (const OperationRow& row : kOperations) {
    if (!row.generations.include(header.generation)) continue;
    for (int opcode = row.first; opcode <= row.last; ++opcode) {
      const int cycles = row.cycles + (opcode - row.first) * row.step;
      operations[opcode] = {row.kind, row.category, static_cast<uint16_t>(cycles)};
    }
  }
  scale_double_precision(operations, header);

  if (header.generation < 12) {
    instruction_slot = {8, 5};
    instruction_opcode = {13, 7};
    wave_start = {{7, 1}, {8, 2}, {10, 3}, {13, 5}};
    start_pipe = {21, 2};
    start_engine = {23, 1};
    wave_end = shader_data = {{8, 1}, {9, 2}, {11, 3}, {15, 5}};
    shader_value_first = 20;
  } else {
    instruction_slot = {7, 5};
    instruction_opcode = {12, 8};
    wave_start = {{7, 1}, {8, 2}, {10, 4}, {15, 5}};
    start_pipe = {20, 2};
    start_engine = {22, 1};
    wave_end = {{8, 1}, {9, 2}, {11, 4}, {15, 5}};
    shader_data = {{10, 1}, {11, 2}, {13, 4}, {17, 5}};
    shader_value_first = 22;
  }
}

}  // namespace waveprof::threadtrace::rdna
