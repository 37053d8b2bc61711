#include "function_size.h"

#include <llvm/Analysis/CFG.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/InstIterator.h>

#include "placeholders.h"

namespace waveprof::marker_pass {
namespace {

using namespace llvm;

unsigned weight_of(Instruction& instruction) {
  const StringRef callee = callee_name(instruction);
  for (const char* matrix : {".mfma.", ".smfmac.", ".wmma.", ".swmmac."}) {
    if (callee.starts_with("llvm.amdgcn.") && callee.contains(matrix)) return 16;
  }
  if (callee.starts_with("llvm.amdgcn.ds.")) return 4;
  unsigned weight = 0;
  for (const Access& access : accesses_of(instruction)) {
    weight += access.memory == Memory::kLds ? 4 : 10;
  }
  return std::max(weight, 1U);
}

unsigned size_of(Instruction& instruction, const Settings& settings) {
  if (is_bookkeeping(instruction) || read_placeholder(instruction)) return 0;
  return settings.weighs_instructions ? weight_of(instruction) : 1;
}

}  // namespace

bool scope_exceeds_threshold(const Site& entry, const Settings& settings) {
  uint64_t size = 1;  // the return
  SmallPtrSet<BasicBlock*, 16> seen;
  for (SmallVector<Instruction*> starts{entry.before->getNextNode()}; !starts.empty();) {
    for (Instruction* next = starts.pop_back_val(); next != nullptr; next = next->getNextNode()) {
      const std::optional<Site> site = read_placeholder(*next);
      if (site && site->label.key() == entry.label.key()) break;
      size += size_of(*next, settings);
      if (size > settings.function_threshold) return true;
      if (!next->isTerminator()) continue;
      for (BasicBlock* block : successors(next)) {
        if (seen.insert(block).second) starts.push_back(&block->front());
      }
    }
  }
  return false;
}

bool SizeForecast::may_exceed_threshold(Function& function) {
  return greatest_size(function) > settings_.function_threshold;
}

// Every call may be inlined, and a loop may be unrolled without bound.
uint64_t SizeForecast::greatest_size(Function& function) {
  const uint64_t large = uint64_t{settings_.function_threshold} + 1;
  if (function.isDeclaration()) return 0;
  const auto [known, is_new] = known_.try_emplace(&function, large);
  if (!is_new) return known->second;

  SmallVector<std::pair<const BasicBlock*, const BasicBlock*>> loops;
  FindFunctionBackedges(function, loops);
  if (!loops.empty()) return large;
  uint64_t size = 0;
  for (Instruction& instruction : instructions(function)) {
    size += size_of(instruction, settings_);
    const auto* call = dyn_cast<CallInst>(&instruction);
    if (call != nullptr && call->getCalledFunction() != nullptr) {
      size += greatest_size(*call->getCalledFunction());
    }
  }
  return known->second = std::min(size, large);
}

}  // namespace waveprof::marker_pass
