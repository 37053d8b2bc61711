#include "launch/settings/config_file.h"

#include <rapidjson/document.h>
#include <rapidjson/error/en.h>

#include <algorithm>
#include <pugixml.hpp>

#include "base/error.h"
#include "base/text.h"
#include "formats/io/input_file.h"

namespace waveprof::launch {
namespace {

constexpr size_t kMaxConfigBytes = 1 << 20;
// The members that settings may be nested in.
constexpr std::string_view kWrappers[] = {
    "timemory_xml", "rocprofiler-systems", "rocprof-sys", "rocprofsys", "metadata", "settings"};

struct Document {
  const std::string& path;
  const std::string& text;
  const ConfigConsumer& consume;

  size_t line_at(size_t offset) const {
    return 1 + std::count(text.begin(), text.begin() + std::min(offset, text.size()), '\n');
  }
};

bool is_wrapper(std::string_view name) {
  return std::find(std::begin(kWrappers), std::end(kWrappers), name) != std::end(kWrappers);
}

// Numbers were parsed as strings.
std::optional<std::string> scalar_text(const rapidjson::Value& value) {
  if (value.IsBool()) return value.GetBool() ? "true" : "false";
  if (value.IsString()) return value.GetString();
  return std::nullopt;
}

std::optional<std::string> json_text(const rapidjson::Value& entry) {
  const rapidjson::Value& value =
      entry.IsObject() && entry.HasMember("value") ? entry["value"] : entry;
  if (!value.IsArray()) return scalar_text(value);
  std::vector<std::string> words;
  for (const rapidjson::Value& item : value.GetArray()) {
    const std::optional<std::string> word = scalar_text(item);
    if (!word) return std::nullopt;
    words.push_back(*word);
  }
  return join(words, " ");
}

// Bookkeeping that rocprofiler-systems writes among the settings.
bool is_bookkeeping(std::string_view name) {
  return name == "cereal_class_version" || name == "command_line" || name == "environment";
}

const rapidjson::Value* wrapped_member(const rapidjson::Value& object) {
  for (const auto& member : object.GetObject()) {
    if (is_wrapper(member.name.GetString()) && member.value.IsObject()) return &member.value;
  }
  return nullptr;
}

void read_json(const Document& file) {
  // Parsing in place leaves each key where it was, which gives its line.
  std::string buffer = file.text;
  rapidjson::Document root;
  root.ParseInsitu<rapidjson::kParseIterativeFlag | rapidjson::kParseNumbersAsStringsFlag |
                   rapidjson::kParseCommentsFlag>(buffer.data());
  if (root.HasParseError()) {
    fail("{}:{}: {}", file.path, file.line_at(root.GetErrorOffset()),
         rapidjson::GetParseError_En(root.GetParseError()));
  }
  if (!root.IsObject()) fail("{}:1: expected an object of settings", file.path);
  const rapidjson::Value* settings = &root;
  while (const rapidjson::Value* inner = wrapped_member(*settings)) settings = inner;
  for (const auto& member : settings->GetObject()) {
    const char* key = member.name.GetString();
    if (is_bookkeeping(key)) continue;
    const size_t line = file.line_at(key - buffer.data());
    const std::optional<std::string> value = json_text(member.value);
    if (!value) fail("{}:{}: {}: expected a value, or an object with one", file.path, line, key);
    file.consume({key, *value, line});
  }
}

void read_xml(const Document& file) {
  pugi::xml_document root;
  const pugi::xml_parse_result parsed = root.load_buffer(file.text.data(), file.text.size());
  if (!parsed) fail("{}:{}: {}", file.path, file.line_at(parsed.offset), parsed.description());
  const auto wraps = [](pugi::xml_node node) { return is_wrapper(node.name()); };
  pugi::xml_node settings = root;
  while (const pugi::xml_node inner = settings.find_child(wraps)) settings = inner;
  for (const pugi::xml_node node : settings) {
    if (node.type() != pugi::node_element || is_bookkeeping(node.name())) continue;
    const pugi::xml_node value = node.child("value") ? node.child("value") : node;
    const char* text = node.attribute("value").as_string(value.text().get());
    file.consume({node.name(), std::string(trim(text)), file.line_at(node.offset_debug())});
  }
}

}  // namespace

void read_config_file(const std::string& path, const SettingLookup& value_of,
                      const ConfigConsumer& consume) {
  const std::string text = formats::read_input_head(path, kMaxConfigBytes + 1);
  if (text.size() > kMaxConfigBytes) fail("{} is over 1 MiB, too large for a config file", path);
  if (text.find('\0') != std::string::npos) fail("{} is not a text file", path);
  const std::string_view start = trim(text);
  if (start.starts_with('{') || (path.ends_with(".json") && !start.empty())) {
    read_json({path, text, consume});
  } else if (start.starts_with('<')) {
    read_xml({path, text, consume});
  } else {
    read_text_config(path, text, value_of, consume);
  }
}

}  // namespace waveprof::launch
