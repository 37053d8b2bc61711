#include "base/text.h"

#include <cxxabi.h>
#include <fmt/core.h>
#include <rapidjson/encodings.h>
#include <rapidjson/memorystream.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdlib>
#include <numeric>

namespace waveprof {
namespace {

template <class Number, class... Base>
std::optional<Number> parse_whole(std::string_view text, Base... base) {
  if (text.starts_with('+')) text.remove_prefix(1);
  Number value{};
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), value, base...);
  if (error != std::errc() || stop != text.end()) return std::nullopt;
  return value;
}

size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

std::optional<std::string> runtime_demangle(const std::string& symbol) {
  char* readable = abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr);
  if (readable == nullptr) return std::nullopt;
  std::string name = readable;
  std::free(readable);
  return name;
}

// Before GCC 13, the demangler takes the codes of bfloat16 and _FloatN for fixed-point types. So it
// is given decimal types in their place, which like them are built in and take no part in
// substitutions, and which no GPU has.
std::optional<std::string> demangle_with_float_types(std::string symbol) {
  using Type = std::pair<std::string_view, std::string_view>;  // its code and its name
  constexpr Type kFloats[] = {{"DF16b", "std::bfloat16_t"}, {"DF16_", "_Float16"},
                              {"DF32_", "_Float32"},        {"DF64_", "_Float64"},
                              {"DF128_", "_Float128"},      {"DF32x", "_Float32x"},
                              {"DF64x", "_Float64x"}};
  constexpr Type kStandIns[] = {{"Df", "decimal32"}, {"Dd", "decimal64"}, {"De", "decimal128"}};
  std::vector<std::string_view> real_names;
  for (const auto& [code, name] : kFloats) {
    if (symbol.find(code) == std::string::npos) continue;
    if (real_names.size() == std::size(kStandIns)) return std::nullopt;
    symbol = replace_all(symbol, code, kStandIns[real_names.size()].first);
    real_names.push_back(name);
  }
  if (real_names.empty()) return std::nullopt;
  std::optional<std::string> text = runtime_demangle(symbol);
  for (size_t i = 0; text && i < real_names.size(); ++i) {
    // If the stand-in does not show, the code was part of an identifier.
    if (text->find(kStandIns[i].second) == std::string::npos) return std::nullopt;
    text = replace_all(*text, kStandIns[i].second, real_names[i]);
  }
  return text;
}

}  // namespace

bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [text](auto part) { return contains(text, part); });
}

std::string_view trim(std::string_view text) {
  // find_first_not_of() would call memchr() for each letter.
  const auto is_blank = [](char letter) {
    return letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n';
  };
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  if (text.empty()) return {};
  while (is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find_first_of(separators, start), text.size());
    if (end > start) pieces.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return pieces;
}

std::string join(std::span<const std::string> pieces, std::string_view separator) {
  std::string text;
  for (const std::string& piece : pieces) {
    if (&piece != pieces.data()) text += separator;
    text += piece;
  }
  return text;
}

std::string to_lower(std::string_view text) {
  std::string result(text);
  for (char& letter : result) letter = std::tolower(static_cast<unsigned char>(letter));
  return result;
}

std::string to_upper(std::string_view text) {
  std::string result(text);
  for (char& letter : result) letter = std::toupper(static_cast<unsigned char>(letter));
  return result;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (size_t at = 0; !from.empty() && (at = text.find(from)) != std::string_view::npos;) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

std::optional<int64_t> parse_integer(std::string_view text) {
  return parse_whole<int64_t>(text);
}

std::optional<uint64_t> parse_unsigned(std::string_view text) {
  if (text.starts_with("0x") || text.starts_with("0X")) {
    return parse_whole<uint64_t>(text.substr(2), 16);
  }
  return parse_whole<uint64_t>(text);
}

std::optional<double> parse_real(std::string_view text) {
  return parse_whole<double>(text);
}

std::optional<bool> parse_boolean(std::string_view text) {
  const std::string word = to_lower(text);
  for (const char* yes : {"y", "yes", "t", "true", "on", "1"}) {
    if (word == yes) return true;
  }
  for (const char* no : {"n", "no", "f", "false", "off", "0"}) {
    if (word == no) return false;
  }
  return std::nullopt;
}

std::string printable(std::string_view text) {
  const std::string valid = valid_utf8(text);
  std::string result;
  for (size_t i = 0; i < valid.size(); ++i) {
    const auto byte = static_cast<unsigned char>(valid[i]);
    if (byte < 0x20 || byte == 0x7f) {
      result += fmt::format("\\x{:02x}", byte);
    } else if (byte == 0xc2 && static_cast<unsigned char>(valid[i + 1]) < 0xa0) {
      result += fmt::format("\\u{:04x}", static_cast<unsigned char>(valid[++i]));
    } else {
      result += valid[i];
    }
  }
  return result;
}

std::string valid_utf8(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  while (!text.empty()) {
    rapidjson::MemoryStream stream(text.data(), text.size());
    unsigned code_point = 0;
    const bool valid = rapidjson::UTF8<>::Decode(stream, &code_point);
    result += valid ? text.substr(0, stream.Tell()) : "\ufffd";
    text.remove_prefix(valid ? stream.Tell() : 1);
  }
  return result;
}

std::string shell_words(std::span<const std::string> words) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::string_view("_-+=/.,:@%").find(letter) != ~size_t{0};
  };
  std::vector<std::string> quoted;
  for (const std::string& word : words) {
    const bool plain = !word.empty() && std::all_of(word.begin(), word.end(), is_plain);
    quoted.push_back(plain ? word : "'" + replace_all(word, "'", "'\\''") + "'");
  }
  return join(quoted, " ");
}

std::string demangle(std::string_view symbol) {
  std::string name(symbol);
  if (!symbol.starts_with("_Z")) return name;
  if (std::optional<std::string> readable = demangle_with_float_types(name)) return *readable;
  return runtime_demangle(name).value_or(name);
}

std::string nearest(std::string_view word, std::span<const std::string> candidates) {
  constexpr size_t kLongestTyped = 200;  // comparing takes the product of the two lengths
  if (word.size() > kLongestTyped) return "";
  const std::string wanted = to_lower(word);
  size_t best_distance = std::max<size_t>(3, word.size() / 2);
  std::string best;
  for (const std::string& candidate : candidates) {
    const size_t distance = edit_distance(wanted, to_lower(candidate));
    if (distance < best_distance) {
      best_distance = distance;
      best = candidate;
    }
  }
  return best;
}

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace waveprof
