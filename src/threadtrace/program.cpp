#include "threadtrace/program.h"

#include <algorithm>

namespace waveprof::threadtrace {
namespace {

uint64_t end_of(const CodeFunction& function) {
  return function.lines.back().address + function.lines.back().size;
}

}  // namespace

void Program::add_code_object(uint64_t id, std::function<binary::ElfFile()> open) {
  units_[id].open = std::move(open);
}

void Program::add_listed(CodeFunction function) {
  Unit& unit = units_[function.code_object_id];
  unit.is_listed = true;
  const uint64_t address = function.lines.front().address;
  unit.functions.try_emplace(address, std::move(function));
}

void Program::add_funcmap(uint64_t id, Funcmap funcmap) {
  units_[id].funcmap = std::move(funcmap);
}

void Program::set_load_range(uint64_t id, uint64_t address, uint64_t size) {
  units_[id].load_address = address;
  units_[id].load_size = size;
}

bool Program::remove(uint64_t id) {
  return units_.erase(id) > 0;
}

bool Program::has_code(uint64_t id) const {
  const auto found = units_.find(id);
  return found != units_.end() && (found->second.is_listed || found->second.open);
}

Program::Unit* Program::opened(uint64_t id) {
  const auto found = units_.find(id);
  if (found == units_.end()) return nullptr;
  Unit& unit = found->second;
  if (!unit.open || unit.object || !unit.error.empty()) return &unit;
  try {
    unit.object = std::make_unique<binary::amdgpu::CodeObject>(unit.open());
  } catch (const Error& error) {
    unit.error = error.what();
    return &unit;
  }
  if (const binary::Section* section = unit.object->file().find_section(".sqtt_funcmap")) {
    unit.funcmap = parse_funcmap(section->bytes);
  }
  return &unit;
}

CodeFunction* Program::function_at(Pc pc) {
  Unit* unit = opened(pc.code_object_id);
  if (unit == nullptr) return nullptr;
  if (auto after = unit->functions.upper_bound(pc.address); after != unit->functions.begin()) {
    CodeFunction& before = std::prev(after)->second;
    if (pc.address < end_of(before)) return &before;
  }
  if (unit->is_listed || !unit->object) return nullptr;
  const binary::amdgpu::Function* symbol = unit->object->function_at(pc.address);
  if (symbol == nullptr) return nullptr;

  CodeFunction function{pc.code_object_id, symbol->name};
  for (uint64_t address = symbol->begin; address < symbol->end; address = end_of(function)) {
    auto instruction = unit->object->instruction_at(address);
    if (!instruction) break;
    function.lines.push_back({address, instruction->size, std::move(instruction->text)});
  }
  if (function.lines.empty()) return nullptr;
  const auto [added, is_new] = unit->functions.try_emplace(symbol->begin, std::move(function));
  if (is_new) unit->without_sources.push_back(&added->second);
  return &added->second;
}

std::optional<InstructionText> Program::fetch(Pc pc) {
  const std::lock_guard lock(mutex_);
  const CodeFunction* function = function_at(pc);
  if (function == nullptr) return std::nullopt;
  const auto line = std::partition_point(function->lines.begin(), function->lines.end(),
                                         [&](const CodeLine& l) { return l.address < pc.address; });
  if (line == function->lines.end() || line->address != pc.address) return std::nullopt;
  return InstructionText{line->text, line->size};
}

// The nearest load address below counts, even if its code ends too soon: that is then explained.
Pc Program::locate(uint64_t address) {
  const std::lock_guard lock(mutex_);
  std::optional<Pc> nearest;
  for (const auto& [id, unit] : units_) {
    if (!unit.load_address || *unit.load_address > address) continue;
    const uint64_t offset = address - *unit.load_address;
    if (unit.load_size != 0 && offset >= unit.load_size) continue;
    if (!nearest || offset < nearest->address) nearest = {offset, id};
  }
  return nearest.value_or(Pc{address, 0});
}

int Program::generation_at(Pc pc) {
  const std::lock_guard lock(mutex_);
  const Unit* unit = opened(pc.code_object_id);
  return unit != nullptr && unit->object && !unit->is_listed ? unit->object->chip().generation : 0;
}

std::string Program::explain_missing(Pc pc) {
  const std::lock_guard lock(mutex_);
  const Unit* unit = opened(pc.code_object_id);
  if (unit != nullptr && !unit->error.empty()) return unit->error;
  if (pc.code_object_id == 0 && (unit == nullptr || !unit->load_address)) {
    return fmt::format(
        "a wave runs at {}, and the trace does not say which code object is loaded there; pass "
        "--load-address ID=ADDRESS{}",
        describe(pc),
        units_.empty() ? ", and the code: its code object, or a listing with --isa" : "");
  }
  if (!has_code(pc.code_object_id)) {
    return fmt::format(
        "a wave runs code object {0}, which is not among the inputs; pass "
        "*_code_object_id_{0}.out, or a listing with --isa",
        pc.code_object_id);
  }
  return InstructionSource::explain_missing(pc) + ". Is this the code that ran?";
}

const Funcmap* Program::funcmap(uint64_t id) {
  const std::lock_guard lock(mutex_);
  const Unit* unit = opened(id);
  return unit != nullptr && unit->funcmap ? &*unit->funcmap : nullptr;
}

std::string Program::function_name(Pc pc) {
  const std::lock_guard lock(mutex_);
  const Unit* unit = opened(pc.code_object_id);
  if (unit != nullptr && unit->object && !unit->is_listed) {
    const binary::amdgpu::Function* symbol = unit->object->function_at(pc.address);
    return symbol != nullptr ? symbol->name : "";
  }
  const CodeFunction* function = function_at(pc);
  return function != nullptr ? function->name : "";
}

}  // namespace waveprof::threadtrace
