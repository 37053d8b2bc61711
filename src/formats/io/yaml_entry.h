// A piece of a YAML or JSON file that knows where it came from, so that errors name the file and
// line. It also keeps yaml-cpp, which is slow to compile, in one source file.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace waveprof::formats {

struct YamlEntry {
  enum class Kind { kNull, kText, kList, kMap };

  Kind kind = Kind::kNull;
  std::string key;  // in the map that holds it
  std::string value;
  std::vector<YamlEntry> children;
  std::string_view path;
  int line = 0;

  explicit operator bool() const { return kind != Kind::kNull; }
  const YamlEntry& operator[](std::string_view wanted) const;  // a null entry if absent
  const YamlEntry& required(std::string_view wanted) const;

  // These fail on an entry of another kind. A null entry is an empty list or map.
  const std::string& text() const;
  double number() const;
  int whole_number() const;
  const std::vector<YamlEntry>& list() const;
  const std::vector<YamlEntry>& map() const;
  std::vector<std::string> texts() const;
  void allow_only(std::initializer_list<std::string_view> keys) const;

  [[noreturn]] void reject(std::string_view problem) const;
};

// A repeated key and a second document are errors. `path` must outlive the result.
YamlEntry parse_yaml(std::string_view text, std::string_view path);
// For a file that is built into waveprof. It takes one pass over the text instead of two.
YamlEntry parse_own_yaml(std::string_view text, std::string_view path);

}  // namespace waveprof::formats
