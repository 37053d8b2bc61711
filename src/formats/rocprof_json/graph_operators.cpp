#include "formats/rocprof_json/graph_operators.h"

#include <set>

namespace waveprof::formats {

void write_graph_operators(JsonWriter& json, const ProcessTrace& trace) {
  const Catalog& catalog = trace.catalog;
  std::set<OperationId> used;  // a parent has a lower id, so it comes first
  const auto add = [&](const auto& work) {
    OperationId id = work.graph != 0 ? work.operation : OperationId{};
    while (is_set(id) && used.insert(id).second) id = catalog[id].parent;
  };
  for (const Kernel& kernel : trace.kernels) add(kernel);
  for (const Copy& copy : trace.copies) add(copy);
  if (used.empty()) return;
  json.key(kGraphOperators).objects(used, [&](OperationId id) {
    const Operation& row = catalog[id];
    json.field("id", index_of(id));
    json.field("parent_id", index_of(row.parent));
    json.field("name", catalog[row.name]);
    json.field("inputs", catalog[row.details]);
    json.field("site", catalog[row.site]);
    json.field("flags", row.flags);
  });
}

void read_graph_operators(JsonStream& stream, Catalog& catalog, NumberMap<OperationId>& by_number) {
  stream.for_each_record([&](JsonValue& entry) {
    Operation row{};
    uint64_t number = 0;
    entry.for_each_field([&](std::string_view key, JsonValue& value) {
      if (key == "id") number = value.integer();
      if (key == "parent_id") row.parent = by_number[value.integer()];
      if (key == "name") row.name = catalog.intern(value.text());
      if (key == "inputs") row.details = catalog.intern(value.text());
      if (key == "site") row.site = catalog.intern(value.text());
      if (key == "flags") row.flags = value.integer();
    });
    if (number != 0) by_number[number] = catalog.add(row);
  });
}

}  // namespace waveprof::formats
