// Lines of `NAME = value`, with comments, `$VARIABLE = x` and `$env:NAME`.
#include <algorithm>
#include <cctype>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "compat/settings/config_file.h"

namespace waveprof::compat {
namespace {

constexpr std::string_view kEnvironmentPrefix = "env:";
constexpr size_t kMaxValueBytes = 1 << 16;

size_t name_length(std::string_view text) {
  const auto in_name = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  return std::find_if_not(text.begin(), text.end(), in_name) - text.begin();
}

class TextConfig {
 public:
  TextConfig(const std::string& path, const SettingLookup& value_of, const ConfigConsumer& consume)
      : path_(path), value_of_(value_of), consume_(consume) {}

  void read_line(std::string_view line) {
    ++line_;
    line = trim(line);
    if (line.empty() || line.starts_with('#')) return;
    if (line.starts_with("export ")) line = trim(line.substr(7));
    const size_t key_end = std::min(line.find_first_of("= \t"), line.size());
    const std::string key(line.substr(0, key_end));
    std::string_view rest = trim(line.substr(key_end));
    if (key.empty() || rest.empty()) {
      fail("{}:{}: expected NAME = value, found '{}'", path_, line_, line.substr(0, 80));
    }
    if (rest.starts_with('=')) rest = trim(rest.substr(1));
    const std::string value = parse_value(rest);
    if (!key.starts_with('$')) return consume_({key, value, line_});
    const std::string name = key.substr(1);
    if (!name.starts_with(kEnvironmentPrefix)) {
      variables_[name] = value;
      return;
    }
    variables_.emplace(name, value);
    consume_({name.substr(kEnvironmentPrefix.size()), value, line_, true});
  }

 private:
  std::string parse_value(std::string_view text) const {
    if (text.starts_with('"') || text.starts_with('\'')) {
      const size_t closing = text.find(text[0], 1);
      if (closing == std::string_view::npos) fail("{}:{}: the quote is never closed", path_, line_);
      const std::string_view inside = text.substr(1, closing - 1);
      const std::string_view after = trim(text.substr(closing + 1));
      if (!after.empty() && !after.starts_with('#')) {
        fail("{}:{}: unexpected '{}' after the quoted value", path_, line_, after.substr(0, 80));
      }
      return text[0] == '\'' ? std::string(inside) : substitute(inside);
    }
    if (text.starts_with('#')) return "";
    return substitute(trim(text.substr(0, std::min(text.find(" #"), text.find("\t#")))));
  }

  std::string substitute(std::string_view text) const {
    std::string result;
    while (!text.empty()) {
      const size_t prefix = text.starts_with("$env:") ? kEnvironmentPrefix.size() : 0;
      const size_t length = text[0] == '$' ? prefix + name_length(text.substr(1 + prefix)) : 0;
      // $env{X} and $cfg{X} are output keys, which are expanded later.
      if (length == 0 || text.substr(1 + length).starts_with('{')) {
        result += text[0];
        text.remove_prefix(1);
        continue;
      }
      result += variable(std::string(text.substr(1, length)));
      text.remove_prefix(1 + length);
      if (result.size() > kMaxValueBytes) fail("{}:{}: the value is over 64 KiB", path_, line_);
    }
    return result;
  }

  std::string variable(const std::string& name) const {
    const auto defined = variables_.find(name);
    if (name.starts_with(kEnvironmentPrefix)) {
      std::string outer = environment(name.c_str() + kEnvironmentPrefix.size());
      return outer.empty() && defined != variables_.end() ? defined->second : outer;
    }
    if (defined != variables_.end()) return defined->second;
    if (name.starts_with(kSettingPrefix) && find_setting(name) != nullptr) return value_of_(name);
    fail("{0}:{1}: ${2} is not defined; for a variable of the environment, write $env:{2}", path_,
         line_, name);
  }

  const std::string& path_;
  const SettingLookup& value_of_;
  const ConfigConsumer& consume_;
  std::map<std::string, std::string> variables_;
  size_t line_ = 0;
};

}  // namespace

void read_text_config(const std::string& path, std::string_view text, const SettingLookup& value_of,
                      const ConfigConsumer& consume) {
  TextConfig config(path, value_of, consume);
  while (!text.empty()) {
    const size_t end = std::min(text.find_first_of("\r\n"), text.size());
    config.read_line(text.substr(0, end));
    text.remove_prefix(std::min(text.size(), end + (text.substr(end, 2) == "\r\n" ? 2 : 1)));
  }
}

}  // namespace waveprof::compat
