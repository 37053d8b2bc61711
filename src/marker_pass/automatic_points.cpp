#include "automatic_points.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include "placeholders.h"

namespace waveprof::marker_pass {
namespace {

using namespace llvm;

Site point(Instruction* before, std::string name) {
  return {before, 0, {Label::kPoint, std::move(name)}};
}

// A marker follows each group of loads, and each group of stores and atomics.
void add_memory_points(BasicBlock& block, const Settings& settings, Sites& sites) {
  Instruction* last = nullptr;
  bool are_loads = false;
  uint32_t count = 0;
  uint32_t gap = 0;
  const auto end_group = [&] {
    if (std::exchange(count, 0) == 0) return;
    sites.push_back(point(last->getNextNode(), are_loads ? "vmem_load" : "vmem_store"));
  };
  for (Instruction& instruction : block) {
    for (const Access& access : accesses_of(instruction)) {
      if (access.memory != Memory::kGlobal) continue;
      const bool is_load = access.kind == Access::Kind::kLoad;
      if (is_load != are_loads || gap > settings.longest_gap) end_group();
      last = &instruction;
      are_loads = is_load;
      gap = 0;
      if (++count == settings.accesses_per_marker) end_group();
    }
    if (&instruction != last && !is_bookkeeping(instruction)) ++gap;
  }
  end_group();
}

// A barrier has two halves, which gfx12 can run apart.
struct BarrierHalves {
  bool signals = false;
  bool waits = false;
};

BarrierHalves halves_of(const Instruction& instruction) {
  const StringRef callee = callee_name(instruction);
  BarrierHalves halves{callee.starts_with("llvm.amdgcn.s.barrier.signal"),
                       callee == "llvm.amdgcn.s.barrier.wait"};
  SmallVector<StringRef> words;
  SplitString(programs_assembly(instruction), words, " \t\n\r;");
  if (callee == "llvm.amdgcn.s.barrier" || is_contained(words, "s_barrier")) return {true, true};
  halves.signals |= is_contained(words, "s_barrier_signal");
  halves.waits |= is_contained(words, "s_barrier_wait");
  return halves;
}

void add_barrier_points(BasicBlock& block, Sites& sites) {
  const Instruction* paired_wait = nullptr;
  for (Instruction& instruction : block) {
    const auto [signals, waits] = halves_of(instruction);
    if (waits && &instruction != paired_wait) {
      sites.push_back(point(&instruction, signals ? "barrier" : "barrier_wait"));
    } else if (signals) {
      Instruction* next = next_work(instruction);
      const BarrierHalves following = halves_of(*next);
      const bool is_pair = following.waits && !following.signals;
      if (is_pair) paired_wait = next;
      sites.push_back(point(instruction.getNextNode(), is_pair ? "barrier" : "barrier_signal"));
    }
  }
}

// Each operation has an id of its own.
void add_address_traces(Function& function, const Settings& settings, unsigned wave_size,
                        Sites& sites) {
  const StringRef file = function.getParent()->getSourceFileName();
  for (Instruction& instruction : instructions(function)) {
    for (const Access& access : accesses_of(instruction)) {
      const bool is_wanted =
          access.memory == Memory::kLds ? settings.traces_lds : settings.traces_memory;
      if (!is_wanted || access.trace_name.empty()) continue;
      Site site =
          point(&instruction, "addr_trace_" + access.trace_name + source_suffix(instruction));
      site.label.payload_words = access.payload_words(wave_size);
      site.label.instance = (file + " " + function.getName() + " " + Twine(sites.size())).str();
      site.traced = access;
      sites.push_back(std::move(site));
    }
  }
}

}  // namespace

Sites find_automatic_points(Function& function, const Settings& settings, unsigned wave_size) {
  Sites sites;
  for (BasicBlock& block : function) {
    if (settings.accesses_per_marker > 0) add_memory_points(block, settings, sites);
    if (settings.marks_barriers) add_barrier_points(block, sites);
  }
  if (settings.traces_memory || settings.traces_lds) {
    add_address_traces(function, settings, wave_size, sites);
  }
  return sites;
}

}  // namespace waveprof::marker_pass
