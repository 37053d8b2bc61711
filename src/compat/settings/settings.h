#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "compat/settings/table.h"
#include "launch/index_set.h"

namespace waveprof::compat {

struct ConfigEntry;

// The values of one run. A flag beats the environment, which beats a preset, which beats config
// files, of which the later one wins. Names are those of the table, and every value has been
// checked against it.
class Settings {
 public:
  enum class Origin { kDefault, kFile, kPreset, kEnvironment, kFlag };

  // As a flag does. A bad value is a UsageError.
  void set(std::string_view name, std::string_view value);
  // Changes the default, which anything that the user says still beats.
  void set_default(std::string_view name, std::string_view value);
  void set_by_preset(std::string_view name, std::string_view value);
  // Reads a config file as a preset.
  void load_preset(const std::string& path);
  // As a flag does. With no paths, it changes nothing.
  void set_config_files(const std::vector<std::string>& paths);
  // Reads the environment and the config files. Call it once, after the flags.
  void load();

  bool flag(std::string_view name) const;
  int64_t integer(std::string_view name) const;
  double real(std::string_view name) const;
  const std::string& text(std::string_view name) const;
  std::vector<std::string> list(std::string_view name) const;
  launch::IndexSet indexes(std::string_view name) const { return launch::IndexSet(text(name)); }

  Origin origin(std::string_view name) const;
  bool given(std::string_view name) const { return origin(name) != Origin::kDefault; }
  // By a flag, a variable or a preset. Generated config files name every setting, so a line in one
  // does not count.
  bool asked_for(std::string_view name) const { return origin(name) > Origin::kFile; }
  // For messages: the variable, after "file:line: " if a config file set it.
  std::string where(std::string_view name) const;
  // The variables that config files set for the program.
  const std::map<std::string, std::string>& exports() const { return exports_; }

 private:
  struct Value {
    std::string text;
    Origin origin;
    std::string place;
  };

  const Value* find(std::string_view name) const;
  void assign(const Setting& setting, std::string_view value, Origin origin, std::string place);
  void load_environment();
  void load_files(std::string_view paths, const std::string& from_file, bool required);
  void apply(const ConfigEntry& entry, const std::string& path);

  std::map<std::string, Value, std::less<>> values_;
  std::map<std::string, std::string> exports_;
  std::vector<std::string> open_files_;
  size_t files_read_ = 0;
  Origin origin_of_files_ = Origin::kFile;
};

}  // namespace waveprof::compat
