#include "analysis/digest/awaited_loads.h"

#include <algorithm>
#include <bitset>

#include "base/text.h"

namespace waveprof::analysis {
namespace {

constexpr size_t kRegisters = 256;
using Registers = std::bitset<kRegisters>;

// By the start of their mnemonics: what the two scoreboards wait for, and what ends straight code.
constexpr std::string_view kFarLoads[] = {"LDG", "LDL", "LD.", "ATOMG", "ATOM.", "TEX", "TLD"};
constexpr std::string_view kNearLoads[] = {"LDS", "LDC", "S2R", "SHFL", "MUFU", "ATOMS"};
constexpr std::string_view kJumps[] = {"BRA", "BRX", "JMP", "CALL", "RET", "EXIT"};

bool is_one_of(std::string_view mnemonic, std::span<const std::string_view> starts) {
  return std::ranges::any_of(starts, [&](auto start) { return mnemonic.starts_with(start); });
}

size_t registers_in(std::string_view word) {
  const auto has = [&](std::string_view part) { return word.find(part) != std::string_view::npos; };
  return has(".128") ? 4 : has(".64") || has(".WIDE") ? 2 : 1;
}

// "R4" and "R2.64" are registers; "UR4" and "RZ" are not.
void add_registers(Registers& registers, std::string_view word, size_t count) {
  if (!word.starts_with('R')) return;
  const uint64_t first = parse_unsigned(word.substr(1, word.find('.') - 1)).value_or(kRegisters);
  for (uint64_t each = first; each < kRegisters && each < first + count; ++each)
    registers.set(each);
}

struct Operands {
  Registers written;
  Registers read;
};

// The result is the first operand that is no predicate, unless that is an address, as in a store.
Operands operands_of(std::string_view text) {
  const std::string_view mnemonic = mnemonic_of(text);
  Operands operands;
  bool is_first = true;
  for (std::string_view operand : split(text.substr(text.find(mnemonic) + mnemonic.size()), ",")) {
    operand = trim(operand);
    if (operand.starts_with('P') && is_first && !mnemonic.substr(1).starts_with("SETP")) continue;
    if (is_first && operand.starts_with('R')) {
      add_registers(operands.written, operand, registers_in(mnemonic));
    } else {
      for (const std::string_view word : split(operand, " []+-|~")) {
        add_registers(operands.read, word, registers_in(word));
      }
    }
    is_first = false;
  }
  return operands;
}

}  // namespace

bool link_stalls_to_loads(std::span<ListedInstruction> instructions) {
  bool found = false;
  for (size_t stalled = 0; stalled < instructions.size(); ++stalled) {
    ListedInstruction& user = instructions[stalled];
    if (!user.remark.ends_with("_scoreboard")) continue;
    const std::span<const std::string_view> loads =
        user.remark.starts_with("long") ? std::span<const std::string_view>(kFarLoads) : kNearLoads;
    Registers pending = operands_of(user.text).read;
    for (size_t at = stalled; at > 0 && pending.any(); --at) {
      const ListedInstruction& before = instructions[at - 1];
      const std::string_view mnemonic = mnemonic_of(before.text);
      const bool always_jumps = !before.text.starts_with('@') && is_one_of(mnemonic, kJumps);
      if (before.code_object != user.code_object || always_jumps) break;
      const Registers given = operands_of(before.text).written & pending;
      if (given.any() && is_one_of(mnemonic, loads)) {
        user.waits_for.insert(user.waits_for.begin(), at - 1);
      }
      pending &= ~given;
    }
    found |= !user.waits_for.empty();
  }
  return found;
}

}  // namespace waveprof::analysis
