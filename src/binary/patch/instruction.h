// What the planner needs to know about x86-64 code.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

namespace waveprof::binary::patch {

enum class Flow : uint8_t {
  kNext,
  kBranch,
  kCall,
  kIndirectCall,
  kJump,
  kIndirectJump,
  kReturn,
  kStop,
};

struct Instruction {
  uint8_t length = 0;
  Flow flow = Flow::kNext;
  uint8_t relative_at = 0;  // the offset of a field that counts from the instruction's end, or 0
  bool is_padding : 1 = false;
  bool is_immovable : 1 = false;
  bool is_system_call : 1 = false;
  bool keeps_flags : 1 = false;     // neither reads nor writes them
  bool replaces_flags : 1 = false;  // their earlier values no longer matter

  bool is_call() const { return flow == Flow::kCall || flow == Flow::kIndirectCall; }
  bool is_jump() const { return flow == Flow::kJump || flow == Flow::kBranch; }
  bool is_direct() const { return is_jump() || flow == Flow::kCall; }
  bool goes_on() const { return flow < Flow::kJump; }
  // Where the relative field points, for the instruction that has these bytes and this address.
  uint64_t target(const char* bytes, uint64_t address) const {
    if (is_direct() && length - relative_at < 4) {
      return address + length + static_cast<int8_t>(bytes[relative_at]);
    }
    int32_t distance = 0;
    std::memcpy(&distance, bytes + relative_at, sizeof distance);
    return address + length + distance;
  }
};

// A jump to an address outside the instructions that were scanned.
struct Jump {
  enum Kind : uint8_t { kAlways, kBranch, kThroughSlot };
  uint64_t target;
  Kind kind;
  uint32_t piece = ~uint32_t{0};  // that holds the target; CodeMap fills it in
};

// The table of a switch statement, as far as the instructions before its jump show it.
struct TableJump {
  uint64_t jump;
  uint64_t table;
  bool is_absolute;  // holds addresses, not distances from the table
};

// A whole word is read from the stack; it could be the return address.
struct StackLoad {
  uint64_t address;
  int32_t offset;
  int32_t pushed_bytes;  // by all earlier instructions, for code without call frame information
  bool from_frame_pointer;
};

struct Scan {
  std::vector<Jump> jumps;
  std::vector<uint64_t> calls;   // their targets, or the slots that they go through
  std::vector<uint64_t> values;  // constants that may be addresses
  std::vector<TableJump> tables;
  uint64_t lowest_jump_target = ~uint64_t{0};  // among the scanned instructions
  uint32_t instruction_count = 0;
  bool is_complete = true;  // false when the bytes are not all instructions
  bool goes_on = true;      // control runs past the last instruction that is not padding
  bool has_indirect_jump = false;
  bool has_indirect_call = false;
  bool reads_red_zone_first = false;  // so it expects the code before it to have left data there
};

// With `fixed_addresses`, as in a program that is not PIE, any constant may be an address.
// `stack_loads` is filled anew, in order of address.
Scan scan_code(std::string_view bytes, uint64_t address, bool fixed_addresses,
               std::vector<StackLoad>& stack_loads);

// The instruction that `bytes` start with; of length 0 if they are none.
Instruction decode_instruction(std::string_view bytes);

// In AT&T syntax.
std::string format_instruction(std::string_view bytes, uint64_t address);

}  // namespace waveprof::binary::patch
