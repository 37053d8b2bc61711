#include "compat/settings/settings.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "base/variables.h"
#include "compat/settings/config_file.h"
#include "compat/settings/path_keys.h"

namespace waveprof::compat {
namespace {

constexpr size_t kMaxFiles = 100;

const Setting& current_name(const Setting& setting) {
  return *find_setting(setting.replaced_by.empty() ? setting.name : setting.replaced_by);
}

const Setting& known(std::string_view name) {
  const Setting* setting = find_setting(name);
  if (setting == nullptr) {
    fail_usage("unknown setting {}; {}", name, advice_for_unknown_setting(name));
  }
  return current_name(*setting);
}

// A variable that is set to nothing says nothing, unless nothing is a value of its type.
bool is_blank(const Setting& setting, std::string_view value) {
  const bool may_be_empty = setting.type_name() == "string" &&
                            (setting.choices.empty() || setting.type == Setting::Type::kList);
  return !may_be_empty && trim(value).empty();
}

// Other tools have ROCPROFSYS_ variables too, so only near misses are worth a warning.
void warn_if_misspelt(std::string_view variable) {
  std::vector<std::string> names;
  for (const Setting& setting : all_settings()) names.push_back(setting.name);
  const std::string guess = nearest(variable.substr(kSettingPrefix.size()), names);
  if (guess.empty()) return;
  warn("{} is not a setting; did you mean {}{}?", variable, kSettingPrefix, guess);
}

// An included file is looked for beside the one that names it, then in the working folder.
std::string locate(std::string_view name, const std::string& from_file) {
  std::string path = PathKeys().expand(trim(name));
  if (path.starts_with("~/")) path = environment(variable::kHome) + path.substr(1);
  if (from_file.empty() || path.starts_with('/')) return path;
  std::string beside = join_path(parent_folder(from_file), path);
  return exists(beside) ? beside : path;
}

// `lines` holds where each key of the file came first.
void check_form(const ConfigEntry& entry, std::map<std::string, size_t>& lines) {
  const Setting* setting = find_setting(entry.key);
  if (setting != nullptr && setting->name == "CONFIG_FILE") return;  // each includes a file
  const std::string key = setting != nullptr && !entry.exported ? setting->name : "$" + entry.key;
  if (const auto [first, is_new] = lines.emplace(key, entry.line); !is_new) {
    fail_usage("it is given twice; the first is on line {}", first->second);
  }
  const bool takes_list = setting == nullptr || setting->type == Setting::Type::kList ||
                          setting->type == Setting::Type::kIndexes;
  if (entry.is_list && !takes_list) fail_usage("expected one value, not a list");
}

}  // namespace

void Settings::assign(const Setting& setting, std::string_view value, Origin origin,
                      std::string place) {
  Value checked{checked_value(setting, value), origin, std::move(place)};
  if (origin >= this->origin(setting.name))
    values_[current_name(setting).name] = std::move(checked);
}

void Settings::set(std::string_view name, std::string_view value) {
  assign(known(name), value, Origin::kFlag, "");
}

void Settings::set_default(std::string_view name, std::string_view value) {
  assign(known(name), value, Origin::kDefault, "");
}

void Settings::set_by_preset(std::string_view name, std::string_view value) {
  assign(known(name), value, Origin::kPreset, "");
}

void Settings::load_preset(const std::string& path) {
  origin_of_files_ = Origin::kPreset;
  load_files(path, "", true);
  origin_of_files_ = Origin::kFile;
}

void Settings::set_config_files(const std::vector<std::string>& paths) {
  if (!paths.empty()) set("CONFIG_FILE", join(paths, ":"));
}

void Settings::load() {
  load_environment();
  if (!flag("SUPPRESS_CONFIG")) {
    load_files(std::string(text("CONFIG_FILE")), "", given("CONFIG_FILE"));
  }
  // Asking for one of the two outputs, or against it, decides the other.
  if (given("PROFILE")) set_default("TRACE", flag("PROFILE") ? "off" : "on");
  if (given("TRACE")) set_default("PROFILE", flag("TRACE") ? "off" : "on");
  const std::string& level = text("LOG_LEVEL");
  if (level != "info") set_default("VERBOSE", level == "debug" || level == "trace" ? "1" : "-1");
}

void Settings::load_environment() {
  const bool suppressed = parse_boolean(environment("ROCPROFSYS_SUPPRESS_PARSING")).value_or(false);
  if (suppressed) assign(known("SUPPRESS_PARSING"), "true", Origin::kEnvironment, "");
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view pair = *entry;
    const size_t equals = pair.find('=');
    if (!pair.starts_with(kSettingPrefix) || equals == std::string_view::npos) continue;
    const std::string_view variable = pair.substr(0, equals);
    const std::string_view value = pair.substr(equals + 1);
    const Setting* setting = find_setting(variable);
    if (setting == nullptr) warn_if_misspelt(variable);
    if (setting == nullptr || is_blank(*setting, value)) continue;
    if (flag("SUPPRESS_PARSING") && setting->name != "CONFIG_FILE") continue;
    const bool superseded = !setting->replaced_by.empty() &&
                            !environment(current_name(*setting).variable().c_str()).empty();
    try {
      if (!superseded) assign(*setting, value, Origin::kEnvironment, "");
    } catch (const UsageError& error) {
      fail("{}: {}", variable, error.what());
    }
  }
}

void Settings::load_files(std::string_view paths, const std::string& from_file, bool required) {
  for (const std::string_view name : split(paths, ":;")) {
    const std::string path = locate(name, from_file);
    if (!required && !exists(path)) continue;
    const std::string identity = absolute_path(path);
    if (std::find(open_files_.begin(), open_files_.end(), identity) != open_files_.end()) {
      fail_usage("{} includes itself", path);
    }
    if (!from_file.empty() && !exists(path)) fail_usage("there is no file {}", path);
    if (++files_read_ > kMaxFiles) fail_usage("over {} config files are included", kMaxFiles);
    open_files_.push_back(identity);
    const auto value_of = [this](std::string_view setting) { return text(setting); };
    std::map<std::string, size_t> lines;
    read_config_file(path, value_of, [&](const ConfigEntry& entry) {
      try {
        check_form(entry, lines);
        apply(entry, path);
      } catch (const UsageError& error) {
        fail("{}:{}: {}: {}", path, entry.line, entry.key, error.what());
      }
    });
    open_files_.pop_back();
  }
}

void Settings::apply(const ConfigEntry& entry, const std::string& path) {
  const Setting* setting = find_setting(entry.key);
  if (entry.exported && std::getenv(entry.key.c_str()) == nullptr)
    exports_[entry.key] = entry.value;
  if (entry.exported && !entry.key.starts_with(kSettingPrefix)) return;
  if (setting == nullptr) {
    if (entry.exported) return;
    if (flag("STRICT_CONFIG")) {
      fail_usage("unknown setting; {}", advice_for_unknown_setting(entry.key));
    }
    if (entry.key.starts_with(kSettingPrefix)) exports_[entry.key] = entry.value;
  } else if (setting->name == "CONFIG_FILE") {
    load_files(entry.value, path, true);
  } else {
    assign(*setting, entry.value, origin_of_files_, fmt::format("{}:{}: ", path, entry.line));
  }
}

const Settings::Value* Settings::find(std::string_view name) const {
  const auto found = values_.find(known(name).name);
  return found == values_.end() ? nullptr : &found->second;
}

const std::string& Settings::text(std::string_view name) const {
  const Value* value = find(name);
  return value != nullptr ? value->text : known(name).initial;
}

bool Settings::flag(std::string_view name) const {
  return text(name) == "true";
}

int64_t Settings::integer(std::string_view name) const {
  return static_cast<int64_t>(real(name));
}

double Settings::real(std::string_view name) const {
  return parse_real(text(name)).value();
}

std::vector<std::string> Settings::list(std::string_view name) const {
  const std::vector<std::string_view> words = split(text(name), kListSeparators);
  return {words.begin(), words.end()};
}

Settings::Origin Settings::origin(std::string_view name) const {
  const Value* value = find(name);
  return value != nullptr ? value->origin : Origin::kDefault;
}

std::string Settings::where(std::string_view name) const {
  const Value* value = find(name);
  return (value != nullptr ? value->place : "") + known(name).variable();
}

}  // namespace waveprof::compat
