// Apart from the rest of Program, so that the C library, which shows no source, needs no libdw.
#include "binary/debug_info.h"
#include "threadtrace/program.h"

namespace waveprof::threadtrace {
namespace {

std::string source_at(binary::DebugInfo& debug_info, uint64_t address) {
  std::vector<binary::SourceFrame> frames = debug_info.frames_at(address);
  if (frames.empty()) frames.push_back({"", debug_info.line_at(address)});
  std::string chain;
  for (const binary::SourceFrame& frame : frames) {
    if (frame.source.file.empty()) continue;
    chain +=
        fmt::format("{}{}:{}", chain.empty() ? "" : " -> ", frame.source.file, frame.source.line);
  }
  return chain;
}

}  // namespace

void Program::add_sources() {
  for (auto& [id, unit] : units_) {
    if (unit.without_sources.empty()) continue;
    binary::DebugInfo debug_info(unit.object->file());
    for (CodeFunction* function : std::exchange(unit.without_sources, {})) {
      if (debug_info.empty()) break;
      for (CodeLine& line : function->lines) line.source = source_at(debug_info, line.address);
    }
  }
}

std::vector<const CodeFunction*> Program::functions_holding(const std::set<PcKey>& pcs) {
  const std::lock_guard lock(mutex_);
  std::vector<const CodeFunction*> functions;
  for (const auto& [id, address] : pcs) {
    const CodeFunction* function = function_at({address, id});
    if (function != nullptr && (functions.empty() || functions.back() != function)) {
      functions.push_back(function);
    }
  }
  add_sources();
  return functions;
}

std::vector<const CodeFunction*> Program::all_functions() {
  std::set<PcKey> entries;
  for (auto& [id, unit] : units_) {
    if (!opened(id)->error.empty()) throw Error(unit.error);
    for (const auto& [address, function] : unit.functions) entries.emplace(id, address);
    if (!unit.object) continue;
    for (const binary::amdgpu::Function& symbol : unit.object->functions()) {
      entries.emplace(id, symbol.begin);
    }
  }
  return functions_holding(entries);
}

}  // namespace waveprof::threadtrace
