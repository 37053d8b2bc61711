// Runs the instructions of a FrameEntry up to one address.
#include <dwarf.h>

#include "binary/call_frames.h"
#include "binary/dwarf_cursor.h"

namespace waveprof::binary {
namespace {

class RowBuilder {
 public:
  explicit RowBuilder(const FrameEntry& entry)
      : entry_(entry), location_(entry.start), code_(entry.common_instructions) {
    is_damaged_ = !run_to(entry.start);
    initial_ = row_;
    code_ = DwarfCursor(entry.instructions);
  }

  // Addresses must not go down. Null when the instructions are damaged.
  const FrameRow* row_at(uint64_t address) {
    is_damaged_ = is_damaged_ || !run_to(address);
    return is_damaged_ ? nullptr : &row_;
  }

 private:
  bool run_to(uint64_t address) {
    while (!code_.at_end() && location_ <= address) {
      const auto opcode = code_.fixed<uint8_t>();
      if (!step_location(opcode) && !step_cfa(opcode) && !step_register(opcode) &&
          !step_state(opcode)) {
        return false;
      }
    }
    return !code_.failed();
  }

  // Each step_* returns whether the opcode was one of its own.
  bool step_location(uint8_t opcode) {
    uint64_t delta = 0;
    if ((opcode & 0xc0) == DW_CFA_advance_loc) {
      delta = opcode & 0x3f;
    } else if (opcode == DW_CFA_advance_loc1) {
      delta = code_.fixed<uint8_t>();
    } else if (opcode == DW_CFA_advance_loc2) {
      delta = code_.fixed<uint16_t>();
    } else if (opcode == DW_CFA_advance_loc4) {
      delta = code_.fixed<uint32_t>();
    } else {
      return false;
    }
    location_ += delta * entry_.code_alignment;
    return true;
  }

  bool step_cfa(uint8_t opcode) {
    switch (opcode) {
      case DW_CFA_def_cfa:
        set_cfa_register();
        [[fallthrough]];
      case DW_CFA_def_cfa_offset:
        row_.cfa_operand = static_cast<int32_t>(code_.unsigned_leb());
        return true;
      case DW_CFA_def_cfa_sf:
        set_cfa_register();
        [[fallthrough]];
      case DW_CFA_def_cfa_offset_sf:
        row_.cfa_operand = scaled(code_.signed_leb());
        return true;
      case DW_CFA_def_cfa_register:
        set_cfa_register();
        return true;
      case DW_CFA_def_cfa_expression:
        row_.cfa_register = FrameRow::kCfaIsExpression;
        row_.cfa_operand = skip_expression();
        return true;
      default:
        return false;
    }
  }

  bool step_register(uint8_t opcode) {
    const uint8_t packed = opcode & 0xc0;
    DwarfCursor before = code_;
    const uint64_t number = packed != 0 ? opcode & 0x3f : code_.unsigned_leb();
    const std::optional<RegisterRule> rule = read_rule(packed != 0 ? packed : opcode, number);
    if (!rule) code_ = before;
    if (rule && number < kRegisterCount) row_.registers[number] = *rule;
    return rule.has_value();
  }

  std::optional<RegisterRule> read_rule(uint8_t opcode, uint64_t number) {
    using Rule = RegisterRule;
    switch (opcode) {
      case DW_CFA_offset:
      case DW_CFA_offset_extended:
        return Rule{Rule::kSavedAtOffset, scaled(code_.unsigned_leb())};
      case DW_CFA_offset_extended_sf:
        return Rule{Rule::kSavedAtOffset, scaled(code_.signed_leb())};
      case DW_CFA_GNU_negative_offset_extended:
        return Rule{Rule::kSavedAtOffset, scaled(-code_.unsigned_leb())};
      case DW_CFA_val_offset:
        return Rule{Rule::kIsOffset, scaled(code_.unsigned_leb())};
      case DW_CFA_val_offset_sf:
        return Rule{Rule::kIsOffset, scaled(code_.signed_leb())};
      case DW_CFA_register:
        return Rule{Rule::kInRegister, static_cast<int32_t>(code_.unsigned_leb())};
      case DW_CFA_expression:
        return Rule{Rule::kSavedAtExpression, skip_expression()};
      case DW_CFA_val_expression:
        return Rule{Rule::kIsExpression, skip_expression()};
      case DW_CFA_undefined:
        return Rule{Rule::kUndefined};
      case DW_CFA_same_value:
        return Rule{};
      case DW_CFA_restore:
      case DW_CFA_restore_extended:
        return number < kRegisterCount ? initial_.registers[number] : Rule{};
      default:
        return std::nullopt;
    }
  }

  bool step_state(uint8_t opcode) {
    if (opcode == DW_CFA_remember_state && depth_ < remembered_.size()) {
      remembered_[depth_++] = row_;
    } else if (opcode == DW_CFA_restore_state && depth_ > 0) {
      row_ = remembered_[--depth_];
    } else if (opcode == DW_CFA_GNU_args_size) {
      code_.unsigned_leb();
    } else if (opcode != DW_CFA_nop) {
      return false;
    }
    return true;
  }

  void set_cfa_register() {
    const uint64_t number = code_.unsigned_leb();
    if (number >= kRegisterCount) code_.give_up();
    row_.cfa_register = number;
  }

  int32_t scaled(uint64_t factor) const {
    return static_cast<int32_t>(factor * static_cast<uint64_t>(entry_.data_alignment));
  }

  // Expressions are known by their distance from the entry's own instructions.
  int32_t skip_expression() {
    const auto distance = static_cast<int32_t>(code_.rest().data() - entry_.instructions.data());
    code_.block();
    return distance;
  }

  const FrameEntry& entry_;
  uint64_t location_;
  DwarfCursor code_;
  bool is_damaged_ = false;
  FrameRow row_;
  FrameRow initial_;
  std::array<FrameRow, 3> remembered_;  // compilers nest one deep
  size_t depth_ = 0;
};

}  // namespace

std::string_view FrameRow::expression(const FrameEntry& entry, int32_t operand) {
  const char* start = entry.instructions.data() + operand;
  const std::string_view holder = operand < 0 ? entry.common_instructions : entry.instructions;
  return DwarfCursor({start, holder.data() + holder.size()}).block();
}

std::optional<FrameRow> row_at(const FrameEntry& entry, uint64_t address) {
  RowBuilder builder(entry);
  const FrameRow* row = builder.row_at(address);
  return row != nullptr ? std::optional(*row) : std::nullopt;
}

void find_frame_addresses(const FrameEntry& entry, std::span<FrameAddress> places) {
  RowBuilder builder(entry);
  for (FrameAddress& place : places) {
    const FrameRow* row = builder.row_at(place.instruction);
    if (row == nullptr) return;
    place.cfa_register = row->cfa_register;
    place.cfa_operand = row->cfa_operand;
  }
}

}  // namespace waveprof::binary
