#include <pugixml.hpp>

#include "base/error.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "compat/settings/config_file.h"

namespace waveprof::compat {
namespace {

constexpr const char* kRoot = "rocprofiler-systems";

void write_json_value(const Setting& setting, const Settings& settings, JsonWriter& json) {
  const std::string_view type = setting.type_name();
  if (type == "bool") return json.value(settings.flag(setting.name));
  if (type == "int") return json.value(settings.integer(setting.name));
  if (type == "double") return json.value(settings.real(setting.name));
  json.value(settings.text(setting.name));
}

class StringWriter : public pugi::xml_writer {
 public:
  std::string text;
  void write(const void* data, size_t size) override {
    text.append(static_cast<const char*>(data), size);
  }
};

}  // namespace

std::string as_text_value(const Setting& setting, const std::string& value) {
  if (value.find_first_of("#$\"'\r\n") == std::string::npos && trim(value) == value) return value;
  const auto holds = [&](const char* any) { return value.find_first_of(any) != std::string::npos; };
  if (!holds("'\r\n")) return "'" + value + "'";
  if (!holds("$\"\r\n")) return '"' + value + '"';
  fail("the value of {} cannot be written in a text config; use JSON or XML", setting.variable());
}

std::string text_config(const ConfigContent& content) {
  std::string text =
      "# Settings for rocprof-sys-run -c FILE, or waveprof record --config FILE.\n\n";
  for (const Setting* setting : content.chosen) {
    if (content.descriptions) text += fmt::format("# {}\n", setting->description);
    if (content.descriptions && !setting->choices.empty()) {
      text += fmt::format("# Choices: {}\n", join(setting->choices, ", "));
    }
    if (content.categories) text += fmt::format("# In: {}\n", join(setting->categories, ", "));
    const std::string value = as_text_value(*setting, content.settings.text(setting->name));
    text += trim(fmt::format("{:<48} = {}", setting->variable(), value));
    text += content.descriptions || content.categories ? "\n\n" : "\n";
  }
  return text;
}

void write_settings_member(const ConfigContent& content, JsonWriter& json) {
  json.key("settings").begin_object();
  for (const Setting* setting : content.chosen) {
    json.key(setting->variable()).begin_object();
    write_json_value(*setting, content.settings, json.key("value"));
    if (content.descriptions) {
      json.field("data_type", setting->type_name());
      json.field("description", setting->description);
    }
    if (content.categories) json.key("categories").values(setting->categories);
    json.end_object();
  }
  json.end_object();
}

std::string json_config(const ConfigContent& content) {
  return json_document([&](JsonWriter& json) {
    json.begin_object();
    json.key(kRoot).begin_object();
    write_settings_member(content, json);
    json.end_object();
    json.end_object();
  });
}

std::string xml_config(const ConfigContent& content) {
  pugi::xml_document document;
  pugi::xml_node settings =
      document.append_child("timemory_xml").append_child(kRoot).append_child("settings");
  for (const Setting* setting : content.chosen) {
    pugi::xml_node node = settings.append_child(setting->variable().c_str());
    const auto add = [&node](const char* name, std::string_view value) {
      node.append_child(name).text().set(valid_utf8(value).c_str());
    };
    add("value", content.settings.text(setting->name));
    if (content.descriptions) add("data_type", setting->type_name());
    if (content.descriptions) add("description", setting->description);
    if (content.categories) add("categories", join(setting->categories, ", "));
  }
  StringWriter writer;
  document.save(writer, "  ");
  return writer.text;
}

}  // namespace waveprof::compat
