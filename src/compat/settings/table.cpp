#include "compat/settings/table.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "base/error.h"
#include "base/pattern.h"
#include "base/text.h"
#include "compat/settings/table_rows.h"
#include "launch/index_set.h"

namespace waveprof::compat {
namespace {

using Type = Setting::Type;

// Large enough for any count, and small enough that seconds fit 64 bits of nanoseconds.
constexpr double kMaxNumber = 1e10;

constexpr std::pair<const char*, const char*> kDeprecated[] = {
    {"USE_PERFETTO", "TRACE"},
    {"USE_TRACE", "TRACE"},
    {"USE_TIMEMORY", "PROFILE"},
    {"USE_THREAD_SAMPLING", "USE_PROCESS_SAMPLING"},
    {"USE_ROCM_SMI", "USE_AMD_SMI"},
    {"USE_ROCTRACER", "USE_ROCM"},
    {"USE_SHMEM", "USE_OPENSHMEM"},
    {"CPU_FREQ", "CPU_FREQ_ENABLED"},
    {"TRACE_REGION", "SELECTED_REGIONS"},
    {"OUTPUT_FILE", "PERFETTO_FILE"},
};

// Each of these has three settings that narrow down its calls.
constexpr const char* kOperationDomains[] = {
    "HIP_RUNTIME_API",   "HIP_COMPILER_API",     "HSA_CORE_API", "HSA_AMD_EXT_API",
    "HSA_IMAGE_EXT_API", "HSA_FINALIZE_EXT_API", "MARKER_API",   "RCCL_API",
    "ROCDECODE_API",     "ROCJPEG_API"};

std::vector<std::string> words_of(std::string_view text) {
  const std::vector<std::string_view> words = split(text, " ");
  return {words.begin(), words.end()};
}

Setting make_setting(const SettingRow& row, std::string_view section_categories) {
  Setting setting{row.name, row.type, row.initial, row.description, words_of(row.choices)};
  std::vector<std::string>& categories = setting.categories;
  categories = words_of(fmt::format("{} {}", section_categories, row.more_categories));
  setting.section = categories.front();
  std::sort(categories.begin(), categories.end());
  categories.erase(std::unique(categories.begin(), categories.end()), categories.end());
  if (setting.in_category("no_effect")) setting.description.insert(0, "No effect. ");
  return setting;
}

void add_operation_filters(std::vector<Setting>& table) {
  constexpr SettingRow kFilters[] = {
      {"OPERATIONS", Type::kList, "", "Patterns of the calls to write; none means all"},
      {"OPERATIONS_EXCLUDE", Type::kList, "", "Patterns of calls to leave out"},
      {"OPERATIONS_ANNOTATE_BACKTRACE", Type::kList, "", "Stacks come from samples", "no_effect"},
  };
  for (const char* domain : kOperationDomains) {
    for (const SettingRow& row : kFilters) {
      table.push_back(make_setting(row, "rocm advanced rocprofsys"));
      table.back().name = fmt::format("ROCM_{}_{}", domain, row.name);
    }
  }
}

std::vector<Setting> build_table() {
  std::vector<Setting> table;
  for (const SettingSection& section : setting_sections()) {
    for (const SettingRow& row : section.rows) {
      table.push_back(make_setting(row, section.categories));
    }
  }
  add_operation_filters(table);
  for (const auto& [old_name, new_name] : kDeprecated) {
    Setting alias = *std::find_if(table.begin(), table.end(),
                                  [name = new_name](const Setting& s) { return s.name == name; });
    alias.description = "The old name of " + alias.variable();
    alias.categories = {"advanced", "deprecated", "rocprofsys"};
    alias.name = old_name;
    alias.replaced_by = new_name;
    table.push_back(std::move(alias));
  }
  std::sort(table.begin(), table.end(),
            [](const Setting& a, const Setting& b) { return a.name < b.name; });
  return table;
}

std::string bare_name(std::string_view name) {
  std::string upper = to_upper(name);
  if (upper.starts_with(kSettingPrefix)) upper.erase(0, kSettingPrefix.size());
  return upper;
}

std::string checked_choice(const Setting& setting, std::string_view word) {
  if (setting.choices.empty()) return std::string(word);
  for (const std::string& choice : setting.choices) {
    if (to_lower(choice) == to_lower(word)) return choice;
  }
  fail_usage("'{}' is not one of {}", word, join(setting.choices, ", "));
}

std::string checked_number(const Setting& setting, std::string_view text) {
  const std::optional<double> number = parse_real(text);
  const bool whole = setting.type != Type::kReal;
  if (!number || !std::isfinite(*number) || (whole && *number != std::trunc(*number))) {
    fail_usage("expected a {}number, found '{}'", whole ? "whole " : "", text);
  }
  if (*number < 0 && setting.type != Type::kLevel && !setting.initial.starts_with('-')) {
    fail_usage("expected a number from 0, found '{}'", text);
  }
  if (std::abs(*number) > kMaxNumber) fail_usage("{} is out of range", text);
  return fmt::format("{}", *number);
}

}  // namespace

bool Setting::in_category(std::string_view category) const {
  return std::find(categories.begin(), categories.end(), category) != categories.end();
}

std::string_view Setting::type_name() const {
  if (type == Type::kFlag) return "bool";
  if (type == Type::kInteger || type == Type::kLevel) return "int";
  return type == Type::kReal ? "double" : "string";
}

std::span<const Setting> all_settings() {
  static const std::vector<Setting> table = build_table();
  return table;
}

const Setting* find_setting(std::string_view name) {
  const std::string bare = bare_name(name);
  const std::span<const Setting> table = all_settings();
  const auto found = std::partition_point(table.begin(), table.end(),
                                          [&](const Setting& s) { return s.name < bare; });
  return found != table.end() && found->name == bare ? &*found : nullptr;
}

std::string advice_for_unknown_setting(std::string_view name) {
  std::vector<std::string> names;
  for (const Setting& setting : all_settings()) names.emplace_back(setting.name);
  const std::string meant = nearest(bare_name(name), names);
  if (meant.empty()) return "`waveprof avail` lists them all";
  return fmt::format("the nearest is {}{}", kSettingPrefix, meant);
}

std::string checked_value(const Setting& setting, std::string_view value) {
  if (value.find('\0') != std::string_view::npos) fail_usage("the value holds a zero byte");
  const std::string_view text = trim(value);
  switch (setting.type) {
    case Type::kFlag: {
      const std::optional<bool> flag = parse_boolean(text);
      if (!flag) fail_usage("expected true or false, found '{}'", text);
      return *flag ? "true" : "false";
    }
    case Type::kInteger:
    case Type::kLevel:
    case Type::kReal:
      return checked_number(setting, text);
    case Type::kText:
      return checked_choice(setting, setting.choices.empty() ? value : text);
    case Type::kIndexes:
      if (to_lower(text) == "on") return "all";
      if (to_lower(text) == "off") return "none";
      return launch::IndexSet(text).is_none() ? "none" : std::string(text);
    case Type::kList:
      break;
  }
  std::vector<std::string> words;
  for (const std::string_view word : split(text, kListSeparators)) {
    words.push_back(checked_choice(setting, word));
    // A malformed pattern must show before the run, not when its outputs are written.
    if (setting.name.find("_OPERATIONS") != std::string::npos) std::ignore = Pattern(words.back());
  }
  return join(words, " ");
}

}  // namespace waveprof::compat
