#include "site.h"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Support/CommandLine.h>

namespace waveprof::marker_pass {

using namespace llvm;

bool is_kernel(const Function& function) {
  return function.getCallingConv() == CallingConv::AMDGPU_KERNEL;
}

// Clang's driver passes this option exactly when nothing else can refer to the module's symbols.
bool is_whole_code_object() {
  const cl::Option* option = cl::getRegisteredOptions().lookup("amdgpu-internalize-symbols");
  return option != nullptr && option->getNumOccurrences() > 0;
}

StringRef callee_name(const Instruction& instruction) {
  const auto* call = dyn_cast<CallInst>(&instruction);
  const Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
  return callee != nullptr ? callee->getName() : "";
}

bool is_bookkeeping(const Instruction& instruction) {
  const auto* intrinsic = dyn_cast<IntrinsicInst>(&instruction);
  return isa<PHINode, AllocaInst, UnreachableInst>(instruction) ||
         (intrinsic != nullptr && intrinsic->isAssumeLikeIntrinsic());
}

Instruction* next_work(Instruction& instruction) {
  Instruction* next = instruction.getNextNode();
  while (!next->isTerminator() && is_bookkeeping(*next)) next = next->getNextNode();
  return next;
}

Instruction* start_of_body(Function& function) {
  BasicBlock& entry = function.getEntryBlock();
  for (Instruction& instruction : make_early_inc_range(drop_begin(entry))) {
    const auto* variable = dyn_cast<AllocaInst>(&instruction);
    if (variable == nullptr || !variable->isStaticAlloca()) continue;
    const auto start = entry.getFirstNonPHIOrDbgOrAlloca();
    if (start->comesBefore(variable)) instruction.moveBefore(entry, start);
  }
  return &*entry.getFirstNonPHIOrDbgOrAlloca();
}

std::string source_suffix(const Function& function) {
  const DISubprogram* definition = function.getSubprogram();
  if (definition == nullptr) return "";
  return ("@" + definition->getFilename() + ":" + Twine(definition->getLine())).str();
}

std::string source_suffix(const Instruction& instruction) {
  std::string text;
  for (const DILocation* at = instruction.getDebugLoc(); at != nullptr; at = at->getInlinedAt()) {
    text += ((text.empty() ? "@" : " -> ") + at->getFilename() + ":" + Twine(at->getLine())).str();
  }
  return text;
}

void report_error(const Instruction& instruction, const Twine& message) {
  instruction.getContext().diagnose(
      DiagnosticInfoUnsupported(*instruction.getFunction(), message, instruction.getDebugLoc()));
}

}  // namespace waveprof::marker_pass
