#include "binary/stacks/unwinder.h"

namespace waveprof::binary {
namespace {

constexpr int64_t kWord = sizeof(uint64_t);

std::optional<uint64_t> load(ProcessMemory& memory, std::optional<uint64_t> address) {
  uint64_t value = 0;
  if (!address || !memory.read(*address, &value, sizeof value)) return std::nullopt;
  return value;
}

void translate(Modules& modules, Registers& registers) {
  uint64_t pc = registers.pc();
  uint64_t sp = registers.sp();
  modules.translate(pc, sp);
  registers.set(kRip, pc);
  registers.set(kRsp, sp);
}

}  // namespace

NativeStack Unwinder::unwind(Registers registers, Modules& modules, ProcessMemory& memory) {
  modules_ = &modules;
  memory_ = &memory;
  NativeStack stack;
  size_t count = 0;
  Step last = Step::kInterruptedCode;
  while ((last == Step::kCaller || last == Step::kInterruptedCode) && count < kMaxFrames) {
    translate(modules, registers);
    const bool was_interrupted = last == Step::kInterruptedCode;
    const uint64_t address = registers.pc() - (was_interrupted ? 0 : 1);
    const Module* module = modules.find(address, count == 0);
    if (module == nullptr) break;
    const bool in_python = module->python.address != 0;
    if (in_python) stack.python = module->python;
    NativeFrame& frame = frames_[count++];
    frame = {.address = address,
             .stack_pointer = registers.sp(),
             .module_bias = module->bias,
             .module_serial = module->serial,
             .in_python = in_python,
             .in_waveprof = module->is_waveprof,
             .is_generated = module->is_generated,
             .frame_pointer = registers.get(kRbp).value_or(0)};

    constexpr uint64_t kEntryBytes = 128;
    const bool is_at_entry = address - module->entry < kEntryBytes;
    const Registers callee = registers;
    last = step(*module, address - module->bias, registers);
    // The loader's first instructions have no call frame information.
    if (last == Step::kLost && !was_interrupted && is_at_entry) last = Step::kOutermost;
    frame.is_described = last != Step::kLost;
    if (frame.is_described) continue;
    last = frame.is_generated ? leave_generated_code(registers = callee, was_interrupted)
                              : guess_caller(registers = callee, was_interrupted);
  }
  // What CPython itself calls of generated code is its own: its JIT's, or a trampoline for perf.
  for (size_t index = count; index-- > 1;) {
    frames_[index - 1].in_python |= frames_[index - 1].is_generated && frames_[index].in_python;
  }
  stack.frames = {frames_.data(), count};
  stack.complete = last == Step::kOutermost;
  return stack;
}

// `address` is the file's, so a rule serves every process that has the file.
Unwinder::Step Unwinder::step(const Module& module, uint64_t address, Registers& registers) {
  PlainRule& known = rules_[(address ^ address >> 10) % rules_.size()];
  if (known.address == address && known.module_serial == module.serial &&
      registers.get(known.cfa_register)) {
    return apply(known, registers);
  }
  const std::optional<FrameEntry> entry = module.frames.find(address);
  const std::optional<FrameRow> row = entry ? row_at(*entry, address) : std::nullopt;
  if (!row) return Step::kLost;

  PlainRule rule{.address = address, .module_serial = module.serial};
  if (entry->is_signal_frame || !make_plain(*row, rule)) return apply(*row, *entry, registers);
  known = rule;
  if (rule.cfa_register == kRbp && !registers.get(kRbp))
    guess_frame_pointer(module.bias + entry->start, rule.cfa_offset, registers);
  return apply(rule, registers);
}

bool Unwinder::make_plain(const FrameRow& row, PlainRule& rule) {
  rule.cfa_register = row.cfa_register;
  rule.cfa_offset = row.cfa_operand;
  const RegisterRule& return_address = row.registers[kRip];
  rule.outermost = return_address.kind == RegisterRule::kUndefined;
  if (rule.outermost) return true;
  if (row.cfa_register == FrameRow::kCfaIsExpression ||
      row.registers[kRsp].kind != RegisterRule::kUnchanged ||
      return_address.kind != RegisterRule::kSavedAtOffset || return_address.operand != -kWord) {
    return false;
  }
  for (size_t index = 0; index < rule.saved_at.size(); ++index) {
    const RegisterRule& saved = row.registers[Registers::kCalleeSaved[index]];
    if (saved.kind == RegisterRule::kUnchanged) continue;
    rule.saved_at[index] = static_cast<int8_t>(saved.operand / kWord);
    if (saved.kind != RegisterRule::kSavedAtOffset || saved.operand == 0 ||
        rule.saved_at[index] * kWord != saved.operand) {
      return false;
    }
  }
  return true;
}

Unwinder::Step Unwinder::apply(const PlainRule& rule, Registers& registers) {
  if (rule.outermost) return Step::kOutermost;
  const std::optional<uint64_t> base = registers.get(rule.cfa_register);
  const uint64_t cfa = base.value_or(0) + rule.cfa_offset;
  const std::optional<uint64_t> return_address = load(*memory_, cfa - kWord);
  if (!base || !return_address || *return_address == 0) return Step::kLost;
  for (size_t index = 0; index < rule.saved_at.size(); ++index) {
    if (rule.saved_at[index] == 0) continue;
    // In an epilogue the rule outlasts the pop, and the register has its caller's value again.
    const uint64_t slot = cfa + rule.saved_at[index] * kWord;
    const std::optional<uint64_t> saved = load(*memory_, slot);
    if (saved || slot >= registers.sp()) registers.set(Registers::kCalleeSaved[index], saved);
  }
  registers.set(kRip, return_address);
  registers.set(kRsp, cfa);
  return Step::kCaller;
}

Unwinder::Step Unwinder::apply(const FrameRow& row, const FrameEntry& entry, Registers& registers) {
  const Registers callee = registers;
  const auto run = [&](int32_t operand, uint64_t initial) {
    return evaluate(FrameRow::expression(entry, operand), initial, callee, *memory_);
  };
  const bool computed = row.cfa_register == FrameRow::kCfaIsExpression;
  const auto base = computed ? run(row.cfa_operand, 0) : callee.get(row.cfa_register);
  if (!base) return Step::kLost;
  const uint64_t cfa = *base + (computed ? 0 : row.cfa_operand);

  registers.set(kRsp, cfa);
  for (unsigned number = 0; number < kRegisterCount; ++number) {
    const auto [kind, operand] = row.registers[number];
    if (kind == RegisterRule::kUnchanged) continue;
    std::optional<uint64_t> value;
    if (kind == RegisterRule::kSavedAtOffset) value = load(*memory_, cfa + operand);
    if (kind == RegisterRule::kIsOffset) value = cfa + operand;
    if (kind == RegisterRule::kInRegister) value = callee.get(operand);
    if (kind == RegisterRule::kSavedAtExpression) value = load(*memory_, run(operand, cfa));
    if (kind == RegisterRule::kIsExpression) value = run(operand, cfa);
    registers.set(number, value);
  }
  if (registers.pc() == 0 || row.registers[kRip].kind == RegisterRule::kUnchanged) {
    return Step::kLost;
  }
  return entry.is_signal_frame ? Step::kInterruptedCode : Step::kCaller;
}

}  // namespace waveprof::binary
