#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "base/json_writer.h"
#include "formats/amd/agents.h"

namespace waveprof::formats {

// The numbers under which a process's kernels and code objects are written. Those of the input are
// kept where they are distinct; other vendors' get new ones.
class CodeNumbers {
 public:
  // AMD's files name symbols, not dispatches, so a renamed kernel has an entry for each name.
  struct Entry {
    Symbol symbol;
    uint64_t code_object;
  };

  explicit CodeNumbers(const ProcessTrace& trace);

  const std::map<uint64_t, Entry>& symbols() const { return symbols_; }
  const std::map<uint64_t, CodeObject>& code_objects() const { return code_objects_; }
  uint64_t of(const Kernel& kernel) const { return by_name_.at(key_of(kernel)); }
  // These give 0 for none.
  uint64_t of(SymbolId symbol) const;
  uint64_t of(CodeObjectId code_object) const;

  void write_json(JsonWriter& json, uint64_t number, const Entry& entry) const;
  void write_json(JsonWriter& json, uint64_t number, const CodeObject& code_object,
                  uint64_t agent_handle) const;

 private:
  static uint64_t key_of(const Kernel& kernel) {
    return uint64_t{index_of(kernel.symbol)} << 32 | index_of(kernel.name);
  }
  uint64_t add_symbol(const Symbol& symbol, uint64_t wanted);

  const Catalog& catalog_;
  std::map<uint64_t, Entry> symbols_;
  std::map<uint64_t, CodeObject> code_objects_;
  std::unordered_map<uint64_t, uint64_t> by_name_;
  std::unordered_map<SymbolId, uint64_t> by_symbol_;
  std::unordered_map<CodeObjectId, uint64_t> by_code_object_;
};

}  // namespace waveprof::formats
