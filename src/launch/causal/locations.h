#pragma once

#include <map>
#include <optional>

#include "base/pattern.h"
#include "binary/module_symbols.h"
#include "binary/stacks/memory_map.h"
#include "launch/causal/options.h"
#include "model/causal.h"

namespace waveprof::launch {

// Finds the function or line, within the experiment's scope, of an address in a running process.
class CausalLocations {
 public:
  // A malformed pattern is a UsageError.
  explicit CausalLocations(const CausalOptions& options);

  // An index into all(), or nothing outside the scope.
  std::optional<uint32_t> find(uint32_t pid, uint64_t address);
  uint32_t add(const model::CausalLocation& location);
  std::vector<model::CausalLocation>& all() { return locations_; }
  // Mappings are remembered until this is called.
  void forget_mappings() { mappings_.clear(); }

 private:
  class Scope {
   public:
    explicit Scope(const CausalOptions::Scope& scope);
    // Either text may match.
    bool holds(std::string_view text, std::string_view other, bool included_anyway = false) const;

   private:
    bool takes_all_;
    std::vector<Pattern> include_;
    std::vector<Pattern> exclude_;
  };

  struct Binary {
    explicit Binary(const std::string& path);

    binary::ElfFile file;
    binary::ModuleSymbols symbols;
  };

  struct Code {
    uint32_t pid;
    binary::Mapping mapping;
    Binary* binary;  // null outside the scope
  };

  const Code* code_at(uint32_t pid, uint64_t address);
  Binary* binary_in_scope(uint32_t pid, const std::string& path);
  bool in_scope(const binary::SourceFrame& frame) const;

  bool by_line_;
  bool takes_main_program_;
  bool skip_internals_;
  Scope binary_scope_;
  Scope source_scope_;
  Scope function_scope_;
  std::vector<Code> mappings_;
  std::map<std::string, Binary> binaries_;
  std::map<std::string, uint32_t> indexes_;
  std::vector<model::CausalLocation> locations_;
};

}  // namespace waveprof::launch
