#include "compat/settings/config_file.h"

#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include <algorithm>
#include <pugixml.hpp>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "compat/settings/preset_json.h"
#include "formats/io/input_file.h"

namespace waveprof::compat {
namespace {

constexpr size_t kMaxConfigBytes = 1 << 20;
// The members that settings may be nested in.
constexpr std::string_view kWrappers[] = {
    "timemory_xml", "rocprofiler-systems", "rocprof-sys", "rocprofsys", "metadata", "settings"};

struct Document {
  const std::string& path;
  const std::string& text;
  const ConfigConsumer& consume;
  size_t line = 1;
  size_t counted = 0;

  // Offsets must come in order.
  size_t line_at(size_t offset) {
    for (; counted < std::min(offset, text.size()); ++counted)
      line += text[counted] == '\n' ? 1 : 0;
    return line;
  }
};

bool is_wrapper(std::string_view name) {
  return std::find(std::begin(kWrappers), std::end(kWrappers), name) != std::end(kWrappers);
}

// Bookkeeping that rocprofiler-systems writes among the settings.
bool is_bookkeeping(std::string_view name) {
  return name == "cereal_class_version" || name == "command_line" || name == "environment";
}

// RapidJSON calls a handler's methods by name, not virtually.
// NOLINTBEGIN(bugprone-derived-method-shadowing-base-method)
class JsonTree : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, JsonTree> {
 public:
  const JsonNode& root() const { return open_.front().children.front(); }

  bool Null() { return add(JsonNode::Kind::kNull, ""); }
  bool Bool(bool flag) { return add(JsonNode::Kind::kScalar, flag ? "true" : "false"); }
  // Numbers arrive here too.
  bool String(const char* text, size_t size, bool /*copy*/) {
    return add(JsonNode::Kind::kScalar, {text, size});
  }
  bool Key(const char* text, size_t /*size*/, bool /*copy*/) {
    key_ = text;
    return true;
  }
  bool StartObject() { return open(JsonNode::Kind::kObject); }
  bool StartArray() { return open(JsonNode::Kind::kArray); }
  bool EndArray(size_t size) { return EndObject(size); }
  bool EndObject(size_t /*size*/) {
    JsonNode node = std::move(open_.back());
    open_.pop_back();
    open_.back().children.push_back(std::move(node));
    return true;
  }

 private:
  static constexpr size_t kMaxDepth = 32;

  bool add(JsonNode::Kind kind, std::string text) {
    open_.back().children.push_back({kind, key_, std::move(text)});
    return true;
  }
  bool open(JsonNode::Kind kind) {
    open_.push_back({kind, key_});
    return open_.size() < kMaxDepth;
  }

  std::vector<JsonNode> open_{1};
  const char* key_ = "";
};
// NOLINTEND(bugprone-derived-method-shadowing-base-method)

std::optional<std::string> json_text(const JsonNode& node) {
  if (node.kind == JsonNode::Kind::kScalar) return node.text;
  std::vector<std::string> words;
  for (const JsonNode& child : node.children) {
    if (node.kind == JsonNode::Kind::kObject) {
      if (std::string_view(child.key) == "value") return json_text(child);
    } else if (child.kind == JsonNode::Kind::kScalar) {
      words.push_back(child.text);
    } else {
      return std::nullopt;
    }
  }
  return node.kind == JsonNode::Kind::kArray ? std::optional(join(words, " ")) : std::nullopt;
}

bool holds_list(const JsonNode& node) {
  if (node.kind == JsonNode::Kind::kArray) return node.children.size() > 1;
  return std::ranges::any_of(node.children, [](const JsonNode& child) {
    return std::string_view(child.key) == "value" && holds_list(child);
  });
}

// Null if there is none.
const char* repeated_key(const JsonNode& node) {
  std::set<std::string_view> keys;
  for (const JsonNode& child : node.children) {
    if (node.kind == JsonNode::Kind::kObject && !keys.insert(child.key).second) return child.key;
    if (const char* key = repeated_key(child)) return key;
  }
  return nullptr;
}

const JsonNode* wrapped_member(const JsonNode& object) {
  for (const JsonNode& member : object.children) {
    if (is_wrapper(member.key) && member.kind == JsonNode::Kind::kObject) return &member;
  }
  return nullptr;
}

void read_json(Document file) {
  constexpr unsigned kFlags = rapidjson::kParseInsituFlag | rapidjson::kParseNumbersAsStringsFlag |
                              rapidjson::kParseCommentsFlag | rapidjson::kParseTrailingCommasFlag;
  std::string buffer = file.text;
  rapidjson::InsituStringStream stream(buffer.data());
  JsonTree tree;
  const rapidjson::ParseResult parsed = rapidjson::Reader().Parse<kFlags>(stream, tree);
  if (parsed.IsError()) {
    const bool too_deep = parsed.Code() == rapidjson::kParseErrorTermination;
    fail("{}:{}: {}", file.path, file.line_at(parsed.Offset()),
         too_deep ? "nested too deeply" : rapidjson::GetParseError_En(parsed.Code()));
  }
  if (const char* key = repeated_key(tree.root())) {
    fail("{}:{}: {}: it is given twice", file.path, file.line_at(key - buffer.data()), key);
  }
  const JsonNode* settings = &tree.root();
  if (settings->kind != JsonNode::Kind::kObject) fail("{}:1: expected an object", file.path);
  if (is_preset(*settings)) {
    for (const auto& [setting, value, key] : preset_entries(*settings))
      file.consume({setting, value, file.line_at(key - buffer.data())});
    return;
  }
  while (const JsonNode* inner = wrapped_member(*settings)) settings = inner;
  for (const JsonNode& member : settings->children) {
    if (is_bookkeeping(member.key)) continue;
    const size_t line = file.line_at(member.key - buffer.data());
    const std::optional<std::string> value = json_text(member);
    if (!value) {
      fail("{}:{}: {}: expected a value, or an object with one", file.path, line, member.key);
    }
    file.consume({member.key, *value, line, false, holds_list(member)});
  }
}

void read_xml(Document file) {
  pugi::xml_document root;
  const pugi::xml_parse_result parsed = root.load_buffer(file.text.data(), file.text.size());
  if (!parsed) fail("{}:{}: {}", file.path, file.line_at(parsed.offset), parsed.description());
  const auto wraps = [](pugi::xml_node node) { return is_wrapper(node.name()); };
  pugi::xml_node settings = root;
  const auto refuse_second = [&file](pugi::xml_node first) {
    const pugi::xml_node second = first.next_sibling(first.name());
    if (second.empty()) return;
    fail("{}:{}: {}: it is given twice", file.path, file.line_at(second.offset_debug()),
         second.name());
  };
  while (const pugi::xml_node inner = settings.find_child(wraps)) {
    refuse_second(inner);
    settings = inner;
  }
  for (const pugi::xml_node node : settings) {
    if (node.type() != pugi::node_element || is_bookkeeping(node.name())) continue;
    refuse_second(node.child("value"));
    const pugi::xml_node value = node.child("value") ? node.child("value") : node;
    const char* text = node.attribute("value").as_string(value.text().get());
    file.consume({node.name(), std::string(trim(text)), file.line_at(node.offset_debug())});
  }
}

}  // namespace

void read_config_file(const std::string& path, const SettingLookup& value_of,
                      const ConfigConsumer& consume) {
  const std::string text = formats::read_input(path, kMaxConfigBytes);
  if (text.find('\0') != std::string::npos) fail("{} is not a text file", path);
  const std::string_view start = trim(text);
  if (start.starts_with('{') || path.ends_with(".json")) {
    read_json({path, text, consume});
  } else if (start.starts_with('<') || path.ends_with(".xml")) {
    read_xml({path, text, consume});
  } else {
    // Text that was copied from a web page has no-break spaces.
    read_text_config(path, replace_all(text, "\u00a0", " "), value_of, consume);
  }
}

}  // namespace waveprof::compat
