#include "binary/stacks/unwinder.h"

namespace waveprof::binary {
namespace {

constexpr int64_t kWord = sizeof(uint64_t);

std::optional<uint64_t> load(ProcessMemory& memory, std::optional<uint64_t> address) {
  uint64_t value = 0;
  if (!address || !memory.read(*address, &value, sizeof value)) return std::nullopt;
  return value;
}

void translate(CodeTranslator translator, Registers& registers) {
  uint64_t pc = registers.pc();
  uint64_t sp = registers.sp();
  translator(pc, sp);
  registers.set(kRip, pc);
  registers.set(kRsp, sp);
}

}  // namespace

NativeStack Unwinder::unwind(Registers registers, CodeTranslator translator) {
  ++walk_;
  memory_.forget();
  if (const uint32_t count = modules_.replacements(); count != replacements_seen_) {
    replacements_seen_ = count;
    near_modules_.fill({});
  }
  NativeStack stack;
  size_t count = 0;
  Step last = Step::kInterruptedCode;
  while ((last == Step::kCaller || last == Step::kInterruptedCode) && count < kMaxFrames) {
    if (translator != nullptr) translate(translator, registers);
    const bool was_interrupted = last == Step::kInterruptedCode;
    const uint64_t address = registers.pc() - (was_interrupted ? 0 : 1);
    const Module* module = module_at(address, count == 0);
    if (module == nullptr) break;
    const bool in_python = module->python.address != 0;
    if (in_python) stack.python = module->python;
    frames_[count++] = {address, registers.sp(), in_python, module->is_waveprof};

    const Registers callee = registers;
    last = step(*module, address, registers);
    if (last == Step::kLost) last = guess_caller(registers = callee, was_interrupted);
  }
  stack.frames = {frames_.data(), count};
  stack.complete = last == Step::kOutermost;
  return stack;
}

const Module* Unwinder::module_at(uint64_t address, bool is_code) {
  for (NearModule& near : near_modules_) {
    if (!near.module.holds(address)) continue;
    if (near.checked_in_walk == walk_ || near.module.still_loaded(memory_)) {
      near.checked_in_walk = walk_;
      return &near.module;
    }
    near.module = {};
  }
  const std::optional<Module> found = modules_.find(address, is_code, memory_);
  if (!found) return nullptr;
  NearModule& near = near_modules_[next_near_module_++ % near_modules_.size()];
  near = {*found, walk_};
  return &near.module;
}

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
  if (rule.cfa_register == kRbp && !registers.get(kRbp)) guess_frame_pointer(*entry, registers);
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
  const std::optional<uint64_t> return_address = load(memory_, cfa - kWord);
  if (!base || !return_address || *return_address == 0) return Step::kLost;
  for (size_t index = 0; index < rule.saved_at.size(); ++index) {
    if (rule.saved_at[index] == 0) continue;
    registers.set(Registers::kCalleeSaved[index],
                  load(memory_, cfa + rule.saved_at[index] * kWord));
  }
  registers.set(kRip, return_address);
  registers.set(kRsp, cfa);
  return Step::kCaller;
}

Unwinder::Step Unwinder::apply(const FrameRow& row, const FrameEntry& entry, Registers& registers) {
  const Registers callee = registers;
  const auto run = [&](int32_t operand, uint64_t initial) {
    return evaluate(FrameRow::expression(entry, operand), initial, callee, memory_);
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
    if (kind == RegisterRule::kSavedAtOffset) value = load(memory_, cfa + operand);
    if (kind == RegisterRule::kIsOffset) value = cfa + operand;
    if (kind == RegisterRule::kInRegister) value = callee.get(operand);
    if (kind == RegisterRule::kSavedAtExpression) value = load(memory_, run(operand, cfa));
    if (kind == RegisterRule::kIsExpression) value = run(operand, cfa);
    registers.set(number, value);
  }
  if (registers.pc() == 0 || row.registers[kRip].kind == RegisterRule::kUnchanged) {
    return Step::kLost;
  }
  return entry.is_signal_frame ? Step::kInterruptedCode : Step::kCaller;
}

}  // namespace waveprof::binary
