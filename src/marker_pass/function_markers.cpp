#include "function_markers.h"

#include <cxxabi.h>
#include <llvm/ADT/SCCIterator.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Analysis/CallGraph.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

#include "function_size.h"
#include "placeholders.h"
#include "scope_balance.h"

namespace waveprof::marker_pass {
namespace {

using namespace llvm;

constexpr StringLiteral kHasMarkers = "sqtt-has-markers";

// HIP's own functions, such as sin(), wrap these and get the markers.
bool is_in_device_library(const Function& function) {
  return function.getName().starts_with("__ockl") || function.getName().starts_with("__ocml");
}

bool can_have_markers(const Function& function) {
  return !function.isDeclaration() && !is_kernel(function) && !is_in_device_library(function) &&
         !function.hasFnAttribute(Attribute::Naked) &&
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

// The funcmap has symbols. But the demangler of most systems does not know C++20's constraints.
std::string name_of(const Function& function) {
  const std::string symbol = function.getName().str();
  const std::unique_ptr<char, decltype(&std::free)> readable(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  return readable != nullptr ? symbol : demangle(symbol);
}

// The placeholders let memory operations pass, because most of them will be removed again.
void mark(Function& function) {
  ReturnInst* end = only_return(function);
  if (end == nullptr) return;
  const Label label{Label::kFunction, name_of(function) + source_suffix(function)};
  Instruction* start = start_of_body(function);
  insert_placeholder({start, kEnter, label}, Boundary::kNone);
  if (DISubprogram* definition = function.getSubprogram()) {
    start->getPrevNode()->setDebugLoc(
        DILocation::get(function.getContext(), definition->getLine(), 0, definition));
  }
  insert_placeholder({end, kExit, label}, Boundary::kNone);
  function.addFnAttr(kHasMarkers);
}

// A function keeps its markers in all of its copies or in none, so that its count is whole.
void unmark_small_functions(Module& module, const Settings& settings) {
  Sites sites;
  for (Function& function : module) {
    for (Instruction& instruction : instructions(function)) {
      std::optional<Site> site = read_placeholder(instruction);
      if (site && site->label.kind == Label::kFunction) sites.push_back(std::move(*site));
    }
  }
  StringSet<> large;
  for (const Site& site : sites) {
    if (site.flags == kEnter && !large.contains(site.label.text) &&
        scope_exceeds_threshold(site, settings)) {
      large.insert(site.label.text);
    }
  }
  for (const Site& site : sites) {
    if (!large.contains(site.label.text)) site.before->eraseFromParent();
  }
}

}  // namespace

// An exit after a recursive call would keep the compiler from turning the recursion into a loop,
// and a GPU's small stack could then overflow. So recursive functions wait until after that.
void mark_functions_before_inlining(Module& module, const Settings& settings) {
  if (settings.function_threshold == 0) return;
  const auto cycles = find_recursion(module);
  ScopeBalance balance;
  SizeForecast forecast(settings);
  for (Function& function : module) {
    if (can_have_markers(function) && !cycles.contains(&function) &&
        forecast.may_exceed_threshold(function) && balance.is_balanced(function)) {
      mark(function);
    }
  }
}

void mark_functions_after_inlining(Module& module, const Settings& settings) {
  if (settings.function_threshold == 0) return;
  const auto cycles = find_recursion(module);
  ScopeBalance balance;
  for (Function& function : module) {
    if (can_have_markers(function) && !function.hasFnAttribute(kHasMarkers) &&
        balance.is_balanced(function) && !ends_with_call_into(function, cycles.lookup(&function))) {
      mark(function);
    }
  }
  unmark_small_functions(module, settings);
}

}  // namespace waveprof::marker_pass
