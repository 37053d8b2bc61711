#include "binary/patch/module_plan.h"

#include <elf.h>
#include <malloc.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "binary/debug_file.h"
#include "binary/debug_info.h"
#include "binary/patch/function_names.h"

namespace waveprof::binary::patch {
namespace {

std::string_view describe(Hazard hazard, bool time_calls) {
  switch (hazard) {
    case Hazard::kNotCalled:
      return "it is entered without a call";
    case Hazard::kUndecodable:
      return "it holds bytes that are not instructions";
    case Hazard::kReadsReturnAddress:
      return time_calls ? "it reads its return address" : "";
    case Hazard::kPassesReturnAddress:
      return time_calls ? "it ends by jumping to code that reads its return address" : "";
    default:
      return "";
  }
}

std::string_view linkage_of(const Symbol& symbol) {
  if (symbol.binding == STB_GNU_UNIQUE) return "unique";
  if (symbol.binding == STB_WEAK) return "weak";
  return symbol.binding == STB_LOCAL ? "local" : "global";
}

// Decoding a large library takes seconds, and its symbols alone may show that nothing matches.
bool may_match(const Selection& selection, const ElfFile& file, const std::string& path) {
  if (selection.every_library || selection.listed) return true;
  const bool by_module = !selection.module_include.empty() || !selection.module_restrict.empty();
  if (by_module && (any_found_in(selection.module_include, file_name(path)) ||
                    any_found_in(selection.module_restrict, file_name(path)) ||
                    file.find_section(".debug_line") != nullptr)) {
    return true;
  }
  const auto matches = [&](const std::string& name) {
    return any_found_in(selection.function_include, name) ||
           any_found_in(selection.function_restrict, name);
  };
  if (selection.function_include.empty() && selection.function_restrict.empty()) return false;
  for (const auto table : {ElfFile::Table::kDynamic, ElfFile::Table::kFull}) {
    for (const Symbol& symbol : file.symbols(table)) {
      if (symbol.type != STT_FUNC || symbol.section == SHN_UNDEF) continue;
      const Prototype prototype = prototype_of_symbol(symbol.name);
      if (matches(prototype.name)) return true;
      if (!prototype.arguments.empty() && matches(prototype.name + prototype.arguments)) {
        return true;
      }
    }
  }
  return matches(file_name(path) + "+0x");
}

// Planning fills several times a module's size with small objects, and a sixth of its time would go
// to faulting their pages in. So the heap is grown at once, in huge pages.
void prepare_heap(const ElfFile& file) {
  constexpr size_t kSmallFileBytes = 1 << 20;
  constexpr int kHeapBytes = 24 << 20;
  if (file.bytes().size() < kSmallFileBytes) return;
  mallopt(M_MMAP_THRESHOLD, kHeapBytes + kPageBytes);
  mallopt(M_TRIM_THRESHOLD, 2 * kHeapBytes);
  void* heap = std::aligned_alloc(kPageBytes, kHeapBytes - kPageBytes);
  madvise(heap, kHeapBytes - kPageBytes, MADV_HUGEPAGE);
  std::free(heap);
}

class Planner {
 public:
  Planner(const ElfFile& file, const ElfFile& described, const std::string& path,
          const ProbeOptions& options, bool is_dependency)
      : options_(options),
        selection_(options.selection),
        is_dependency_(is_dependency),
        file_name_(file_name(path)),
        map_(file, &file == &described ? std::vector<Symbol>()
                                       : described.symbols(ElfFile::Table::kFull)),
        debug_info_(described),
        builder_(map_),
        plan_{.path = path} {
    if (options.labels.result || options.labels.arguments) {
      types_ = prototypes_from_dwarf(described);
    }
  }

  ModulePlan run() {
    const std::vector<Function>& functions = map_.functions();
    name_functions();
    for (size_t index = 0; index < functions.size(); ++index) {
      measure(functions[index], plan_.functions[index]);
      select(functions[index], plan_.functions[index]);
    }
    std::vector<size_t> cramped;
    for (size_t index = 0; index < functions.size(); ++index) {
      FunctionInfo& info = plan_.functions[index];
      const bool spares_bytes = has_cramped_neighbour(index);
      if (!info.has_probes()) {
        builder_.skip(functions[index], spares_bytes);
      } else if (!place(functions[index], info, spares_bytes)) {
        cramped.push_back(index);
      }
    }
    for (const size_t index : cramped) {
      FunctionInfo& info = plan_.functions[index];
      if (place(functions[index], info, false)) continue;
      info.can_be_patched = info.is_timed = info.is_covered = false;
      info.is_incomplete = true;
      info.reason = "there is no room for a jump at its entry";
    }
    plan_.tally.functions = functions.size();
    for (const FunctionInfo& info : plan_.functions) {
      plan_.tally.patched += info.has_probes();
      plan_.tally.incomplete += info.is_incomplete;
    }
    plan_.image = builder_.finish(options_.runtime, options_.environment);
    return std::move(plan_);
  }

 private:
  void name_functions() {
    std::vector<Prototype> prototypes;
    prototypes.reserve(map_.functions().size());
    for (const Function& function : map_.functions()) {
      prototypes.push_back(
          function.symbol() != nullptr
              ? prototype_of_symbol(function.symbol()->name)
              : Prototype{.name = fmt::format("{}+{:#x}", file_name_, function.start())});
    }
    // Overloads keep their arguments, or their calls would be added up under one name.
    std::unordered_map<std::string_view, std::string_view> arguments_of;
    std::set<std::string_view> overloaded;
    for (const Prototype& prototype : prototypes) {
      if (prototype.arguments.empty()) continue;
      const auto known = arguments_of.try_emplace(prototype.name, prototype.arguments).first;
      if (known->second != prototype.arguments) overloaded.insert(prototype.name);
    }
    plan_.functions.resize(prototypes.size());
    for (size_t index = 0; index < prototypes.size(); ++index) {
      FunctionInfo& info = plan_.functions[index];
      info.address = map_.functions()[index].start();
      label(info, prototypes[index], overloaded.contains(prototypes[index].name));
    }
  }

  void label(FunctionInfo& info, Prototype prototype, bool is_overloaded) {
    const Labels& labels = options_.labels;
    const bool needs_source =
        options_.describe || labels.file || labels.line || selection_.names_modules();
    const SourceLine source = needs_source ? own_line(info.address) : SourceLine();
    if (const auto known = types_.find(info.address); known != types_.end()) {
      prototype.result = known->second.result;
      if (prototype.arguments.empty()) prototype.arguments = known->second.arguments;
    }
    info.path = plan_.path;
    info.module = source.file.empty() ? file_name_ : source.file;
    info.signature = info.name = std::move(prototype.name);
    if (labels.result && !prototype.result.empty()) {
      info.signature.insert(0, prototype.result + ' ');
    }
    if (labels.arguments || is_overloaded) info.signature += prototype.arguments;
    std::string place = labels.file ? file_name(info.module) : "";
    if (labels.line && source.line != 0) {
      place += fmt::format("{}{}", place.empty() ? "" : ":", source.line);
    }
    if (!place.empty()) info.signature += fmt::format(" [{}]", place);
  }

  // In the function itself, not in what was inlined there.
  SourceLine own_line(uint64_t address) {
    const std::vector<SourceFrame> frames = debug_info_.frames_at(address);
    return frames.empty() ? debug_info_.line_at(address) : frames.back().source;
  }

  void measure(const Function& function, FunctionInfo& info) const {
    constexpr std::string_view kVisibilities[] = {"default", "internal", "hidden", "protected"};
    info.address_range = function.byte_count();
    info.instruction_count = function.instruction_count();
    info.is_in_library = is_dependency_;
    info.is_overlapping = function.is_overlapping;
    info.has_indirect_call = function.has_indirect_call();
    if (const Symbol* symbol = function.symbol()) {
      info.linkage = linkage_of(*symbol);
      info.visibility = kVisibilities[symbol->visibility];
    }
    if (!selection_.caller_include.empty()) list_callees(function, info);
    const bool lists = options_.list_instructions || !selection_.instruction_exclude.empty();
    const bool loops_matter = selection_.min_instructions != selection_.min_instructions_loop ||
                              selection_.min_address_range != selection_.min_address_range_loop;
    if (function.hazard == Hazard::kUndecodable || !(lists || loops_matter || options_.describe)) {
      return;
    }
    const Body body(function);
    info.block_count = body.block_starts().size();
    info.loop_count = body.outer_loops().size();
    for (const Step& step : body.steps()) {
      if (!lists || step.is_dead) continue;
      info.instructions.emplace_back(
          step.address, format_instruction({step.bytes, step.instruction.length}, step.address));
    }
  }

  void list_callees(const Function& function, FunctionInfo& info) const {
    const auto add = [&](uint64_t target) {
      const std::string_view callee = map_.callee_name(target);
      if (!callee.empty()) info.callees.push_back(prototype_of_symbol(callee).name);
    };
    for (const Piece* piece : function.pieces) {
      for (const uint64_t target : piece->scan.calls) add(target);
      for (const Jump& jump : piece->scan.jumps) add(jump.target);
    }
  }

  void select(const Function& function, FunctionInfo& info) const {
    examine(selection_, info);
    info.callees = {};
    if (!options_.list_instructions) info.instructions = {};
    info.reason = describe(function.hazard, options_.time_calls);
    info.can_be_patched = info.reason.empty();
    const std::string_view by_rule = why_excluded(selection_, info, !options_.time_calls);
    if (info.can_be_patched) info.reason = by_rule;
    info.is_incomplete =
        !info.can_be_patched && by_rule.empty() && function.hazard != Hazard::kNotCalled;
    info.is_timed = options_.time_calls && info.reason.empty();
    info.is_covered = options_.coverage != Coverage::kNone &&
                      describe(function.hazard, false).empty() &&
                      why_excluded(selection_, info, true).empty();
  }

  bool has_cramped_neighbour(size_t index) const {
    constexpr size_t kNeighbours = 4;
    const size_t end = std::min(index + kNeighbours + 1, plan_.functions.size());
    for (size_t other = index - std::min(index, kNeighbours); other < end; ++other) {
      const size_t room = map_.functions()[other].pieces[0]->bytes.size();
      if (room < 2 * kNearJumpBytes && plan_.functions[other].has_probes()) return true;
    }
    return false;
  }

  bool place(const Function& function, FunctionInfo& info, bool spares_bytes) {
    ProbeRequest request{.name = info.signature,
                         .time_calls = info.is_timed,
                         .time_loops = info.is_timed && options_.time_loops,
                         .coverage = info.is_covered ? options_.coverage : Coverage::kNone,
                         .spares_bytes = spares_bytes};
    request.name_loop = [this, &info](const Body& body, const Loop& loop, size_t number) {
      return fmt::format("{} [loop#{}]{}", info.name, number, lines_of(body, loop));
    };
    request.label_counter = [this, &info](uint64_t address) {
      const SourceLine source = debug_info_.line_at(address);
      return fmt::format("{:#x}\t{}\t{}\t{}\t{}", address, printable(info.module),
                         printable(info.signature), printable(source.file), source.line);
    };
    const ProbeResult result = builder_.add(function, request);
    if (result.skipped_loops + result.skipped_blocks > 0) {
      info.is_incomplete = true;
      info.reason = fmt::format("there is no room for the probes of {} loops and {} blocks",
                                result.skipped_loops, result.skipped_blocks);
    }
    return result.is_placed;
  }

  std::string lines_of(const Body& body, const Loop& loop) {
    SourceLine first;
    uint32_t last = 0;
    for (const uint32_t index : loop.steps) {
      const Step& step = body.steps()[index];
      // Compilers give other instructions the lines of the declarations that they came from.
      if (step.instruction.flow == Flow::kNext) continue;
      const SourceLine source = own_line(step.address);
      if (source.line != 0 && (last == 0 || source.line < first.line)) first = source;
      last = std::max(last, source.line);
    }
    return last == 0 ? "" : fmt::format(" [{}:{}-{}]", file_name(first.file), first.line, last);
  }

  const ProbeOptions& options_;
  const Selection& selection_;
  bool is_dependency_;
  std::string file_name_;
  CodeMap map_;
  DebugInfo debug_info_;
  std::unordered_map<uint64_t, Prototype> types_;
  ImageBuilder builder_;
  ModulePlan plan_;
};

}  // namespace

ModulePlan plan_module(const ElfFile& file, const std::string& path, const ProbeOptions& options,
                       bool is_dependency) {
  const std::optional<ElfFile> debug_file =
      file.find_section(".debug_info") == nullptr ? find_debug_file(file) : std::nullopt;
  const ElfFile& described = debug_file ? *debug_file : file;
  if (is_dependency && !may_match(options.selection, described, path)) return {.path = path};
  prepare_heap(file);
  return Planner(file, described, path, options, is_dependency).run();
}

}  // namespace waveprof::binary::patch
