// The DWARF operations that call frame rules use: in signal frames, PLTs, realigned stacks and
// assembly.
#include <dwarf.h>

#include "binary/dwarf_cursor.h"
#include "binary/stacks/registers.h"

namespace waveprof::binary {
namespace {

std::optional<uint64_t> combine(uint8_t opcode, uint64_t a, uint64_t b) {
  const auto order = static_cast<int64_t>(a) <=> static_cast<int64_t>(b);
  switch (opcode) {
    case DW_OP_plus:
      return a + b;
    case DW_OP_minus:
      return a - b;
    case DW_OP_mul:
      return a * b;
    case DW_OP_and:
      return a & b;
    case DW_OP_or:
      return a | b;
    case DW_OP_xor:
      return a ^ b;
    case DW_OP_shl:
      return a << b % 64;
    case DW_OP_shr:
      return a >> b % 64;
    case DW_OP_eq:
      return order == 0;
    case DW_OP_ne:
      return order != 0;
    case DW_OP_lt:
      return order < 0;
    case DW_OP_le:
      return order <= 0;
    case DW_OP_gt:
      return order > 0;
    case DW_OP_ge:
      return order >= 0;
    default:
      return std::nullopt;
  }
}

std::optional<uint64_t> read_constant(uint8_t opcode, DwarfCursor& code) {
  if (opcode >= DW_OP_lit0 && opcode <= DW_OP_lit31) return opcode - DW_OP_lit0;
  switch (opcode) {
    case DW_OP_const1u:
      return code.fixed<uint8_t>();
    case DW_OP_const1s:
      return code.fixed<int8_t>();
    case DW_OP_const2u:
      return code.fixed<uint16_t>();
    case DW_OP_const2s:
      return code.fixed<int16_t>();
    case DW_OP_const4u:
      return code.fixed<uint32_t>();
    case DW_OP_const4s:
      return code.fixed<int32_t>();
    case DW_OP_const8u:
    case DW_OP_const8s:
      return code.fixed<uint64_t>();
    case DW_OP_constu:
      return code.unsigned_leb();
    case DW_OP_consts:
      return code.signed_leb();
    default:
      return std::nullopt;
  }
}

class Machine {
 public:
  Machine(std::string_view expression, const Registers& registers, ProcessMemory& memory)
      : code_(expression), registers_(registers), memory_(memory) {}

  std::optional<uint64_t> run(uint64_t initial) {
    push(initial);
    while (!code_.at_end()) step(code_.fixed<uint8_t>());
    const uint64_t result = pop();
    return code_.failed() ? std::nullopt : std::optional(result);
  }

 private:
  void step(uint8_t opcode) {
    if (const std::optional<uint64_t> constant = read_constant(opcode, code_)) {
      push(constant);
    } else if (opcode >= DW_OP_breg0 && opcode <= DW_OP_breg31) {
      push(registers_.get(opcode - DW_OP_breg0));
      push(pop() + code_.signed_leb());
    } else if (opcode != DW_OP_nop) {
      step_with(opcode, pop());
    }
  }

  void step_with(uint8_t opcode, uint64_t top) {
    if (opcode == DW_OP_deref || opcode == DW_OP_deref_size) {
      const size_t size = opcode == DW_OP_deref ? sizeof top : code_.fixed<uint8_t>();
      uint64_t value = 0;
      if (size > sizeof value || !memory_.read(top, &value, size)) code_.give_up();
      push(value);
    } else if (opcode == DW_OP_plus_uconst) {
      push(top + code_.unsigned_leb());
    } else if (opcode == DW_OP_dup) {
      push(top);
      push(top);
    } else if (opcode == DW_OP_swap) {
      const uint64_t second = pop();
      push(top);
      push(second);
    } else if (opcode != DW_OP_drop) {
      push(combine(opcode, pop(), top));
    }
  }

  void push(std::optional<uint64_t> value) {
    if (!value || depth_ == stack_.size()) return code_.give_up();
    stack_[depth_++] = *value;
  }

  uint64_t pop() {
    if (depth_ > 0) return stack_[--depth_];
    code_.give_up();
    return 0;
  }

  DwarfCursor code_;
  const Registers& registers_;
  ProcessMemory& memory_;
  std::array<uint64_t, 16> stack_{};
  size_t depth_ = 0;
};

}  // namespace

std::optional<uint64_t> evaluate(std::string_view expression, uint64_t initial,
                                 const Registers& registers, ProcessMemory& memory) {
  return Machine(expression, registers, memory).run(initial);
}

}  // namespace waveprof::binary
