// Decodes x86-64 instructions. Only shape.cpp sees Zydis.
//
// A large program has millions of instructions but only thousands of shapes, that is, instructions
// apart from their constants. So Zydis decodes each shape once, and a trie of bytes finds it again.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <unordered_map>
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

    int64_t read(const char* bytes) const {
      if (size < 4) return size == 1 ? static_cast<int8_t>(bytes[offset]) : 0;
      int32_t value = 0;  // wider ones are not addresses that matter here
      std::memcpy(&value, bytes + offset, sizeof value);
      return value;
    }
  };

  Instruction instruction;
  uint8_t traits = 0;
  uint8_t operand = 0;  // a register's number
  Field displacement;
  Field immediate;
};

class ShapeDecoder {
 public:
  struct Match {
    const Shape* shape;  // it lasts until the next call
    uint32_t length;     // 0 unless the bytes start with a whole instruction
    bool is_notable;     // it has a trait, a flow of its own or a wide constant
  };

  ShapeDecoder();

  Match decode(std::string_view bytes) {
    Link link = 0;
    for (const char byte : bytes) {
      link = nodes_[link][static_cast<uint8_t>(byte)];
      if (link >= kOneByte) return match(link, bytes.size());
      if (link == 0) break;
    }
    return match(learn(bytes), bytes.size());
  }

 private:
  // To a node, or to a shape. Then it has the length too, so that the search for the next
  // instruction need not wait for the shape to be loaded.
  using Link = uint16_t;
  static constexpr Link kNotable = 1 << 11;
  static constexpr Link kOneByte = 1 << 12;

  Match match(Link link, size_t available) const {
    const uint32_t length = link / kOneByte;
    return {shapes_.data() + link % kNotable, length <= available ? length : 0,
            (link & kNotable) != 0};
  }

  Link learn(std::string_view bytes);
  Link link_to(const Shape& shape);

  std::vector<std::array<Link, 256>> nodes_;
  std::vector<Shape> shapes_;  // all different
  std::unordered_map<uint64_t, Link> links_;
};

}  // namespace waveprof::binary::patch
