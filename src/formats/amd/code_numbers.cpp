#include "formats/amd/code_numbers.h"

#include <unordered_set>

#include "base/text.h"
#include "formats/amd/vocabulary.h"

namespace waveprof::formats {
namespace {

// JSON puts each entry at the position of its number, so larger ones are replaced.
constexpr uint64_t kLargestNumber = 1 << 20;

template <class Value>
uint64_t add_numbered(std::map<uint64_t, Value>& entries, uint64_t wanted, const Value& value) {
  const bool usable = wanted != 0 && wanted <= kLargestNumber && !entries.contains(wanted);
  const uint64_t next = entries.empty() ? 1 : entries.rbegin()->first + 1;
  return entries.emplace(usable ? wanted : next, value).first->first;
}

}  // namespace

CodeNumbers::CodeNumbers(const ProcessTrace& trace) : catalog_(trace.catalog) {
  for (const CodeObjectId id : trace.code_objects) {
    by_code_object_[id] = add_numbered(code_objects_, catalog_[id].number, catalog_[id]);
  }
  for (const SymbolId id : trace.symbols) {
    by_symbol_[id] = add_symbol(catalog_[id], catalog_[id].number);
  }
  std::unordered_set<SymbolId> named;
  for (const Kernel& kernel : trace.kernels) {
    uint64_t& number = by_name_[key_of(kernel)];
    if (number != 0) continue;
    const bool first_name =
        by_symbol_.contains(kernel.symbol) && named.insert(kernel.symbol).second;
    number = first_name ? by_symbol_[kernel.symbol] : add_symbol(catalog_[kernel.symbol], 0);
    symbols_[number].symbol.name = kernel.name;
    by_symbol_.emplace(kernel.symbol, number);
    named.insert(kernel.symbol);
  }
}

uint64_t CodeNumbers::add_symbol(const Symbol& symbol, uint64_t wanted) {
  return add_numbered(symbols_, wanted, {symbol, of(symbol.code_object)});
}

uint64_t CodeNumbers::of(SymbolId symbol) const {
  const auto entry = by_symbol_.find(symbol);
  return entry == by_symbol_.end() ? 0 : entry->second;
}

uint64_t CodeNumbers::of(CodeObjectId code_object) const {
  const auto entry = by_code_object_.find(code_object);
  return entry == by_code_object_.end() ? 0 : entry->second;
}

void CodeNumbers::write_json(JsonWriter& json, uint64_t number, const Entry& entry) const {
  const Symbol& symbol = entry.symbol;
  const std::string demangled = demangle(catalog_[symbol.mangled_name]);
  json.begin_object();
  json.field("size", number == 0 ? 0 : 88);
  json.field("kernel_id", number);
  json.field("code_object_id", entry.code_object);
  json.field("kernel_name", catalog_[symbol.mangled_name]);
  json.field("kernel_object", 0);
  json.field("kernarg_segment_size", symbol.argument_bytes);
  json.field("kernarg_segment_alignment", 0);
  json.field("group_segment_size", symbol.static_shared_bytes);
  json.field("private_segment_size", symbol.private_bytes);
  json.field("sgpr_count", symbol.scalar_registers);
  json.field("arch_vgpr_count", symbol.vector_registers);
  json.field("accum_vgpr_count", symbol.accumulation_registers);
  json.field("kernel_code_entry_byte_offset", 0);
  write_handle(json, "kernel_address", symbol.address);
  json.field("formatted_kernel_name", catalog_[symbol.name]);
  json.field("demangled_kernel_name", demangled);
  json.field("truncated_kernel_name", truncated_name(demangled));
  json.end_object();
}

void CodeNumbers::write_json(JsonWriter& json, uint64_t number, const CodeObject& code_object,
                             uint64_t agent_handle) const {
  const std::string_view uri = catalog_[code_object.uri];
  json.begin_object();
  json.field("size", number == 0 ? 0 : 88);
  json.field("code_object_id", number);
  write_handle(json, "agent_id", agent_handle);
  json.field("uri", uri);
  json.field("load_base", code_object.load_base);
  json.field("load_size", code_object.load_size);
  json.field("load_delta", code_object.load_delta);
  json.field("storage_type", uri.empty() ? 0 : 2);
  json.field("memory_base", 0);
  json.field("memory_size", 0);
  json.end_object();
}

}  // namespace waveprof::formats
