#include "placeholders.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>

namespace waveprof::marker_pass {
namespace {

using namespace llvm;

// It is followed by a digit for the flags, the label's kind, and the label's text.
constexpr StringLiteral kPlaceholder = "; sqtt placeholder ";

StringRef assembly_of(const Instruction& instruction) {
  const auto* call = dyn_cast<CallInst>(&instruction);
  if (call == nullptr || !call->isInlineAsm()) return "";
  return cast<InlineAsm>(call->getCalledOperand())->getAsmString();
}

}  // namespace

StringRef programs_assembly(const Instruction& instruction) {
  const StringRef text = assembly_of(instruction);
  return text.starts_with(kPlaceholder) ? "" : text;
}

CallInst* insert_assembly(Instruction* before, const std::string& text, StringRef constraints,
                          ArrayRef<Value*> operands) {
  IRBuilder<> builder(before);
  const SmallVector<Type*> types(operands.size(), builder.getInt32Ty());
  Type* result = constraints.starts_with("=") ? builder.getInt32Ty() : builder.getVoidTy();
  FunctionType* type = FunctionType::get(result, types, /*isVarArg=*/false);
  CallInst* call = builder.CreateCall(
      InlineAsm::get(type, text, constraints, /*hasSideEffects=*/true), operands);
  call->setConvergent();
  call->setCannotMerge();
  call->setDoesNotThrow();
  call->addFnAttr(Attribute::WillReturn);
  // After anything that may write to memory, the compiler gives up scalar loads.
  if (!constraints.contains("~{memory}")) call->setOnlyAccessesInaccessibleMemory();
  return call;
}

void insert_placeholder(const Site& site, Boundary boundary) {
  const std::string text =
      (kPlaceholder + Twine(site.flags) + Twine(site.label.kind) + site.label.text).str();
  SmallVector<StringRef> constraints;
  SmallVector<Value*> operands;
  if (site.data != nullptr) {
    constraints.push_back("v");
    operands.push_back(site.data);
  }
  if (boundary != Boundary::kNone) constraints.push_back("~{memory}");
  insert_assembly(site.before, text, join(constraints, ","), operands);
}

std::optional<Site> read_placeholder(Instruction& instruction) {
  StringRef text = assembly_of(instruction);
  if (!text.consume_front(kPlaceholder)) return std::nullopt;
  Site site{&instruction, static_cast<uint32_t>(text[0] - '0'), {text[1], text.substr(2).str()}};
  if (const auto& call = cast<CallInst>(instruction); !call.arg_empty()) {
    site.data = call.getArgOperand(0);
    site.label.payload_words = 1;
  }
  return site;
}

}  // namespace waveprof::marker_pass
