// What the Unwinder does where call frame information is missing or is not enough. Every guess
// must arrive at an address that follows a call instruction.
#include <algorithm>
#include <cstring>

#include "binary/stacks/unwinder.h"

namespace waveprof::binary {
namespace {

constexpr uint64_t kWord = sizeof(uint64_t);
constexpr uint64_t kMaxSearchBytes = 16 << 10;
constexpr uint64_t kMaxGeneratedBytes = 1024;  // of such a frame
constexpr uint64_t kMaxStaleBytes = 512;

bool ends_with_call(const std::array<uint8_t, 8>& code) {
  constexpr uint8_t kDirect = 0xe8;
  constexpr uint8_t kIndirect = 0xff;
  const auto is_indirect_call = [&](size_t length) {
    return code[code.size() - length] == kIndirect &&
           (code[code.size() - length + 1] >> 3 & 7) == 2;
  };
  const size_t lengths[] = {2, 3, 4, 6, 7};
  return code[code.size() - 5] == kDirect ||
         std::any_of(std::begin(lengths), std::end(lengths), is_indirect_call);
}

// The operand of the first `sub rsp` of a prologue.
uint64_t bytes_for_locals(const std::array<uint8_t, 48>& code) {
  for (size_t at = 0; at + 7 <= code.size(); ++at) {
    if (code[at] != 0x48 || code[at + 2] != 0xec) continue;
    int32_t operand = 0;
    if (code[at + 1] == 0x83) operand = code[at + 3] < 0x80 ? code[at + 3] : 0;
    if (code[at + 1] == 0x81) std::memcpy(&operand, &code[at + 3], sizeof operand);
    if (operand > 0) return operand;
  }
  return 0;
}

}  // namespace

bool Unwinder::is_return_address(uint64_t address) {
  using Code = std::array<uint8_t, 8>;
  return ends_with_call(memory_->at<Code>(address - sizeof(Code))) &&
         modules_->find(address - 1, false) != nullptr;
}

// Generated code either has not touched the stack yet, or usually keeps a frame pointer.
Unwinder::Step Unwinder::guess_caller(Registers& registers, bool was_interrupted) {
  uint64_t slot = registers.sp();
  if (!was_interrupted || !is_return_address(memory_->at(slot))) {
    const uint64_t frame = registers.get(kRbp).value_or(0);
    slot = frame + kWord;
    if (frame < registers.sp() || !is_return_address(memory_->at(slot))) return Step::kLost;
    registers.set(kRbp, memory_->at(frame));
  }
  registers.set(kRip, memory_->at(slot));
  registers.set(kRsp, slot + kWord);
  return Step::kCaller;
}

// Code without a frame pointer, such as that of CPython's JIT, has its return address somewhere
// above its locals. Those may hold stale ones, which seldom lead on to further callers.
Unwinder::Step Unwinder::leave_generated_code(Registers& registers, bool was_interrupted) {
  if (modules_->step_generated(registers, was_interrupted)) return Step::kCaller;
  if (guess_caller(registers, was_interrupted) == Step::kCaller) return Step::kCaller;
  for (uint64_t slot = registers.sp(); slot < registers.sp() + kMaxGeneratedBytes; slot += kWord) {
    Registers caller;
    caller.set(kRip, memory_->at(slot));
    caller.set(kRsp, slot + kWord);
    if (!leads_to_callers(caller)) continue;
    registers = caller;
    return Step::kCaller;
  }
  return Step::kLost;
}

bool Unwinder::leads_to_callers(Registers registers) {
  constexpr int kEnoughCallers = 4;
  for (int callers = 0; callers < kEnoughCallers; ++callers) {
    if (!is_return_address(registers.pc())) return false;
    const Module* module = modules_->find(registers.pc() - 1, false);
    if (module->is_generated) return callers > 0;
    const Step last = step(*module, registers.pc() - 1 - module->bias, registers);
    if (last != Step::kCaller) return last != Step::kLost;
  }
  return true;
}

// Of a blocked thread the kernel tells only the program counter and the stack pointer. The frame
// pointer follows from the first return address above the locals. After alloca() that may be a
// stale one, so a direct call to this very function a little further up is preferred.
void Unwinder::guess_frame_pointer(uint64_t function, int32_t cfa_offset, Registers& registers) {
  const uint64_t first =
      registers.sp() + bytes_for_locals(memory_->at<std::array<uint8_t, 48>>(function));
  uint64_t end = first + kMaxSearchBytes;
  for (uint64_t slot = first; slot < end; slot += kWord) {
    const uint64_t address = memory_->at(slot);
    if (!is_return_address(address)) continue;
    const bool calls_here = address + memory_->at<int32_t>(address - sizeof(int32_t)) == function;
    if (calls_here || !registers.get(kRbp)) registers.set(kRbp, slot + kWord - cfa_offset);
    end = calls_here ? 0 : std::min(end, slot + kMaxStaleBytes);
  }
}

}  // namespace waveprof::binary
