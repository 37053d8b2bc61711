// Decodes x86-64 instructions. Only shape.cpp sees Zydis.
//
// A large program has millions of instructions but only thousands of shapes, that is, instructions
// apart from their constants. So Zydis decodes each shape once, and a trie of bytes finds it again.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "binary/patch/instruction.h"

namespace waveprof::binary::patch {

struct Shape {
  enum Trait : uint8_t {
    kLoadsAddress = 1,  // lea of a place in the module, into `operand`
    kAddsRegister = 2,  // `operand` is added to another
    kIndexesTable = 4,  // of words, at an absolute address
    kReadsStack = 8,    // a word, at a distance from the stack pointer
    kReadsFrame = 16,   // or from the frame pointer
    kPushes = 32,
    kPops = 64,
    kReservesStack = 128,
  };

  // Where a constant is in the instruction's bytes.
  struct Field {
    uint8_t offset = 0;
    uint8_t size = 0;

    int64_t read(const char* bytes) const;
  };

  Instruction instruction;
  uint8_t traits = 0;
  uint8_t operand = 0;  // a register's number
  Field displacement;
  Field immediate;
};

class ShapeDecoder {
 public:
  // Null unless `bytes` start with a whole instruction. It lasts until the next call.
  const Shape* decode(std::string_view bytes) {
    uint16_t link = 0;
    for (const char byte : bytes) {
      link = nodes_[link][static_cast<uint8_t>(byte)];
      if (link == 0) break;
      if (link < kFirstShape) continue;
      const Shape& shape = shapes_[link - kFirstShape];
      return shape.instruction.length <= bytes.size() ? &shape : nullptr;
    }
    return learn(bytes);
  }

 private:
  static constexpr uint16_t kFirstShape = 1 << 14;  // lower links lead to nodes

  const Shape* learn(std::string_view bytes);

  std::vector<std::array<uint16_t, 256>> nodes_{1};
  std::vector<Shape> shapes_;
};

}  // namespace waveprof::binary::patch
