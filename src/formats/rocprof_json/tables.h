// The parts of one process's JSON that its records refer to by number.
#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "formats/amd/provenance.h"
#include "formats/importer.h"
#include "formats/io/json_reader.h"

namespace waveprof::formats {

struct JsonMetadata {
  Process process;
  std::vector<std::pair<std::string_view, std::string_view>> attributes;
  Provenance provenance;
};
JsonMetadata read_json_metadata(JsonValue& object, const std::string& path, Catalog& catalog);

// Files cut down by hand, and those of older versions, lack some parts; all are optional.
class JsonTables {
 public:
  struct Kind {
    StringId name{};
    Domain domain = Domain::kOtherApi;
    std::vector<std::string_view> operations;
  };

  JsonTables(JsonValue& object, const JsonMetadata& metadata, const std::string& path,
             Importer& importer);

  // An empty one if it is not listed.
  const Kind& kind(uint64_t number) const;
  std::string_view operation(uint64_t kind, uint64_t number) const;
  DeviceId agent(uint64_t handle, DeviceKind likely = DeviceKind::kGpu);
  SymbolId symbol(uint64_t number);
  CodeObjectId code_object(uint64_t number);
  CounterId counter(DeviceId device, uint64_t handle);

 private:
  void read_strings(JsonValue& strings);
  void read_counter(JsonValue& entry);
  void read_code_object(JsonValue& entry);
  void read_symbol(JsonValue& entry);

  Catalog& catalog_;
  bool wants_details_;
  std::vector<Kind> kinds_;
  uint32_t unlisted_agents_ = 0;
  NumberMap<CodeObjectId> code_objects_;
  std::map<uint64_t, Counter> listed_counters_;
  std::map<std::pair<DeviceId, uint64_t>, CounterId> counters_;

  // Most symbols never run, so they enter the catalog when they do.
  struct ListedSymbol {
    Symbol row;
    std::string_view mangled_name;
    std::string_view name;
    SymbolId id;
  };
  NumberMap<ListedSymbol> symbols_;

 public:
  ProcessIds process;
  std::unordered_map<uint64_t, std::string_view> messages;      // by correlation id
  std::unordered_map<uint64_t, std::string_view> region_names;  // by external correlation id
  std::vector<std::string_view> instructions;
  std::vector<std::string_view> instruction_comments;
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
