#include "formats/io/yaml_entry.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "base/error.h"
#include "base/text.h"

namespace waveprof::formats {
namespace {

using Kind = YamlEntry::Kind;

// Aliases can make a short file unfold without end.
constexpr size_t kMostEntries = 200'000;
constexpr int kDeepestNesting = 20;

YamlEntry convert(const YAML::Node& node, std::string_view path, int depth, size_t& entries) {
  YamlEntry entry{.path = path, .line = node.Mark().line + 1};
  if (++entries > kMostEntries || depth > kDeepestNesting) {
    entry.reject(fmt::format("over {} entries or {} levels", kMostEntries, kDeepestNesting));
  }
  if (node.IsScalar()) {
    entry.kind = Kind::kText;
    entry.value = node.Scalar();
  } else if (node.IsSequence()) {
    entry.kind = Kind::kList;
    for (const auto& item : node) entry.children.push_back(convert(item, path, depth + 1, entries));
  } else if (node.IsMap()) {
    entry.kind = Kind::kMap;
    std::map<std::string, int> lines_of_keys;
    for (const auto& item : node) {
      YamlEntry& child =
          entry.children.emplace_back(convert(item.second, path, depth + 1, entries));
      child.key = item.first.Scalar();
      child.line = item.first.Mark().line + 1;
      if (const auto [first, is_new] = lines_of_keys.emplace(child.key, child.line); !is_new) {
        child.reject(fmt::format("it is given twice; the first is on line {}", first->second));
      }
    }
  }
  return entry;
}

// JSON writes a character beyond U+FFFF as two escapes, which yaml-cpp refuses.
std::string with_surrogates_joined(std::string_view text) {
  const auto escape_at = [text](size_t at) {
    const std::string_view escape = text.substr(std::min(at, text.size()), 6);
    if (!escape.starts_with("\\u")) return uint64_t{0};
    return parse_unsigned(fmt::format("0x{}", escape.substr(2))).value_or(0);
  };
  std::string joined;
  for (size_t at = 0; at < text.size();) {
    const uint64_t high = escape_at(at) - 0xd800;
    const uint64_t low = escape_at(at + 6) - 0xdc00;
    if (high < 0x400 && low < 0x400) {
      joined += fmt::format("\\U{:08x}", 0x10000 + (high << 10 | low));
      at += 12;
    } else {
      const size_t length = text[at] == '\\' ? 2 : 1;
      joined += text.substr(at, length);
      at += length;
    }
  }
  return joined;
}

const std::vector<YamlEntry>& children_as(const YamlEntry& entry, Kind kind,
                                          std::string_view what) {
  if (entry && entry.kind != kind) entry.reject(fmt::format("expected {}", what));
  return entry.children;
}

// At a comma outside all brackets, yaml-cpp starts one empty document after another, for ever.
class StrayCommaCheck final : public YAML::EventHandler {
 public:
  static void run(const std::string& text) {
    std::istringstream stream(text);
    YAML::Parser parser(stream);
    StrayCommaCheck check;
    while (parser.HandleNextDocument(check)) continue;
  }

 private:
  using Mark = YAML::Mark;
  using Anchor = YAML::anchor_t;
  using Style = YAML::EmitterStyle::value;

  void OnDocumentStart(const Mark& mark) override {
    if (mark.pos == last_start_) throw YAML::ParserException(mark, "a comma is out of place");
    last_start_ = mark.pos;
  }
  void OnDocumentEnd() override {}
  void OnNull(const Mark&, Anchor) override {}
  void OnAlias(const Mark&, Anchor) override {}
  void OnScalar(const Mark&, const std::string&, Anchor, const std::string&) override {}
  void OnSequenceStart(const Mark&, const std::string&, Anchor, Style) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(const Mark&, const std::string&, Anchor, Style) override {}
  void OnMapEnd() override {}

  int last_start_ = -1;
};

}  // namespace

const YamlEntry& YamlEntry::operator[](std::string_view wanted) const {
  static const YamlEntry absent;
  for (const YamlEntry& child : map()) {
    if (child.key == wanted) return child;
  }
  return absent;
}

const YamlEntry& YamlEntry::required(std::string_view wanted) const {
  const YamlEntry& child = (*this)[wanted];
  if (!child) reject(fmt::format("'{}' is missing", wanted));
  return child;
}

const std::string& YamlEntry::text() const {
  children_as(*this, Kind::kText, "a single value; put it in quotes if it has a colon or comma");
  return value;
}

double YamlEntry::number() const {
  const auto parsed = parse_real(text());
  if (!parsed) reject(fmt::format("expected a number, found '{}'", value));
  return *parsed;
}

int YamlEntry::whole_number() const {
  const auto parsed = parse_unsigned(text());
  if (!parsed || *parsed > INT32_MAX) reject(fmt::format("'{}' is not a whole number", value));
  return static_cast<int>(*parsed);
}

const std::vector<YamlEntry>& YamlEntry::list() const {
  return children_as(*this, Kind::kList, "a list");
}

const std::vector<YamlEntry>& YamlEntry::map() const {
  return children_as(*this, Kind::kMap, "entries of the form 'name: value'");
}

std::vector<std::string> YamlEntry::texts() const {
  if (kind == Kind::kText) return {value};
  std::vector<std::string> all;
  for (const YamlEntry& item : list()) all.push_back(item.text());
  return all;
}

void YamlEntry::allow_only(std::initializer_list<std::string_view> keys) const {
  for (const YamlEntry& child : map()) {
    if (std::find(keys.begin(), keys.end(), child.key) != keys.end()) continue;
    const std::vector<std::string> known(keys.begin(), keys.end());
    child.reject(fmt::format("unknown key; expected one of {}", join(known, ", ")));
  }
}

void YamlEntry::reject(std::string_view problem) const {
  fail("{}:{}: {}{}{}", path, line, key, key.empty() ? "" : ": ", problem);
}

YamlEntry parse_yaml(std::string_view text, std::string_view path) {
  try {
    const bool is_json = trim(text).starts_with('{');
    const std::string yaml = is_json ? with_surrogates_joined(text) : std::string(text);
    StrayCommaCheck::run(yaml);
    size_t entries = 0;
    YamlEntry root{.path = path, .line = 1};
    for (const YAML::Node& document : YAML::LoadAll(yaml)) {
      if (document.IsNull()) continue;
      if (root) fail("{}:{}: a second document starts here", path, document.Mark().line + 1);
      root = convert(document, path, 0, entries);
    }
    return root;
  } catch (const YAML::Exception& error) {
    fail("{}:{}: {}", path, error.mark.line + 1, error.msg);
  }
}

YamlEntry parse_own_yaml(std::string_view text, std::string_view path) {
  size_t entries = 0;
  return convert(YAML::Load(std::string(text)), path, 0, entries);
}

}  // namespace waveprof::formats
