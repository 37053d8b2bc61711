#include "user_markers.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "placeholders.h"

namespace waveprof::marker_pass {
namespace {

using namespace llvm;

// Also ends the inlining of a wrapper that calls itself.
constexpr int kDeepestWrapper = 8;

struct NamingCall {
  StringLiteral function;
  uint32_t flags;
  char kind;
  bool has_data;
};

// markers.hpp declares these, and nothing defines them.
constexpr NamingCall kNamingCalls[] = {
    {"__sqtt_named_marker_enter", kEnter, Label::kUserScope, false},
    {"__sqtt_named_marker_exit", kExit, Label::kUserScope, false},
    {"__sqtt_named_marker_point", 0, Label::kPoint, false},
    {"__sqtt_named_marker_data", 0, Label::kPoint, true},
};

const NamingCall* as_naming_call(const Instruction& instruction) {
  const StringRef name = callee_name(instruction);
  for (const NamingCall& call : kNamingCalls) {
    if (name == call.function) return &call;
  }
  return nullptr;
}

// What a local variable holds, if it is assigned once and its address goes nowhere.
Value* only_value_of(Value* address) {
  auto* variable = dyn_cast<AllocaInst>(address->stripPointerCasts());
  if (variable == nullptr) return nullptr;
  Value* value = nullptr;
  for (SmallVector<Value*> aliases{variable}; !aliases.empty();) {
    Value* alias = aliases.pop_back_val();
    for (User* user : alias->users()) {
      auto* store = dyn_cast<StoreInst>(user);
      if (isa<AddrSpaceCastInst>(user)) {
        aliases.push_back(user);
      } else if (store != nullptr && store->getValueOperand() != alias && value == nullptr) {
        value = store->getValueOperand();
      } else if (!isa<LoadInst>(user) && !cast<Instruction>(user)->isLifetimeStartOrEnd()) {
        return nullptr;
      }
    }
  }
  return value;
}

// Looks through the copies that are in code before it is optimised.
Value* origin_of(Value* value) {
  for (SmallPtrSet<Value*, 8> seen; seen.insert(value).second;) {
    value = value->stripPointerCasts();
    if (auto* load = dyn_cast<LoadInst>(value)) {
      Value* stored = only_value_of(load->getPointerOperand());
      if (stored != nullptr && stored->getType() == load->getType()) value = stored;
    } else if (auto* call = dyn_cast<CallInst>(value)) {
      if (callee_name(*call).starts_with("llvm.amdgcn.readfirstlane")) value = call->getOperand(0);
    }
  }
  return value;
}

bool names_with_parameter(Instruction& instruction) {
  const NamingCall* call = as_naming_call(instruction);
  return call != nullptr && call->flags != kExit &&
         isa<Argument>(origin_of(instruction.getOperand(0)));
}

bool writes_parameter(Instruction& instruction) {
  Value* word = own_word_of(instruction);
  return word != nullptr && isa<Argument>(origin_of(word));
}

void inline_everywhere(Function& wrapper) {
  SmallVector<CallInst*> calls;
  for (User* user : wrapper.users()) {
    auto* call = dyn_cast<CallInst>(user);
    if (call != nullptr && call->getCalledFunction() == &wrapper &&
        call->getFunction() != &wrapper) {
      calls.push_back(call);
    }
  }
  for (CallInst* call : calls) {
    InlineFunctionInfo info;
    InlineFunction(*call, info);
  }
  if (wrapper.use_empty() && (wrapper.isDiscardableIfUnused() || is_whole_code_object())) {
    wrapper.eraseFromParent();
  }
}

// Returns whether there was such a function.
bool inline_each(Module& module, function_ref<bool(Function&)> is_wrapper) {
  SmallVector<Function*> wrappers;
  for (Function& function : module) {
    if (!is_kernel(function) && is_wrapper(function)) wrappers.push_back(&function);
  }
  for (Function* wrapper : wrappers) inline_everywhere(*wrapper);
  return !wrappers.empty();
}

bool fits_funcmap(StringRef name) {
  return !name.empty() && name.trim() == name && name.find_first_of("@\n\r") == StringRef::npos;
}

}  // namespace

void inline_marker_wrappers(Module& module) {
  // Such as the one in wave_markers.h, whose callers say whether it enters or exits.
  inline_each(module, [](Function& function) {
    return function.hasFnAttribute(Attribute::AlwaysInline) &&
           any_of(instructions(function), writes_parameter);
  });
  const auto takes_name = [](Function& function) {
    return any_of(instructions(function), names_with_parameter);
  };
  for (int depth = 0; depth < kDeepestWrapper; ++depth) {
    if (!inline_each(module, takes_name)) break;
  }
}

void replace_named_markers(Module& module, Boundary boundary, bool is_last_chance) {
  for (Function& function : module) {
    for (Instruction& instruction : make_early_inc_range(instructions(function))) {
      const NamingCall* call = as_naming_call(instruction);
      if (call == nullptr) continue;
      // An exit ends the innermost scope, whatever name it gives.
      StringRef name;
      const bool needs_name = call->flags != kExit;
      if (needs_name && !getConstantStringInfo(origin_of(instruction.getOperand(0)), name)) {
        if (!is_last_chance) continue;
        report_error(instruction, "a marker's name must be known when compiling: use a literal");
      } else if (needs_name && !fits_funcmap(name)) {
        report_error(instruction, "the marker name '" + name +
                                      "' cannot be empty, hold '@' or a line break, or have a "
                                      "space at either end");
      } else {
        Site site{&instruction, call->flags, {call->kind, name.str()}};
        if (call->has_data) site.data = instruction.getOperand(1);
        insert_placeholder(site, boundary);
      }
      instruction.eraseFromParent();
    }
  }
}

Value* own_word_of(Instruction& instruction) {
  const StringRef name = callee_name(instruction);
  if (name == "llvm.amdgcn.s.ttracedata") return instruction.getOperand(0);
  if (name != "llvm.amdgcn.s.ttracedata.imm") return nullptr;
  // The hardware keeps 8 bits.
  const uint8_t word = cast<ConstantInt>(instruction.getOperand(0))->getZExtValue();
  return ConstantInt::get(Type::getInt32Ty(instruction.getContext()), word);
}

KnownBits known_bits(Value* word, int depth) {
  word = origin_of(word);
  if (const auto* constant = dyn_cast<ConstantInt>(word)) {
    return KnownBits::makeConstant(constant->getValue());
  }
  const auto* operation = dyn_cast<BinaryOperator>(word);
  if (operation == nullptr || depth == 0) return {32};
  const auto operand = [&](unsigned index) {
    return known_bits(operation->getOperand(index), depth - 1);
  };
  if (operation->getOpcode() == Instruction::Or) return operand(0) | operand(1);
  if (operation->getOpcode() == Instruction::Shl) return KnownBits::shl(operand(0), operand(1));
  return {32};
}

}  // namespace waveprof::marker_pass
