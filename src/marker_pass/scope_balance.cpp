#include "scope_balance.h"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/IR/CFG.h>

#include "placeholders.h"
#include "user_markers.h"

namespace waveprof::marker_pass {

using namespace llvm;

bool ScopeBalance::is_balanced(Function& function) {
  const std::optional<Effect> effect = effect_of(function);
  return effect && effect->in_the_end == 0 && effect->lowest == 0;
}

// A recursive call, and one into another file, are taken to have no effect.
std::optional<ScopeBalance::Effect> ScopeBalance::effect_of(Function& function) {
  const auto [known, is_new] = known_.try_emplace(&function, Effect());
  if (is_new && !function.isDeclaration()) known->second = follow_paths(function);
  return known->second;
}

std::optional<ScopeBalance::Effect> ScopeBalance::effect_of(Instruction& instruction) {
  uint32_t flags = 0;
  const auto* call = dyn_cast<CallInst>(&instruction);
  if (const std::optional<Site> site = read_placeholder(instruction)) {
    flags = site->flags;
  } else if (Value* word = own_word_of(instruction)) {
    flags = known_bits(word).One.getZExtValue();
  } else if (call != nullptr && call->getCalledFunction() != nullptr) {
    return effect_of(*call->getCalledFunction());
  }
  const int after_exit = (flags & kExit) != 0 ? -1 : 0;
  return Effect{after_exit + ((flags & kEnter) != 0 ? 1 : 0), after_exit};
}

std::optional<ScopeBalance::Effect> ScopeBalance::follow_paths(Function& function) {
  // The open scopes at the start of each block. Null stands for the return.
  DenseMap<const BasicBlock*, int> depths{{&function.getEntryBlock(), 0}};
  int lowest = 0;
  for (BasicBlock* block : depth_first(&function)) {
    int depth = depths.lookup(block);
    for (Instruction& instruction : *block) {
      const std::optional<Effect> effect = effect_of(instruction);
      if (!effect) return std::nullopt;
      lowest = std::min(lowest, depth + effect->lowest);
      depth += effect->in_the_end;
    }
    const auto agrees = [&](const BasicBlock* next) {
      return depths.try_emplace(next, depth).first->second == depth;
    };
    if (!all_of(successors(block), agrees)) return std::nullopt;
    if (isa<ReturnInst>(block->getTerminator()) && !agrees(nullptr)) return std::nullopt;
  }
  return Effect{depths.lookup(nullptr), lowest};
}

}  // namespace waveprof::marker_pass
