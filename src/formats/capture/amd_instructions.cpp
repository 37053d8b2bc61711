#include "formats/capture/amd_instructions.h"

#include <set>

#include "base/error.h"
#include "base/text.h"
#include "binary/amdgpu/code_object.h"
#include "binary/debug_info.h"
#include "threadtrace/instruction_set.h"

namespace waveprof::formats {
namespace {

// The SDK names a kernel by its descriptor. A function that is no kernel gets a row of its own.
model::SymbolId symbol_named(const std::string& function, model::CodeObjectId code_object,
                             model::Catalog& catalog) {
  const model::StringId descriptor = catalog.intern(function + ".kd");
  for (const model::Symbol& symbol : catalog.all<model::Symbol>()) {
    if (symbol.code_object == code_object && symbol.mangled_name == descriptor)
      return catalog.id_of(symbol);
  }
  return catalog.add(model::Symbol{.process = catalog[code_object].process,
                                   .mangled_name = catalog.intern(function),
                                   .name = catalog.intern(demangle(function)),
                                   .code_object = code_object});
}

}  // namespace

bool matters_to_waits(const threadtrace::Behaviour& behaviour) {
  using enum threadtrace::Role;
  const threadtrace::Role role = behaviour.role;
  return behaviour.memory.waits || behaviour.memory.raises != 0 || role == kBranch ||
         role == kCall || role == kIndirectJump || role == kEnd;
}

struct AmdInstructions::Code {
  explicit Code(const std::string& path) : object(binary::ElfFile(path)), lines(object.file()) {}

  model::StringId source_at(uint64_t address, model::Catalog& catalog) {
    const binary::SourceLine line = lines.line_at(address);
    if (line.file.empty()) return {};
    return catalog.intern(fmt::format("{}:{}", line.file, line.line));
  }

  threadtrace::Behaviour behaviour_of(std::string_view text) const {
    return threadtrace::classify(text, {.generation = object.chip().generation});
  }

  // `row` is of the function's first instruction.
  void add_what_matters_to_waits(const binary::amdgpu::Function& function, model::Instruction row,
                                 model::Catalog& catalog) {
    for (uint64_t address = function.begin; address < function.end;) {
      const auto instruction = object.instruction_at(address);
      if (!instruction) return;
      if (matters_to_waits(behaviour_of(instruction->text))) {
        row.text = catalog.intern(instruction->text);
        row.source = source_at(address, catalog);
        catalog.add(row);
      }
      address += instruction->size;
      row.offset += instruction->size;
    }
  }

  binary::amdgpu::CodeObject object;
  binary::DebugInfo lines;
  std::set<uint64_t> outlined;  // the functions that were added, by their first address
};

AmdInstructions::AmdInstructions() = default;
AmdInstructions::~AmdInstructions() = default;

void AmdInstructions::describe(const std::string& code_object_path, model::Instruction& row,
                               model::Catalog& catalog) {
  try {
    std::unique_ptr<Code>& code = code_[code_object_path];
    if (code == nullptr) code = std::make_unique<Code>(code_object_path);
    const model::CodeObject& loaded = catalog[row.code_object];
    const uint64_t address = row.offset + loaded.load_base - loaded.load_delta;

    const binary::amdgpu::Function* function = code->object.function_at(address);
    if (function != nullptr && !function->name.empty()) {
      row.symbol = symbol_named(function->name, row.code_object, catalog);
    }
    row.source = code->source_at(address, catalog);
    const auto instruction = code->object.instruction_at(address);
    if (!instruction) return;
    row.text = catalog.intern(instruction->text);
    if (function != nullptr && is_set(row.symbol) &&
        code->behaviour_of(instruction->text).memory.waits &&
        code->outlined.insert(function->begin).second) {
      const uint64_t first_offset = row.offset - (address - function->begin);
      code->add_what_matters_to_waits(*function, {first_offset, row.code_object, row.symbol},
                                      catalog);
    }
  } catch (const Error& error) {
    catalog.add_note(fmt::format("PC samples have no instruction text: {}", error.what()));
  }
}

}  // namespace waveprof::formats
