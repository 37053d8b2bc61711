#include "formats/capture/amd_instructions.h"

#include "base/error.h"
#include "base/text.h"
#include "binary/amdgpu/code_object.h"
#include "binary/debug_info.h"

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

struct AmdInstructions::Code {
  explicit Code(const std::string& path) : object(binary::ElfFile(path)), lines(object.file()) {}

  binary::amdgpu::CodeObject object;
  binary::DebugInfo lines;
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
    if (const binary::SourceLine line = code->lines.line_at(address); !line.file.empty()) {
      row.source = catalog.intern(fmt::format("{}:{}", line.file, line.line));
    }
    if (const auto instruction = code->object.instruction_at(address)) {
      row.text = catalog.intern(instruction->text);
    }
  } catch (const Error& error) {
    catalog.add_note(fmt::format("PC samples have no instruction text: {}", error.what()));
  }
}

}  // namespace waveprof::formats
