#include "formats/rocprof_json/tables.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/kernel_name.h"
#include "base/text.h"
#include "formats/amd/agents.h"
#include "formats/amd/vocabulary.h"

namespace waveprof::formats {
namespace {

void for_each_in(JsonValue& object, std::string_view key, const auto& visit) {
  if (std::optional<JsonValue> list = object.find(key)) list->for_each_element(visit);
}

std::vector<std::string_view> read_texts(JsonValue& list) {
  std::vector<std::string_view> texts;
  list.for_each_element([&](JsonValue& text) { texts.push_back(text.text()); });
  return texts;
}

void read_numbered_texts(JsonValue& list, std::unordered_map<uint64_t, std::string_view>& texts) {
  list.for_each_element([&](JsonValue& entry) {
    const uint64_t number = entry.require("key").integer();
    texts[number] = entry.require("value").text();
  });
}

}  // namespace

uint64_t read_handle(JsonValue& value) {
  uint64_t handle = 0;
  value.for_each_field([&](std::string_view key, JsonValue& number) {
    if (key == "handle") handle = number.integer();
  });
  return handle;
}

JsonMetadata read_json_metadata(JsonValue& object, const std::string& path, Catalog& catalog) {
  JsonMetadata result{{.pass = pass_of(path)}};
  Process& row = result.process;
  const auto read_node = [&](std::string_view key, JsonValue& value) {
    if (key == "hostname") row.host = catalog.intern(value.text());
    if (std::count(std::begin(kNodeFields), std::end(kNodeFields), key) > 0) {
      result.attributes.emplace_back(key, value.text());
    }
  };
  if (std::optional<JsonValue> metadata = object.find("metadata")) {
    metadata->for_each_field([&](std::string_view key, JsonValue& value) {
      if (key == "node") value.for_each_field(read_node);
      if (key == "pid") row.pid = value.integer();
      if (key == "init_time") row.start = value.integer();
      if (key == "fini_time") row.end = value.integer();
      if (key == "config") result.attributes.emplace_back("rocprofv3_config", value.raw());
      if (key == "waveprof") result.provenance = read_provenance(value, catalog, row);
      if (key == "command") {
        const std::vector<std::string_view> words = read_texts(value);
        row.command =
            catalog.intern(join(std::vector<std::string>(words.begin(), words.end()), " "));
      }
    });
  }
  if (!is_set(row.guid)) row.guid = process_of_run(catalog, path, row.pid).guid;
  return result;
}

JsonTables::JsonTables(JsonValue& object, const JsonMetadata& metadata, const std::string& path,
                       Importer& importer)
    : catalog_(importer.catalog),
      wants_details_(importer.wants_details()),
      process(catalog_, metadata.process) {
  for (const auto& [name, value] : metadata.attributes) process.set_attribute(name, value);
  metadata.provenance.add_to(catalog_);
  uint32_t agents_of_kind[3] = {};
  for_each_in(object, "agents", [&](JsonValue& entry) {
    AgentDescription agent;
    agent.device.index = UINT32_MAX;
    agent.read_json(entry.raw(), path);
    const uint32_t position = agents_of_kind[index_of(agent.device.kind)]++;
    if (agent.device.index == UINT32_MAX) agent.device.index = position;
    process.set_device(agent.handle, agent.add_to(importer, process.id()));
    unlisted_agents_ = std::max(unlisted_agents_, agent.device.node);
  });
  for_each_in(object, "counters", [&](JsonValue& entry) { read_counter(entry); });
  if (std::optional<JsonValue> strings = object.find("strings")) read_strings(*strings);
  for_each_in(object, "code_objects", [&](JsonValue& entry) { read_code_object(entry); });
  for_each_in(object, "kernel_symbols", [&](JsonValue& entry) { read_symbol(entry); });
}

void JsonTables::read_strings(JsonValue& strings) {
  strings.for_each_field([&](std::string_view key, JsonValue& value) {
    if (key == "marker_api") read_numbered_texts(value, messages);
    if (key == "pc_sample_instructions") instructions = read_texts(value);
    if (key == "pc_sample_comments") instruction_comments = read_texts(value);
    if (key == "correlation_id") {
      if (auto external = value.find("external")) read_numbered_texts(*external, region_names);
    }
    if (key != "buffer_records") return;
    value.for_each_element([&](JsonValue& entry) {
      Kind& kind = kinds_.emplace_back();
      kind.name = catalog_.intern(entry.require("kind").text());
      kind.domain = domain_of(catalog_[kind.name]);
      if (auto operations = entry.find("operations")) kind.operations = read_texts(*operations);
    });
  });
}

void JsonTables::read_counter(JsonValue& entry) {
  Counter row{};
  entry.for_each_field([&](std::string_view key, JsonValue& value) {
    if (key == "id") row.number = read_handle(value);
    if (key == "name") row.name = catalog_.intern(value.text());
    if (key == "description") row.description = catalog_.intern(value.text());
    if (key == "block") row.block = catalog_.intern(value.text());
    if (key == "expression") row.expression = catalog_.intern(value.text());
  });
  listed_counters_[row.number] = row;
}

void JsonTables::read_code_object(JsonValue& entry) {
  CodeObject row{.process = process.id()};
  entry.for_each_field([&](std::string_view key, JsonValue& value) {
    if (key == "code_object_id") row.number = value.integer();
    if (key == "agent_id") row.device = agent(read_handle(value));
    if (key == "uri") row.uri = catalog_.intern(value.text());
    if (key == "load_base") row.load_base = value.integer();
    if (key == "load_size") row.load_size = value.integer();
    if (key == "load_delta") row.load_delta = value.signed_integer();
  });
  if (row.number != 0) code_objects_[row.number] = catalog_.add(row);
}

void JsonTables::read_symbol(JsonValue& entry) {
  ListedSymbol listed{};
  Symbol& row = listed.row;
  entry.for_each_field([&](std::string_view key, JsonValue& value) {
    if (key == "kernel_id") row.number = value.integer();
    if (key == "code_object_id") row.code_object = code_object(value.integer());
    if (key == "kernel_name") listed.mangled_name = value.text();
    if (key == "formatted_kernel_name") listed.name = value.text();
    if (key == "kernel_address") row.address = read_handle(value);
    if (key == "kernarg_segment_size") row.argument_bytes = value.integer();
    if (key == "group_segment_size") row.static_shared_bytes = value.integer();
    if (key == "private_segment_size") row.private_bytes = value.integer();
    if (key == "sgpr_count") row.scalar_registers = value.integer();
    if (key == "arch_vgpr_count") row.vector_registers = value.integer();
    if (key == "accum_vgpr_count") row.accumulation_registers = value.integer();
  });
  if (row.number == 0) return;
  symbols_[row.number] = listed;
  if (wants_details_) symbol(row.number);
}

const JsonTables::Kind& JsonTables::kind(uint64_t number) const {
  static const Kind kUnlisted;
  return number < kinds_.size() ? kinds_[number] : kUnlisted;
}

std::string_view JsonTables::operation(uint64_t kind_number, uint64_t number) const {
  const std::vector<std::string_view>& operations = kind(kind_number).operations;
  return number < operations.size() ? operations[number] : "";
}

DeviceId JsonTables::agent(uint64_t handle, DeviceKind likely) {
  if (process.has_device(handle)) return process.device(handle);
  if (handle == 0) return {};
  const DeviceId device = process.indexed_device(handle, likely, ++unlisted_agents_);
  catalog_.add(Attribute{.device = device,
                         .name = catalog_.intern("agent_handle"),
                         .value = catalog_.intern(std::to_string(handle))});
  return device;
}

SymbolId JsonTables::symbol(uint64_t number) {
  ListedSymbol& listed = symbols_[number];
  if (is_set(listed.id)) return listed.id;
  Symbol row = listed.row;
  row.process = process.id();
  row.mangled_name = catalog_.intern(listed.mangled_name);
  row.name = listed.name.empty() ? catalog_.intern(readable_kernel_name(listed.mangled_name))
                                 : catalog_.intern(listed.name);
  if (row.number != number || number == 0) {
    catalog_.count_loss("kernels_without_a_name");
    row.number = number;
    row.name = catalog_.intern(fmt::format("kernel {}", number));
  }
  return listed.id = catalog_.add(row);
}

CodeObjectId JsonTables::code_object(uint64_t number) {
  CodeObjectId& known = code_objects_[number];
  if (!is_set(known) && number != 0) known = catalog_.add(CodeObject{number, process.id()});
  return known;
}

CounterId JsonTables::counter(DeviceId device, uint64_t handle) {
  CounterId& known = counters_[{device, handle}];
  if (is_set(known)) return known;
  Counter row = listed_counters_[handle];
  row.device = device;
  if (!is_set(row.name)) row.name = catalog_.intern(fmt::format("counter {}", handle));
  return known = catalog_.add(row);
}

}  // namespace waveprof::formats
