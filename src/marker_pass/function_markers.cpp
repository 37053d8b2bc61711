#include "function_markers.h"

#include <llvm/ADT/SCCIterator.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Analysis/CallGraph.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

#include "placeholders.h"
#include "scope_balance.h"

namespace waveprof::marker_pass {
namespace {

using namespace llvm;

// On a function that has markers. It holds their label, since the function may be renamed.
constexpr StringLiteral kMarkedAs = "sqtt-marked-as";

unsigned weight_of(const Instruction& instruction) {
  const StringRef callee = callee_name(instruction);
  for (const char* matrix : {".mfma.", ".smfmac.", ".wmma.", ".swmmac."}) {
    if (callee.starts_with("llvm.amdgcn.") && callee.contains(matrix)) return 16;
  }
  if (callee.starts_with("llvm.amdgcn.ds.")) return 4;
  const Value* pointer = getLoadStorePointerOperand(&instruction);
  const std::optional<Memory> memory = pointer != nullptr ? memory_of(pointer) : std::nullopt;
  if (!memory) return 1;
  return memory == Memory::kLds ? 4 : 10;
}

bool exceeds_threshold(Function& function, const Settings& settings) {
  uint64_t size = 0;
  for (Instruction& instruction : instructions(function)) {
    if (is_bookkeeping(instruction) || read_placeholder(instruction)) continue;
    size += settings.weighs_instructions ? weight_of(instruction) : 1;
  }
  return size > settings.function_threshold;
}

bool can_have_markers(const Function& function) {
  // The device library's queries, such as of a thread's index, fold away once they are inlined.
  return !function.isDeclaration() && !is_kernel(function) &&
         !function.hasFnAttribute(Attribute::Naked) &&
         !function.getName().starts_with("__ockl_get_") &&
         none_of(function,
                 [](const BasicBlock& block) { return block.getTerminatingMustTailCall(); });
}

using Cycle = SmallPtrSet<const Function*, 4>;

// For each recursive function, those that it calls itself through.
DenseMap<const Function*, Cycle> find_recursion(Module& module) {
  DenseMap<const Function*, Cycle> cycles;
  CallGraph graph(module);
  for (auto group = scc_begin(&graph); !group.isAtEnd(); ++group) {
    if (!group.hasCycle()) continue;
    Cycle cycle;
    for (const CallGraphNode* node : *group) cycle.insert(node->getFunction());
    for (const Function* function : cycle) cycles[function] = cycle;
  }
  return cycles;
}

bool ends_with_call_into(Function& function, const Cycle& cycle) {
  return any_of(instructions(function), [&](Instruction& instruction) {
    const auto* call = dyn_cast<CallInst>(&instruction);
    if (call == nullptr || !call->isTailCall() || !cycle.contains(call->getCalledFunction())) {
      return false;
    }
    const Instruction* next = next_work(instruction);
    if (next->isTerminator() && next->getNumSuccessors() == 1) {
      next = &*next->getSuccessor(0)->getFirstInsertionPt();
    }
    return isa<ReturnInst>(next);
  });
}

// Lanes that leave by different returns would each make the wave write an exit, so the returns are
// joined first. Null for a function that never returns.
ReturnInst* only_return(Function& function) {
  SmallVector<ReturnInst*> returns;
  for (BasicBlock& block : function) {
    if (auto* found = dyn_cast<ReturnInst>(block.getTerminator())) returns.push_back(found);
  }
  if (returns.size() <= 1) return returns.empty() ? nullptr : returns[0];

  BasicBlock* end = BasicBlock::Create(function.getContext(), "sqtt.return", &function);
  IRBuilder<> builder(end);
  builder.SetCurrentDebugLocation(returns.back()->getDebugLoc());
  Type* type = function.getReturnType();
  PHINode* result = type->isVoidTy() ? nullptr : builder.CreatePHI(type, returns.size());
  for (ReturnInst* old : returns) {
    if (result != nullptr) result->addIncoming(old->getReturnValue(), old->getParent());
    IRBuilder<>(old).CreateBr(end);
    old->eraseFromParent();
  }
  return result != nullptr ? builder.CreateRet(result) : builder.CreateRetVoid();
}

void mark(Function& function, Boundary boundary) {
  ReturnInst* end = only_return(function);
  if (end == nullptr) return;
  const Label label{Label::kFunction, function.getName().str() + source_suffix(function)};
  Instruction* start = start_of_body(function);
  insert_placeholder({start, kEnter, label}, boundary);
  if (DISubprogram* definition = function.getSubprogram()) {
    start->getPrevNode()->setDebugLoc(
        DILocation::get(function.getContext(), definition->getLine(), 0, definition));
  }
  insert_placeholder({end, kExit, label}, boundary);
  function.addFnAttr(kMarkedAs, label.text);
}

// Also from the copies that were inlined.
void remove_markers(Module& module, const StringSet<>& labels) {
  for (Function& function : module) {
    for (Instruction& instruction : make_early_inc_range(instructions(function))) {
      const std::optional<Site> site = read_placeholder(instruction);
      if (site && site->label.kind == Label::kFunction && labels.contains(site->label.text)) {
        instruction.eraseFromParent();
      }
    }
  }
}

}  // namespace

// An exit after a recursive call would keep the compiler from turning the recursion into a loop,
// and a GPU's small stack could then overflow. So recursive functions wait until after that.
void mark_functions_before_inlining(Module& module, const Settings& settings) {
  if (settings.function_threshold == 0) return;
  const auto cycles = find_recursion(module);
  ScopeBalance balance;
  for (Function& function : module) {
    if (can_have_markers(function) && !cycles.contains(&function) &&
        exceeds_threshold(function, settings) && balance.is_balanced(function)) {
      mark(function, settings.boundary);
    }
  }
}

void mark_functions_after_inlining(Module& module, const Settings& settings) {
  if (settings.function_threshold == 0) return;
  const auto cycles = find_recursion(module);
  ScopeBalance balance;
  StringSet<> too_small;
  for (Function& function : module) {
    if (!can_have_markers(function)) continue;
    const bool is_large = exceeds_threshold(function, settings);
    if (function.hasFnAttribute(kMarkedAs)) {
      if (!is_large) too_small.insert(function.getFnAttribute(kMarkedAs).getValueAsString());
    } else if (is_large && balance.is_balanced(function) &&
               !ends_with_call_into(function, cycles.lookup(&function))) {
      mark(function, settings.boundary);
    }
  }
  remove_markers(module, too_small);
}

}  // namespace waveprof::marker_pass
