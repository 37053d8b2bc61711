#include "formats/rocprof_json/tables.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/kernel_name.h"
#include "base/text.h"
#include "formats/amd/agents.h"
#include "formats/amd/vocabulary.h"
#include "formats/rocprof_json/graph_operators.h"

namespace waveprof::formats {
namespace {

constexpr size_t kSectionCount = 6;

void read_texts(JsonStream& stream, std::vector<std::string>& texts) {
  stream.for_each_record([&](JsonValue& text) { texts.emplace_back(text.text()); });
}

}  // namespace

uint64_t read_handle(JsonValue& value) {
  uint64_t handle = 0;
  value.for_each_field([&](std::string_view key, JsonValue& number) {
    if (key == "handle") handle = number.integer();
  });
  return handle;
}

void NumberedTexts::read(JsonStream& stream, Catalog& catalog) {
  stream.for_each_record([&](JsonValue& entry) {
    const uint64_t number = entry.require("key").integer();
    entries_.push_back({number, catalog.intern(entry.require("value").text())});
  });
  std::ranges::sort(entries_, {}, &Entry::number);
}

std::optional<StringId> NumberedTexts::find(uint64_t number) const {
  const Entry* entry = std::ranges::lower_bound(entries_, number, {}, &Entry::number);
  if (entry == entries_.end() || entry->number != number) return std::nullopt;
  return entry->text;
}

JsonTables::JsonTables(const std::string& path, Importer& importer)
    : path_(path),
      importer_(importer),
      catalog_(importer.catalog),
      process_row_{.pass = pass_of(path)} {}

void JsonTables::read_section(std::string_view key, JsonStream& stream) {
  if (key == "metadata") {
    stream.read([&](JsonValue& metadata) { read_metadata(metadata); });
  } else if (key == "agents") {
    stream.for_each_record([&](JsonValue& entry) { read_agent(entry); });
  } else if (key == "counters") {
    stream.for_each_record([&](JsonValue& entry) { read_counter(entry); });
  } else if (key == "strings") {
    read_strings(stream);
  } else if (key == "code_objects") {
    stream.for_each_record([&](JsonValue& entry) { read_code_object(entry); });
  } else if (key == "kernel_symbols") {
    stream.for_each_record([&](JsonValue& entry) { read_symbol(entry); });
  } else {
    return;
  }
  sections_read_.emplace(key);
}

bool JsonTables::has_all_sections() const {
  return sections_read_.size() == kSectionCount;
}

bool JsonTables::open() {
  Process& row = process_row_;
  if (!is_set(row.guid)) row.guid = process_of_run(catalog_, path_, row.pid).guid;
  if (!importer_.claim(catalog_[row.guid], path_)) return false;
  process_.emplace(catalog_, row);
  for (const auto& [name, value] : attributes_) process_->set_attribute(name, value);
  provenance_.add_to(catalog_);
  provenance_.add_peak_to(*process_);
  for (const auto& [tid, name] : provenance_.thread_names) {
    catalog_.add(Thread{process_->id(), tid, name});
  }
  uint32_t agents_of_kind[3] = {};
  for (AgentDescription& agent : listed_agents_) {
    const uint32_t position = agents_of_kind[index_of(agent.device.kind)]++;
    if (agent.device.index == UINT32_MAX) agent.device.index = position;
    process_->set_device(agent.handle, agent.add_to(importer_, process_->id()));
    unlisted_agents_ = std::max(unlisted_agents_, agent.device.node);
  }
  for (auto& [object, agent_handle] : listed_code_objects_) {
    object.process = process_->id();
    object.device = agent(agent_handle);
    code_objects_[object.number] = catalog_.add(object);
  }
  if (importer_.wants_details()) {
    for (const uint64_t number : symbol_numbers_) symbol(number);
  }
  return true;
}

void JsonTables::read_metadata(JsonValue& metadata) {
  Process& row = process_row_;
  const auto read_node = [&](std::string_view key, JsonValue& value) {
    if (key == "hostname") row.host = catalog_.intern(value.text());
    if (std::count(std::begin(kNodeFields), std::end(kNodeFields), key) > 0) {
      attributes_.emplace_back(key, value.text());
    }
  };
  metadata.for_each_field([&](std::string_view key, JsonValue& value) {
    if (key == "node") value.for_each_field(read_node);
    if (key == "pid") row.pid = value.integer();
    if (key == "init_time") row.start = value.integer();
    if (key == "fini_time") row.end = value.integer();
    if (key == "config") attributes_.emplace_back("rocprofv3_config", value.raw());
    if (key == "waveprof") provenance_ = read_provenance(value, catalog_, row);
    if (key == "command") {
      std::vector<std::string> words;
      value.for_each_element([&](JsonValue& word) { words.emplace_back(word.text()); });
      row.command = catalog_.intern(join(words, " "));
    }
  });
}

void JsonTables::read_agent(JsonValue& entry) {
  AgentDescription& agent = listed_agents_.emplace_back();
  agent.device.index = UINT32_MAX;
  agent.read_json(entry.raw(), path_);
}

void JsonTables::read_strings(JsonStream& stream) {
  stream.for_each_field([&](std::string_view key) {
    if (key == "marker_api") messages.read(stream, catalog_);
    if (key == kGraphOperators) read_graph_operators(stream, catalog_, graph_operators);
    if (key == "pc_sample_instructions") read_texts(stream, instructions);
    if (key == "pc_sample_comments") read_texts(stream, instruction_comments);
    if (key == "buffer_records")
      stream.for_each_record([&](JsonValue& entry) { read_kind(entry); });
    if (key != "correlation_id") return;
    stream.for_each_field([&](std::string_view name) {
      if (name == "external") region_names.read(stream, catalog_);
    });
  });
}

void JsonTables::read_kind(JsonValue& entry) {
  Kind& kind = kinds_.emplace_back();
  kind.name = catalog_.intern(entry.require("kind").text());
  kind.domain = domain_of(catalog_[kind.name]);
  if (std::optional<JsonValue> operations = entry.find("operations")) {
    operations->for_each_element(
        [&](JsonValue& name) { kind.operations.emplace_back(name.text()); });
  }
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
  CodeObject row{};
  uint64_t agent_handle = 0;
  entry.for_each_field([&](std::string_view key, JsonValue& value) {
    if (key == "code_object_id") row.number = value.integer();
    if (key == "agent_id") agent_handle = read_handle(value);
    if (key == "uri") row.uri = catalog_.intern(value.text());
    if (key == "load_base") row.load_base = value.integer();
    if (key == "load_size") row.load_size = value.integer();
    if (key == "load_delta") row.load_delta = value.signed_integer();
  });
  if (row.number != 0) listed_code_objects_.emplace_back(row, agent_handle);
}

std::string_view JsonTables::keep(std::string_view text) {
  if (text.empty()) return {};
  auto* copy = static_cast<char*>(symbol_names_.allocate(text.size(), 1));
  return {copy, text.copy(copy, text.size())};
}

void JsonTables::read_symbol(JsonValue& entry) {
  ListedSymbol listed{};
  Symbol& row = listed.row;
  entry.for_each_field([&](std::string_view key, JsonValue& value) {
    if (key == "kernel_id") row.number = value.integer();
    if (key == "code_object_id") listed.code_object = value.integer();
    if (key == "kernel_name") listed.mangled_name = keep(value.text());
    if (key == "formatted_kernel_name") listed.name = keep(value.text());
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
  symbol_numbers_.push_back(row.number);
}

const JsonTables::Kind& JsonTables::kind(uint64_t number) const {
  static const Kind kUnlisted;
  return number < kinds_.size() ? kinds_[number] : kUnlisted;
}

std::string_view JsonTables::operation(uint64_t kind_number, uint64_t number) const {
  const std::vector<std::string>& operations = kind(kind_number).operations;
  return number < operations.size() ? operations[number] : std::string_view();
}

DeviceId JsonTables::agent(uint64_t handle, DeviceKind likely) {
  if (process_->has_device(handle)) return process_->device(handle);
  if (handle == 0) return {};
  const DeviceId device = process_->indexed_device(handle, likely, ++unlisted_agents_);
  catalog_.add(Attribute{.device = device,
                         .name = catalog_.intern("agent_handle"),
                         .value = catalog_.intern(std::to_string(handle))});
  return device;
}

SymbolId JsonTables::symbol(uint64_t number) {
  ListedSymbol& listed = symbols_[number];
  if (is_set(listed.id)) return listed.id;
  Symbol row = listed.row;
  row.process = process_->id();
  row.code_object = code_object(listed.code_object);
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
  if (!is_set(known) && number != 0) known = catalog_.add(CodeObject{number, process_->id()});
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
