#include "compat/systems/setting_flags.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/text.h"

namespace waveprof::compat {
namespace {

using Type = Setting::Type;

bool takes_many(const Setting& setting) {
  return setting.type == Type::kList || setting.type == Type::kIndexes;
}

std::string value_label(const Setting& setting) {
  constexpr size_t kMostChoicesShown = 5;
  if (!setting.choices.empty() && setting.choices.size() <= kMostChoicesShown) {
    return fmt::format("{{{}}}", join(setting.choices, ","));
  }
  if (takes_many(setting)) return "LIST";
  if (setting.type == Type::kFlag) return "[BOOL]";
  return setting.type == Type::kText ? "TEXT" : "NUMBER";
}

}  // namespace

void SettingFlags::note_taken(const std::string& names) {
  for (const std::string_view name : split(names, ",")) taken_.emplace_back(name);
}

Option SettingFlags::add(const std::string& names, const std::string& setting) {
  const Setting& row = *find_setting(setting);
  const bool shows_default = !row.initial.empty() && !row.in_category("no_effect");
  const std::string help =
      shows_default ? fmt::format("{} [{}]", row.description, row.initial) : row.description;
  const auto set = [&values = settings_, setting](const Words& words) {
    values.set(setting, words.empty() ? "true" : join(words, " "));
  };
  note_taken(names);
  return options_
      .each(names, row.type == Type::kFlag ? 0 : 1, takes_many(row) ? Options::kUnlimited : 1, set,
            help)
      .label(value_label(row));
}

Option SettingFlags::add_positional(const std::string& names, int min_words, const Words& settings,
                                    const Words& switches, const std::string& help) {
  const auto set = [&values = settings_, settings, switches](const Words& words) {
    for (const std::string& name : switches) values.set(name, "true");
    for (size_t i = 0; i < std::min(words.size(), settings.size()); ++i) {
      const bool is_last = i + 1 == settings.size();
      values.set(settings[i], is_last ? join(std::span(words).subspan(i), " ") : words[i]);
    }
  };
  note_taken(names);
  const bool is_open = takes_many(*find_setting(settings.back()));
  return options_.each(names, min_words, is_open ? Options::kUnlimited : settings.size(), set,
                       help);
}

void SettingFlags::add_generated() {
  std::multimap<std::string, const Setting*> by_section;
  for (const Setting& setting : all_settings()) {
    if (!setting.replaced_by.empty() || setting.section == "causal") continue;
    by_section.emplace(setting.section, &setting);
  }
  for (const auto& [section, setting] : by_section) {
    const std::string name = "--" + replace_all(to_lower(setting->name), "_", "-");
    if (std::find(taken_.begin(), taken_.end(), name) != taken_.end()) continue;
    options_.group(fmt::format("[{} SETTINGS]", to_upper(replace_all(section, "_", " "))));
    add(name, setting->name);
  }
}

}  // namespace waveprof::compat
