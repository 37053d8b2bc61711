// The one table of ROCPROFSYS_ settings. Flags, variables, config files, help and `avail` all
// come from it.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace waveprof::compat {

inline constexpr std::string_view kSettingPrefix = "ROCPROFSYS_";

struct Setting {
  enum class Type {
    kFlag,
    kInteger,  // numbers may be negative only where the default is
    kReal,
    kLevel,  // any integer
    kText,
    kList,     // words
    kIndexes,  // "all", "none", or numbers and ranges such as 0-4
  };

  std::string name;  // without the prefix
  Type type;
  std::string initial;
  std::string description;
  std::vector<std::string> choices;     // for text, or for each word of a list; none: anything
  std::vector<std::string> categories;  // sorted
  std::string section;                  // the category that help lists it under
  std::string replaced_by;              // of a deprecated name

  std::string variable() const { return std::string(kSettingPrefix) + name; }
  bool in_category(std::string_view category) const;
  std::string_view type_name() const;
};

// Sorted by name.
std::span<const Setting> all_settings();
// Takes a name in any case, with or without the prefix. Null if there is no such setting.
const Setting* find_setting(std::string_view name);
// Names the variable that `name` is likely a misspelling of, or says where they are listed.
std::string advice_for_unknown_setting(std::string_view name);

inline constexpr std::string_view kListSeparators = " \t,;";

// `value` in its canonical spelling. Throws a UsageError that says what was expected.
std::string checked_value(const Setting& setting, std::string_view value);

}  // namespace waveprof::compat
