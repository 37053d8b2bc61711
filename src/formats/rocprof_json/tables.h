// The parts of one process's JSON that its records refer to by number.
#pragma once

#include <map>
#include <memory_resource>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/spill_vector.h"
#include "formats/amd/agents.h"
#include "formats/amd/provenance.h"
#include "formats/importer.h"
#include "formats/io/json_stream.h"

namespace waveprof::formats {

// Texts by number. There is one for each range, so they take little room.
class NumberedTexts {
 public:
  void read(JsonStream& stream, Catalog& catalog);
  std::optional<StringId> find(uint64_t number) const;

 private:
  struct Entry {
    uint64_t number;
    StringId text;
  };
  SpillVector<Entry> entries_;  // sorted
};

// The sections may come in any order. Files cut down by hand, and those of older versions, lack
// some; all are optional.
class JsonTables {
 public:
  struct Kind {
    StringId name{};
    Domain domain = Domain::kOtherApi;
    std::vector<std::string> operations;
  };

  JsonTables(const std::string& path, Importer& importer);

  // Leaves the value unread if `key` is not one of the sections.
  void read_section(std::string_view key, JsonStream& stream);
  bool has_all_sections() const;
  // Adds the process to the catalog, after which the rest may be used. False if another input has
  // given it already.
  bool open();

  ProcessIds& process() { return *process_; }
  bool has_counters() const { return !listed_counters_.empty(); }
  // An empty one if it is not listed.
  const Kind& kind(uint64_t number) const;
  std::string_view operation(uint64_t kind, uint64_t number) const;
  DeviceId agent(uint64_t handle, DeviceKind likely = DeviceKind::kGpu);
  SymbolId symbol(uint64_t number);
  CodeObjectId code_object(uint64_t number);
  CounterId counter(DeviceId device, uint64_t handle);

  NumberedTexts messages;      // by correlation id
  NumberedTexts region_names;  // by external correlation id
  NumberMap<OperationId> graph_operators;
  std::vector<std::string> instructions;
  std::vector<std::string> instruction_comments;

 private:
  void read_metadata(JsonValue& metadata);
  void read_agent(JsonValue& entry);
  void read_counter(JsonValue& entry);
  void read_strings(JsonStream& stream);
  void read_kind(JsonValue& entry);
  void read_code_object(JsonValue& entry);
  void read_symbol(JsonValue& entry);
  std::string_view keep(std::string_view text);

  const std::string& path_;
  Importer& importer_;
  Catalog& catalog_;
  std::set<std::string> sections_read_;
  Process process_row_;
  std::vector<std::pair<std::string, std::string>> attributes_;
  Provenance provenance_;
  std::optional<ProcessIds> process_;

  std::vector<Kind> kinds_;
  std::vector<AgentDescription> listed_agents_;
  uint32_t unlisted_agents_ = 0;
  std::vector<std::pair<CodeObject, uint64_t>> listed_code_objects_;  // with its agent's handle
  NumberMap<CodeObjectId> code_objects_;
  std::map<uint64_t, Counter> listed_counters_;
  std::map<std::pair<DeviceId, uint64_t>, CounterId> counters_;

  // Most symbols never run, so they enter the catalog when they do.
  struct ListedSymbol {
    Symbol row;
    uint64_t code_object;
    std::string_view mangled_name;
    std::string_view name;
    SymbolId id;
  };
  NumberMap<ListedSymbol> symbols_;
  std::vector<uint64_t> symbol_numbers_;
  std::pmr::monotonic_buffer_resource symbol_names_;
};

// The N of {"handle": N}.
uint64_t read_handle(JsonValue& value);

void read_extent(JsonValue& object, auto& x, auto& y, auto& z) {
  object.for_each_field([&](std::string_view key, JsonValue& value) {
    if (key == "x") x = value.integer();
    if (key == "y") y = value.integer();
    if (key == "z") z = value.integer();
  });
}

PcSample read_json_pc_sample(JsonValue& entry, JsonTables& tables, Catalog& catalog);

}  // namespace waveprof::formats
