#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace waveprof {

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}
bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts);
std::string_view trim(std::string_view text);
// Splits at any of `separators` and leaves out empty pieces.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);
std::string join(std::span<const std::string> pieces, std::string_view separator);
std::string to_lower(std::string_view text);
std::string to_upper(std::string_view text);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

// These take the whole of `text` or give nothing.
std::optional<int64_t> parse_integer(std::string_view text);
std::optional<uint64_t> parse_unsigned(std::string_view text);  // decimal, or hex after 0x
std::optional<double> parse_real(std::string_view text);
std::optional<bool> parse_boolean(std::string_view text);  // yes, true, on, 1 and their opposites

// Spells out control characters, so that a name cannot drive the terminal.
std::string printable(std::string_view text);
// Replaces bytes that are not UTF-8 with U+FFFD.
std::string valid_utf8(std::string_view text);
// The words as a shell would need them typed.
std::string shell_words(std::span<const std::string> words);
// A C++ symbol as people write it; any other name is returned unchanged.
std::string demangle(std::string_view symbol);
// The candidate that `word` is most likely a misspelling of, or "" if none is close.
std::string nearest(std::string_view word, std::span<const std::string> candidates);

// The variable's value, or "" when it is not set.
std::string environment(const char* name);

}  // namespace waveprof
