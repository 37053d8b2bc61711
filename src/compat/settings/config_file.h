// Config files as text, JSON and XML.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "compat/settings/settings.h"

namespace waveprof {
class JsonWriter;
}

namespace waveprof::compat {

struct ConfigEntry {
  std::string key;
  std::string value;
  size_t line = 0;
  bool exported = false;  // a variable for the program
  bool is_list = false;
};

using ConfigConsumer = std::function<void(const ConfigEntry&)>;
using SettingLookup = std::function<std::string(std::string_view name)>;

// Hands over the entries in order; `value_of` serves lines that refer to a setting. The format is
// told by content, and an Error names the file and line.
void read_config_file(const std::string& path, const SettingLookup& value_of,
                      const ConfigConsumer& consume);
void read_text_config(const std::string& path, std::string_view text, const SettingLookup& value_of,
                      const ConfigConsumer& consume);

struct ConfigContent {
  const Settings& settings;
  std::span<const Setting* const> chosen;
  bool descriptions = false;
  bool categories = false;
};

// Quotes what the reader of text would otherwise take for a comment, a variable or a quote.
std::string as_text_value(const Setting& setting, const std::string& value);

std::string text_config(const ConfigContent& content);
std::string json_config(const ConfigContent& content);
std::string xml_config(const ConfigContent& content);
// The "settings" member of a JSON config, which metadata.json has too.
void write_settings_member(const ConfigContent& content, JsonWriter& json);

}  // namespace waveprof::compat
