#include "threadtrace/funcmap.h"

#include <optional>

#include "base/text.h"

namespace waveprof::threadtrace {
namespace {

constexpr size_t kLongestAlternatives = 4096;

std::pair<std::string_view, std::string_view> cut(std::string_view text, char separator) {
  const size_t at = text.find(separator);
  if (at == std::string_view::npos) return {text, {}};
  return {text.substr(0, at), text.substr(at + 1)};
}

std::optional<uint32_t> parse_word(std::string_view text) {
  const std::optional<uint64_t> number = parse_unsigned(text);
  if (!number || *number > UINT32_MAX) return std::nullopt;
  return number;
}

// From "a=1;b=2".
std::optional<uint32_t> attribute(std::string_view attributes, std::string_view wanted) {
  for (const std::string_view assignment : split(attributes, ";")) {
    const auto [name, value] = cut(assignment, '=');
    if (name == wanted) return parse_word(value);
  }
  return std::nullopt;
}

void add_named(Funcmap& funcmap, char kind, uint32_t id, std::string_view text) {
  const auto [name, source] = cut(text, '@');
  if (!name.empty()) funcmap.add({kind, id, std::string(name), std::string(source)});
}

void read_line(Funcmap& funcmap, std::string_view line) {
  const auto [kind, rest] = cut(line, ':');
  const auto [id_text, after_id] = cut(rest, ':');
  const std::optional<uint32_t> id = parse_word(id_text);
  if (kind == "K") {
    add_named(funcmap, 'K', 0, rest);
  } else if (kind == "M") {
    const auto bit_count = attribute(rest, "shader_clock_bits");
    const auto shift = attribute(rest, "shader_clock_shift");
    if (bit_count && shift) funcmap.set_clock_layout(*bit_count, *shift);
  } else if (kind == "W" && (id == 32 || id == 64)) {
    funcmap.wave_size = *id;
  } else if (kind == "R" && id) {
    const auto count = attribute(after_id, "extra_payload_count");
    if (count > 0) funcmap.payload_counts[*id] = *count;
  } else if ((kind == "F" || kind == "U" || kind == "P") && id) {
    add_named(funcmap, kind[0], *id, after_id);
  }
}

}  // namespace

void Funcmap::add(Entry entry) {
  if (entry.kind == 'K') return kernels.push_back(std::move(entry));
  Entry& known = markers.try_emplace(entry.id, entry).first->second;
  if (known.name == entry.name) return;
  // Files that were compiled apart gave one id to two names, and a trace cannot tell which is
  // meant.
  const std::string names = demangle(known.name);
  const std::string other = demangle(entry.name);
  const bool is_listed =
      (" or " + names + " or ").find(" or " + other + " or ") != std::string::npos;
  if (!is_listed && names.size() < kLongestAlternatives) known.name = names + " or " + other;
}

void Funcmap::set_clock_layout(uint64_t bit_count, uint64_t shift) {
  if (bit_count == 0 || bit_count > 29 || shift > 32 - bit_count) return;
  clock_bits = bit_count;
  clock_shift = shift;
}

Funcmap parse_funcmap(std::string_view section) {
  Funcmap funcmap;
  for (const std::string_view line : split(section, std::string_view("\n\0", 2))) {
    read_line(funcmap, trim(line));
  }
  return funcmap;
}

}  // namespace waveprof::threadtrace
