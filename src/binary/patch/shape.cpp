#include "binary/patch/shape.h"

#include <Zydis/Zydis.h>

namespace waveprof::binary::patch {
namespace {

using Decoded = ZydisDecodedInstruction;

constexpr int kStackPointer = 4;
constexpr int kFramePointer = 5;
constexpr int kNoRegister = -1;

bool decode_with_zydis(std::string_view bytes, Decoded& decoded) {
  static const ZydisDecoder decoder = [] {
    ZydisDecoder made;
    ZydisDecoderInit(&made, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecoderEnableMode(&made, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
    return made;
  }();
  return ZYAN_SUCCESS(
      ZydisDecoderDecodeInstruction(&decoder, nullptr, bytes.begin(), bytes.size(), &decoded));
}

bool has_memory_operand(const Decoded& decoded) {
  return (decoded.attributes & ZYDIS_ATTRIB_HAS_MODRM) != 0 && decoded.raw.modrm.mod != 3;
}

bool is_rip_relative(const Decoded& decoded) {
  return has_memory_operand(decoded) && decoded.raw.modrm.mod == 0 && decoded.raw.modrm.rm == 5;
}

// The register of a memory operand that is just a register and a constant.
int plain_base(const Decoded& decoded) {
  const auto& raw = decoded.raw;
  if (decoded.encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY || !has_memory_operand(decoded)) {
    return kNoRegister;
  }
  const bool has_sib = raw.modrm.rm == 4;
  const int base = has_sib ? raw.sib.base : raw.modrm.rm;
  if (has_sib && (raw.sib.index != 4 || raw.rex.X != 0)) return kNoRegister;
  return base == 5 && raw.modrm.mod == 0 ? kNoRegister : base | raw.rex.B << 3;
}

bool indexes_absolute_table(const Decoded& decoded) {
  const auto& raw = decoded.raw;
  return has_memory_operand(decoded) && raw.modrm.mod == 0 && raw.modrm.rm == 4 &&
         raw.sib.base == 5 && raw.sib.scale == 3;
}

Instruction classify(const Decoded& decoded) {
  Instruction result{.length = decoded.length};
  const bool is_direct = decoded.raw.imm[0].is_relative != 0;
  if (is_direct) {
    result.relative_at = decoded.raw.imm[0].offset;
    result.flow = Flow::kBranch;
  } else if (is_rip_relative(decoded)) {
    result.relative_at = decoded.raw.disp.offset;
  }
  switch (decoded.mnemonic) {
    case ZYDIS_MNEMONIC_CALL:
      result.flow = is_direct ? Flow::kCall : Flow::kIndirectCall;
      // A moved call pushes first, which would shift an operand that is on the stack.
      result.is_immovable = has_memory_operand(decoded) && decoded.raw.modrm.rm == 4 &&
                            decoded.raw.sib.base == kStackPointer && decoded.raw.rex.B == 0;
      result.replaces_flags = true;
      break;
    case ZYDIS_MNEMONIC_JMP:
      result.flow = is_direct ? Flow::kJump : Flow::kIndirectJump;
      break;
    case ZYDIS_MNEMONIC_RET:
      result.flow = Flow::kReturn;
      break;
    case ZYDIS_MNEMONIC_INT3:  // it goes on after a debugger's break
    case ZYDIS_MNEMONIC_NOP:
      result.is_padding = result.keeps_flags = true;
      break;
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_HLT:
      result.flow = Flow::kStop;
      break;
    case ZYDIS_MNEMONIC_SYSCALL:  // the kernel restarts it by stepping back from the next one
      result.is_system_call = result.is_immovable = true;
      break;
    case ZYDIS_MNEMONIC_XBEGIN:
      result.is_immovable = true;
      break;
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVZX:
    case ZYDIS_MNEMONIC_MOVSX:
    case ZYDIS_MNEMONIC_MOVSXD:
    case ZYDIS_MNEMONIC_LEA:
    case ZYDIS_MNEMONIC_PUSH:
    case ZYDIS_MNEMONIC_POP:
      result.keeps_flags = true;
      break;
    case ZYDIS_MNEMONIC_CMP:
    case ZYDIS_MNEMONIC_TEST:
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_AND:
    case ZYDIS_MNEMONIC_OR:
    case ZYDIS_MNEMONIC_XOR:
      result.replaces_flags = true;
      break;
    default:
      break;
  }
  return result;
}

uint8_t traits_of(const Decoded& decoded) {
  const auto& raw = decoded.raw;
  const auto is = [&](ZydisMnemonic mnemonic) { return decoded.mnemonic == mnemonic; };
  const bool is_between_registers = !has_memory_operand(decoded);
  const bool reads_word = (is(ZYDIS_MNEMONIC_MOV) && decoded.opcode == 0x8b && raw.rex.W != 0) ||
                          is(ZYDIS_MNEMONIC_PUSH);
  uint8_t traits = 0;
  if (is(ZYDIS_MNEMONIC_LEA) && is_rip_relative(decoded)) traits |= Shape::kLoadsAddress;
  if (is(ZYDIS_MNEMONIC_ADD) && decoded.opcode == 0x01 && is_between_registers) {
    traits |= Shape::kAddsRegister;
  }
  if (indexes_absolute_table(decoded)) traits |= Shape::kIndexesTable;
  if (reads_word && plain_base(decoded) == kStackPointer) traits |= Shape::kReadsStack;
  if (reads_word && plain_base(decoded) == kFramePointer) traits |= Shape::kReadsFrame;
  if (is(ZYDIS_MNEMONIC_PUSH)) traits |= Shape::kPushes;
  if (is(ZYDIS_MNEMONIC_POP)) traits |= Shape::kPops;
  if (is(ZYDIS_MNEMONIC_SUB) && raw.imm[0].size != 0 && is_between_registers &&
      raw.modrm.rm == kStackPointer && raw.rex.B == 0) {
    traits |= Shape::kReservesStack;
  }
  return traits;
}

Shape shape_of(const Decoded& decoded) {
  const auto& raw = decoded.raw;
  Shape shape{classify(decoded), traits_of(decoded)};
  if ((shape.traits & (Shape::kLoadsAddress | Shape::kAddsRegister)) != 0) {
    shape.operand = raw.modrm.reg | raw.rex.R << 3;
  }
  shape.displacement = {raw.disp.offset, static_cast<uint8_t>(raw.disp.size / 8)};
  shape.immediate = {raw.imm[0].offset, static_cast<uint8_t>(raw.imm[0].size / 8)};
  return shape;
}

// Offsets, sizes and register numbers are all below 16.
uint64_t key_of(const Shape& shape) {
  const Instruction& instruction = shape.instruction;
  uint64_t key = shape.traits;
  for (const bool flag :
       {instruction.is_padding, instruction.is_immovable, instruction.is_system_call,
        instruction.keeps_flags, instruction.replaces_flags}) {
    key = key << 1 | uint64_t{flag};
  }
  for (const uint8_t number :
       {instruction.length, static_cast<uint8_t>(instruction.flow), instruction.relative_at,
        shape.operand, shape.displacement.offset, shape.displacement.size, shape.immediate.offset,
        shape.immediate.size}) {
    key = key << 4 | number;
  }
  return key;
}

}  // namespace

ShapeDecoder::ShapeDecoder() {
  nodes_.reserve(kOneByte);
  nodes_.emplace_back();
}

ShapeDecoder::Link ShapeDecoder::link_to(const Shape& shape) {
  const Instruction& instruction = shape.instruction;
  const auto [known, is_new] = links_.try_emplace(key_of(shape));
  if (!is_new) return known->second;
  const bool is_notable =
      shape.traits != 0 || instruction.flow != Flow::kNext || shape.immediate.size >= 4;
  known->second = instruction.length * kOneByte + (is_notable ? kNotable : 0) + shapes_.size();
  shapes_.push_back(shape);
  return known->second;
}

ShapeDecoder::Link ShapeDecoder::learn(std::string_view bytes) {
  Decoded decoded;
  if (!decode_with_zydis(bytes, decoded)) return 0;
  if (nodes_.size() + decoded.length >= kOneByte || shapes_.size() == kNotable) *this = {};
  const Shape shape = shape_of(decoded);
  // Constants come last.
  size_t key_bytes = decoded.length;
  if (shape.immediate.size != 0) key_bytes = shape.immediate.offset;
  if (shape.displacement.size != 0) key_bytes = shape.displacement.offset;
  Link node = 0;
  for (const uint8_t byte : bytes.substr(0, key_bytes - 1)) {
    if (nodes_[node][byte] == 0) {
      nodes_[node][byte] = nodes_.size();
      nodes_.emplace_back();
    }
    node = nodes_[node][byte];
  }
  return nodes_[node][static_cast<uint8_t>(bytes[key_bytes - 1])] = link_to(shape);
}

std::string format_instruction(std::string_view bytes, uint64_t address) {
  ZydisDisassembledInstruction result;
  const ZyanStatus status = ZydisDisassembleATT(ZYDIS_MACHINE_MODE_LONG_64, address, bytes.begin(),
                                                bytes.size(), &result);
  return ZYAN_SUCCESS(status) ? result.text : "(bad)";
}

}  // namespace waveprof::binary::patch
