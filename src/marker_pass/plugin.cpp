// The plugin's entry point and its two passes. The early one runs before inlining, and leaves
// placeholders. The late one runs after optimisation, and writes the markers and the funcmap.
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/TargetParser/Triple.h>
#include <llvm/Transforms/Vectorize/LoadStoreVectorizer.h>
#if LLVM_VERSION_MAJOR >= 22
#include <llvm/Plugins/PassPlugin.h>
#else
#include <llvm/Passes/PassPlugin.h>
#endif

#include "automatic_points.h"
#include "emitter.h"
#include "function_markers.h"
#include "placeholders.h"
#include "user_markers.h"

namespace waveprof::marker_pass {
namespace {

using namespace llvm;

// Bitcode can go through the compiler a second time.
constexpr StringLiteral kAlreadyMarked = "sqtt.marked";

bool is_to_be_marked(const Module& module) {
  return Triple(module.getTargetTriple()).isAMDGCN() &&
         module.getNamedMetadata(kAlreadyMarked) == nullptr;
}

// The placeholders, and the program's own s_ttracedata. An exit and the entry straight after it
// become one marker. Their instructions are added to `replaced`.
Sites find_written_markers(Function& function, std::vector<Instruction*>& replaced) {
  Sites sites;
  for (Instruction& instruction : instructions(function)) {
    std::optional<Site> site = read_placeholder(instruction);
    if (Value* word = own_word_of(instruction)) site = Site{&instruction, 0, {}, word};
    if (!site) continue;
    replaced.push_back(&instruction);
    if (site->flags == kExit) site->label = {};
    if (site->flags == kEnter && !sites.empty() && sites.back().flags == kExit &&
        next_work(*sites.back().before) == &instruction) {
      sites.pop_back();
      site->flags |= kExit;
    }
    sites.push_back(std::move(*site));
  }
  return sites;
}

bool has_assembly_with(Module& module, StringRef text) {
  return any_of(module, [&](Function& function) {
    return any_of(instructions(function), [&](const Instruction& instruction) {
      return programs_assembly(instruction).contains(text);
    });
  });
}

Error write_markers(Module& module, const Sites& sites, const Chip& chip,
                    const Settings& settings) {
  const MarkerLayout layout{chip.wave_size, chip.clock_register ? settings.clock_bits : 0,
                            settings.clock_shift};
  const auto has_payload = [](const Site& site) { return site.label.payload_words > 0; };
  if (layout.clock_bits > 0 &&
      (any_of(sites, has_payload) || has_assembly_with(module, "extra_payload_count"))) {
    return createStringError(
        "SQTT_SHADER_CLOCK_BITS must be 0 for markers with data, and for SQTT_TRACE_ADDRESSES");
  }
  Expected<Ids> ids = assign_ids(sites, layout);
  if (!ids) return ids.takeError();

  const bool keeps_m0 = has_assembly_with(module, "m0");
  std::map<Function*, Emitter> emitters;
  for (const Site& site : sites) {
    Function& function = *site.before->getFunction();
    Emitter& emitter =
        emitters.try_emplace(&function, function, chip, settings, layout, keeps_m0).first->second;
    emitter.emit(site, site.label.kind != 0 ? ids->at(site.label) : 0);
  }
  write_funcmap(module, *ids, layout);
  return Error::success();
}

void finish_markers(Module& module, const Settings& settings) {
  Sites sites;
  std::vector<Instruction*> replaced;
  for (Function& function : module) {
    const unsigned wave_size = chip_of(function).value_or(Chip()).wave_size;
    append_range(sites, find_automatic_points(function, settings, wave_size));
    append_range(sites, find_written_markers(function, replaced));
  }
  if (sites.empty()) return;

  const Function& marked = *sites[0].before->getFunction();
  const std::optional<Chip> chip = chip_of(marked);
  if (!chip) {
    // Not an error, because one command may compile for several chips.
    module.getContext().diagnose(DiagnosticInfoUnsupported(
        marked, "the code for " + chip_name(marked) + " gets no markers: they need gfx9 to gfx120x",
        {}, DS_Warning));
  } else if (Error error = write_markers(module, sites, *chip, settings)) {
    module.getContext().emitError(toString(std::move(error)));
  }
  for (Instruction* instruction : replaced) instruction->eraseFromParent();
}

// The code generator merges neighbouring loads and stores, which it cannot do across markers. So
// that the marked operations are those that would have run, they are merged first.
void merge_accesses(Module& module, ModuleAnalysisManager& analyses) {
  auto& of_functions = analyses.getResult<FunctionAnalysisManagerModuleProxy>(module).getManager();
  for (Function& function : module) {
    if (function.isDeclaration() || function.hasOptNone()) continue;
    of_functions.invalidate(function, PreservedAnalyses::none());
    LoadStoreVectorizerPass().run(function, of_functions);
  }
}

struct EarlyPass : PassInfoMixin<EarlyPass> {
  static bool isRequired() { return true; }

  PreservedAnalyses run(Module& module, ModuleAnalysisManager&) {
    if (!is_to_be_marked(module)) return PreservedAnalyses::all();
    // The late pass reports what is wrong with them.
    if (const std::optional<Settings> settings = expectedToStdOptional(read_settings())) {
      inline_marker_wrappers(module);
      replace_named_markers(module, settings->boundary, /*is_last_chance=*/false);
      mark_functions_before_inlining(module, *settings);
    }
    return PreservedAnalyses::none();
  }
};

struct LatePass : PassInfoMixin<LatePass> {
  static bool isRequired() { return true; }

  PreservedAnalyses run(Module& module, ModuleAnalysisManager& analyses) {
    if (!is_to_be_marked(module)) return PreservedAnalyses::all();
    Expected<Settings> settings = read_settings();
    if (!settings) {
      module.getContext().emitError(toString(settings.takeError()));
      return PreservedAnalyses::all();
    }
    replace_named_markers(module, settings->boundary, /*is_last_chance=*/true);
    mark_functions_after_inlining(module, *settings);
    if (settings->accesses_per_marker > 0 || settings->traces_memory || settings->traces_lds) {
      merge_accesses(module, analyses);
    }
    finish_markers(module, *settings);
    module.getOrInsertNamedMetadata(kAlreadyMarked);
    return PreservedAnalyses::none();
  }
};

// The callbacks' other parameters differ between versions of LLVM.
void add_passes(PassBuilder& builder) {
  builder.registerPipelineEarlySimplificationEPCallback(
      [](ModulePassManager& passes, auto...) { passes.addPass(EarlyPass()); });
  builder.registerOptimizerLastEPCallback(
      [](ModulePassManager& passes, auto...) { passes.addPass(LatePass()); });
}

}  // namespace
}  // namespace waveprof::marker_pass

extern "C" llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "waveprof-markers", LLVM_VERSION_STRING,
          waveprof::marker_pass::add_passes};
}
