#include "launch/causal/locations.h"

#include <elf.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "binary/debug_file.h"

namespace waveprof::launch {
namespace {

// Nobody will edit these, so their time goes to their callers.
bool is_library_internal(const binary::SourceFrame& frame) {
  const std::string& function = frame.function;
  const std::string& file = frame.source.file;
  return function.starts_with('_') || function.find("::_M") != std::string::npos ||
         function.starts_with("std::") || function.ends_with("@plt") || function == "[plt]" ||
         file.starts_with("/usr/include/") || file.starts_with("/usr/lib/") ||
         file.find("/include/c++/") != std::string::npos;
}

std::optional<uint64_t> address_of_offset(const binary::ElfFile& file, uint64_t offset) {
  for (const binary::Segment& segment : file.segments()) {
    if (segment.type == PT_LOAD && offset - segment.offset < segment.bytes.size()) {
      return segment.address + offset - segment.offset;
    }
  }
  return std::nullopt;
}

}  // namespace

CausalLocations::Scope::Scope(const CausalOptions::Scope& scope)
    : takes_all_(scope.include.empty()),
      include_(scope.include.begin(), scope.include.end()),
      exclude_(scope.exclude.begin(), scope.exclude.end()) {}

bool CausalLocations::Scope::holds(std::string_view text, std::string_view other,
                                   bool included_anyway) const {
  const auto matches = [&](const Pattern& pattern) {
    return pattern.found_in(text) || pattern.found_in(other);
  };
  return (takes_all_ || included_anyway ||
          std::any_of(include_.begin(), include_.end(), matches)) &&
         std::none_of(exclude_.begin(), exclude_.end(), matches);
}

CausalLocations::Binary::Binary(const std::string& path)
    : file(path), symbols(path, binary::hex_build_id(file)) {}

CausalLocations::CausalLocations(const CausalOptions& options)
    : by_line_(options.by_line),
      takes_main_program_(std::count(options.binaries.include.begin(),
                                     options.binaries.include.end(), options.kMainProgram) != 0),
      skip_internals_(options.skip_library_internals),
      binary_scope_(options.binaries),
      source_scope_(options.sources),
      function_scope_(options.functions) {}

CausalLocations::Binary* CausalLocations::binary_in_scope(uint32_t pid, const std::string& path) {
  try {
    const bool is_main =
        takes_main_program_ && path == absolute_path(fmt::format("/proc/{}/exe", pid));
    if (!path.starts_with('/') || !binary_scope_.holds(path, file_name(path), is_main)) {
      return nullptr;
    }
    return &binaries_.try_emplace(path, path).first->second;
  } catch (const Error&) {
    return nullptr;  // the process has ended, or the file is gone
  }
}

const CausalLocations::Code* CausalLocations::code_at(uint32_t pid, uint64_t address) {
  for (const Code& code : mappings_) {
    if (code.pid == pid && code.mapping.start <= address && address < code.mapping.end)
      return &code;
  }
  binary::MemoryMap map(pid);
  const std::optional<binary::Mapping> mapping = map.find(address);
  if (!mapping) return nullptr;
  return &mappings_.emplace_back(Code{pid, *mapping, binary_in_scope(pid, mapping->path)});
}

bool CausalLocations::in_scope(const binary::SourceFrame& frame) const {
  const auto& [file, line] = frame.source;
  const std::string_view function = frame.function;
  return (line != 0 || !by_line_) && !(skip_internals_ && is_library_internal(frame)) &&
         source_scope_.holds(file, fmt::format("{}:{}", file, line)) &&
         function_scope_.holds(function, function.substr(0, function.rfind('(')));
}

std::optional<uint32_t> CausalLocations::find(uint32_t pid, uint64_t address) {
  const Code* code = code_at(pid, address);
  if (code == nullptr || code->binary == nullptr) return std::nullopt;
  const std::optional<uint64_t> in_file =
      address_of_offset(code->binary->file, address - code->mapping.start + code->mapping.offset);
  if (!in_file) return std::nullopt;
  for (const binary::SourceFrame& frame : code->binary->symbols.frames_at(*in_file)) {
    if (!in_scope(frame)) continue;
    const auto& [file, line] = frame.source;
    return add({.name = by_line_ ? fmt::format("{}:{}", file, line) : frame.function,
                .is_line = by_line_,
                .function = frame.function,
                .file = file,
                .line = line,
                .module = code->binary->file.name(),
                .address = *in_file});
  }
  return std::nullopt;
}

uint32_t CausalLocations::add(const model::CausalLocation& location) {
  const auto [entry, is_new] = indexes_.try_emplace(location.name, locations_.size());
  if (is_new) locations_.emplace_back(location).samples = 0;
  return entry->second;
}

}  // namespace waveprof::launch
