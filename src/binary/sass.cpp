#include "binary/sass.h"

#include <elf.h>

#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "base/variables.h"
#include "binary/elf_file.h"
#include "binary/tool_output.h"

namespace waveprof::binary {
namespace {

// nvdisasm takes half a second to start. Past this size, that is less than listing everything.
constexpr size_t kLargeCubinBytes = 512 << 10;

std::string find_nvdisasm() {
  for (const std::string& name :
       {std::string("nvdisasm"), environment(variable::kCudaHome) + "/bin/nvdisasm",
        std::string("/usr/local/cuda/bin/nvdisasm")}) {
    if (std::string path = find_program(name); !path.empty()) return path;
  }
  fail("nvdisasm was not found; install the CUDA toolkit's cuda-nvdisasm, or put it on PATH");
}

std::string_view between(std::string_view text, std::string_view before, std::string_view after) {
  const size_t found = text.find(before);
  if (found == std::string_view::npos) return {};
  text.remove_prefix(found + before.size());
  return text.substr(0, text.find(after));
}

}  // namespace

SassListings::Cubin& SassListings::open(const std::string& path) {
  const auto [entry, is_new] = cubins_.try_emplace(path);
  Cubin& cubin = entry->second;
  if (!is_new) return cubin;
  const ElfFile file(path);
  cubin.large = file.bytes().size() > kLargeCubinBytes;
  const std::vector<Symbol> symbols = file.symbols(ElfFile::Table::kFull);
  for (size_t i = 0; i < symbols.size(); ++i) {
    const Symbol& symbol = symbols[i];
    if (symbol.type != STT_FUNC || symbol.section >= file.sections().size()) continue;
    cubin.functions[std::string(symbol.name)] = {
        i, std::string(file.sections()[symbol.section].name), symbol.address};
  }
  return cubin;
}

// The lines that matter:
//   .section .text._Z5triadPf,"ax",@progbits
//   //## File "/home/me/triad.cu", line 24
//   /*0010*/   @!P0 LDC R6, c[0x0][0x218] ;
void SassListings::parse(std::string_view output, Cubin& cubin) {
  Listing* listing = nullptr;
  std::string source;
  for (std::string_view line : split(output, "\n")) {
    line = trim(line);
    if (line.starts_with(".section\t") || line.starts_with(".section ")) {
      listing = &cubin.sections[std::string(trim(between(line, ".section", ",")))];
      source.clear();
    } else if (line.starts_with("//## File")) {
      source = fmt::format("{}:{}", between(line, "\"", "\", line"), between(line, ", line ", " "));
    } else if (line.starts_with("/*") && listing != nullptr) {
      const auto offset = parse_unsigned(fmt::format("0x{}", between(line, "/*", "*/")));
      if (offset) (*listing)[*offset] = {std::string(trim(between(line, "*/", ";"))), source};
    }
  }
}

void SassListings::describe(const std::string& cubin_path, model::Instruction& row,
                            model::Catalog& catalog) {
  try {
    Cubin& cubin = open(cubin_path);
    const auto found = cubin.functions.find(catalog[catalog[row.symbol].mangled_name]);
    if (found == cubin.functions.end()) fail("{} lacks a sampled function", file_name(cubin_path));
    const Function& function = found->second;
    if (cubin.sections.try_emplace(function.section).second) {
      std::vector<std::string> command{find_nvdisasm(), "-c", "-g", absolute_path(cubin_path)};
      if (cubin.large) {
        command.insert(command.end(), {"-fun", std::to_string(function.symbol_index)});
      }
      if (cubin.large && !std::exchange(announced_, true)) {
        inform("disassembling the sampled kernels, which can take seconds for each");
      }
      const ToolOutput listing = output_of(command);
      if (!listing.succeeded) fail("{} failed", shell_words(command));
      parse(listing.text, cubin);
    }
    const Line& line = cubin.sections[function.section][function.offset + row.offset];
    row.text = catalog.intern(line.text);
    row.source = catalog.intern(line.source);
  } catch (const Error& error) {
    catalog.add_note(fmt::format("PC samples lack SASS and source lines: {}", error.what()));
  }
}

}  // namespace waveprof::binary
