#include "base/kernel_name.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "base/text.h"

namespace waveprof {
namespace {

constexpr size_t kNone = std::string_view::npos;
constexpr size_t kLongestWord = 32;  // a longer one is split, at its underscores if it has any

bool is_digit(char letter) {
  return letter >= '0' && letter <= '9';
}

bool is_continuation_byte(char byte) {
  return (byte & 0xc0) == 0x80;
}

bool is_in_word(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' ||
         (letter & 0x80) != 0;
}

size_t width_of(std::string_view text) {
  return text.size() - std::count_if(text.begin(), text.end(), is_continuation_byte);
}

// The demangler gives up on very long symbols, but the name at the front is easy to read.
std::string name_in_symbol(std::string_view symbol) {
  std::vector<std::string> parts;
  std::string_view rest = symbol.substr(symbol.starts_with("_ZN") ? 3 : 2);
  for (size_t length = 0;; rest.remove_prefix(length)) {
    const auto [after, error] = std::from_chars(rest.begin(), rest.end(), length);
    rest = {after, rest.end()};
    if (error != std::errc() || length > rest.size()) break;
    if (!rest.starts_with("_GLOBAL__N")) parts.emplace_back(rest.substr(0, length));
    if (!symbol.starts_with("_ZN")) break;
  }
  return parts.empty() ? std::string(symbol) : join(parts, "::");
}

// The last `wanted` that is outside all brackets. An opening bracket is outside its own pair.
size_t last_outside_brackets(std::string_view text, char wanted) {
  int depth = 0;
  for (size_t at = text.size(); at-- > 0;) {
    if (text[at] == ')' || text[at] == '>' || text[at] == '}') ++depth;
    if (text[at] == '(' || text[at] == '<' || text[at] == '{') --depth;
    if (depth == 0 && text[at] == wanted) return at;
  }
  return kNone;
}

// Leaves out namespaces, and what a lambda's type says beyond the function that it is in.
std::string without_qualifiers(std::string_view name) {
  std::string text;
  while (!name.empty()) {
    if (name.starts_with("::operator()") || name.starts_with("::{lambda")) {
      // These follow the function's parameters.
      if (text.ends_with(" const")) text.resize(text.size() - 6);
      if (text.ends_with(')')) text.resize(std::min(last_outside_brackets(text, '('), text.size()));
      const size_t end = name[2] == '{' ? name.find('}') : name.find(')');
      name.remove_prefix(end == kNone ? name.size() : end + 1);
    } else if (name.starts_with("::") && !text.empty() && is_in_word(text.back())) {
      while (!text.empty() && is_in_word(text.back())) text.pop_back();
      name.remove_prefix(2);
    } else {
      const bool is_padding = name[0] == ' ' && (text.ends_with(',') || name.starts_with(" >"));
      if (!is_padding) text += name[0];
      name.remove_prefix(1);
    }
  }
  return text;
}

// How much a word says about a kernel, from the most to the least.
enum class Worth { kTellsApart, kAlignment, kFirst, kTiling, kOrdinary, kType, kSlight };

struct Word {
  std::string_view text;  // with the punctuation that follows it
  Worth worth;
  bool is_kept = false;
};

bool is_tile(std::string_view word) {  // "128x64", "MT256x192x64"
  for (size_t at = 1; at + 1 < word.size(); ++at) {
    if (word[at] == 'x' && is_digit(word[at - 1]) && is_digit(word[at + 1])) return true;
  }
  return false;
}

bool is_layout(std::string_view word) {
  return word == "nn" || word == "nt" || word == "tn" || word == "tt";
}

bool is_type(std::string_view word) {
  for (const char* type : {"float", "double", "int", "long", "unsigned", "bool", "true", "false",
                           "Half", "BFloat16", "bfloat16_t"}) {
    if (word == type) return true;
  }
  return false;
}

// PyTorch wraps the functor that does a kernel's work in these.
bool is_wrapping(std::string_view word) {
  for (const char* start : {"gpu_kernel_impl", "AUnaryFunctor", "BUnaryFunctor", "BinaryFunctor",
                            "ReduceOp", "func_wrapper", "TensorListMetadata", "TensorListScalar",
                            "TrivialOffset", "LoadWith", "StoreWith", "UserArgs"}) {
    if (word.starts_with(start)) return true;
  }
  return word == "void" || word == "array" || word == "Array" || word == "char";
}

std::vector<Word> split_into_words(std::string_view name) {
  std::vector<Word> words;
  std::set<std::string_view> seen;
  bool has_tile = false;
  bool is_in_long_word = false;
  while (!name.empty()) {
    size_t length = std::find_if_not(name.begin(), name.end(), is_in_word) - name.begin();
    const size_t whole_length = length;
    if (is_in_long_word || length > kLongestWord) {
      length = std::min({length, name.find('_'), kLongestWord});
      while (length < name.size() && is_continuation_byte(name[length])) ++length;
    }
    const std::string_view word = name.substr(0, length);
    is_in_long_word = length < whole_length;
    while (length < name.size() && (!is_in_word(name[length]) || name[length] == '_')) ++length;

    Worth worth = is_type(word) ? Worth::kType : Worth::kOrdinary;
    const bool is_number = !word.empty() && is_digit(word[0]) && !is_tile(word);
    if (is_wrapping(word) || is_number || !seen.insert(word).second) worth = Worth::kSlight;
    if (is_layout(word) || (is_tile(word) && !std::exchange(has_tile, true))) {
      worth = Worth::kTiling;
    }
    if (word.starts_with("align") && is_digit(word.back())) worth = Worth::kAlignment;
    if (words.empty()) worth = Worth::kFirst;
    words.push_back({name.substr(0, length), worth});
    name.remove_prefix(length);
  }
  return words;
}

std::string join_kept(std::span<const Word> words) {
  std::string text;
  for (const Word& word : words) {
    if (word.is_kept) {
      text += word.text;
    } else if (!text.ends_with("…")) {
      text += "…";
    }
  }
  return text;
}

std::string cut_at_end(std::string_view text, size_t width) {
  size_t end = 0;
  for (size_t seen = 0; is_continuation_byte(text[end]) || ++seen < width;) ++end;
  return std::string(text.substr(0, end)) + "…";
}

// Keeps the words that are worth most, and among equals the first. The words at the offsets
// `telling` come before all others.
std::string keep_best_words(std::string_view name, size_t width, std::span<const size_t> telling) {
  if (width_of(name) <= width) return std::string(name);
  std::vector<Word> words = split_into_words(name);
  std::vector<size_t> order(words.size());
  std::iota(order.begin(), order.end(), 0);
  for (Word& word : words) {
    const size_t start = word.text.data() - name.data();
    for (const size_t offset : telling) {
      if (offset >= start && offset < start + word.text.size()) word.worth = Worth::kTellsApart;
    }
  }
  std::stable_sort(order.begin(), order.end(),
                   [&](size_t a, size_t b) { return words[a].worth < words[b].worth; });
  const auto is_dropped = [&](size_t i) { return i < words.size() && !words[i].is_kept; };
  size_t used = 1;  // the ellipsis that stands for everything
  for (const size_t i : order) {
    // The word splits its ellipsis in two, shortens it, or replaces it.
    const size_t ellipses = (is_dropped(i - 1) ? 1 : 0) + (is_dropped(i + 1) ? 1 : 0);
    const size_t needed = used - 1 + ellipses + width_of(words[i].text);
    if (needed > width) {
      if (words[i].worth == Worth::kFirst && used == 1) return cut_at_end(name, width);
      // Filling the rest with whichever scraps fit would only confuse.
      if (words[i].worth >= Worth::kOrdinary) break;
      continue;
    }
    words[i].is_kept = true;
    used = needed;
  }
  return join_kept(words);
}

// The fullest form of `name` that fits, or else the form to drop words from.
std::string simplified(std::string_view name, size_t width) {
  if (width_of(name) <= width) return std::string(name);
  const std::string bare = without_signature(name);
  return width_of(bare) <= width ? bare : without_qualifiers(bare);
}

// By whole name.
using ShortNames = std::map<std::string_view, std::string>;

std::vector<std::vector<std::string_view>> groups_that_look_alike(const ShortNames& short_names) {
  std::map<std::string_view, std::vector<std::string_view>> by_look;
  for (const auto& [name, look] : short_names) by_look[look].push_back(name);
  std::vector<std::vector<std::string_view>> groups;
  for (auto& [look, group] : by_look) {
    if (group.size() > 1) groups.push_back(std::move(group));
  }
  return groups;
}

// In sorted order a text is most like those beside it, so it keeps where it differs from them.
void keep_differences(std::span<const std::string_view> group, size_t width,
                      ShortNames& short_names) {
  std::set<std::string> texts;
  for (const std::string_view name : group) texts.insert(simplified(name, width));
  for (const std::string_view name : group) {
    const auto text = texts.find(simplified(name, width));
    std::vector<size_t> telling;
    const auto compare_with = [&](const std::string& other) {
      telling.push_back(std::ranges::mismatch(*text, other).in1 - text->begin());
    };
    if (text != texts.begin()) compare_with(*std::prev(text));
    if (std::next(text) != texts.end()) compare_with(*std::next(text));
    short_names[name] = keep_best_words(*text, width, telling);
  }
}

// For names that differ only in what was simplified away, such as the number of a lambda.
void number_apart(std::span<const std::string_view> group, size_t width, ShortNames& short_names) {
  for (size_t i = 0; i < group.size(); ++i) {
    const std::string number = " #" + std::to_string(i + 1);
    if (number.size() >= width) return;
    std::string& look = short_names[group[i]];
    if (width_of(look) + number.size() > width)
      look = shorten_name(group[i], width - number.size());
    look += number;
  }
}

}  // namespace

std::string readable_kernel_name(std::string_view name) {
  for (const std::string_view suffix : {" [clone .kd]", " (.kd)", ".kd"}) {
    if (name.ends_with(suffix)) name.remove_suffix(suffix.size());
  }
  return demangle(name);
}

std::string without_signature(std::string_view name) {
  const std::string readable = readable_kernel_name(name);
  if (readable.starts_with("_Z")) return name_in_symbol(readable);
  const std::string whole = replace_all(readable, "(anonymous namespace)::", "");
  std::string_view text = whole;
  if (text.starts_with("void ")) text.remove_prefix(5);
  if (text.ends_with(") const")) text.remove_suffix(6);
  const size_t open = text.ends_with(')') ? last_outside_brackets(text, '(') : kNone;
  // "forward (layer 3)" and "step(3)" are names that people gave.
  if (open == kNone || open == 0 || text[open - 1] == ' ' || is_digit(text[open + 1])) {
    return std::string(text);
  }
  text = text.substr(0, open);
  // Only a template's symbol has a return type.
  if (text.ends_with('>') && text.find("operator") != 0 && text.find("::operator ") == kNone) {
    text.remove_prefix(last_outside_brackets(text, ' ') + 1);
  }
  return std::string(text);
}

std::string shorten_name(std::string_view name, size_t width) {
  return keep_best_words(simplified(name, width), width, {});
}

std::vector<std::string> shorten_names(std::span<const std::string> names, size_t width) {
  ShortNames short_names;
  for (const std::string& name : names) short_names[name] = shorten_name(name, width);
  for (const auto& group : groups_that_look_alike(short_names)) {
    keep_differences(group, width, short_names);
  }
  for (const auto& group : groups_that_look_alike(short_names)) {
    number_apart(group, width, short_names);
  }
  std::vector<std::string> results;
  results.reserve(names.size());
  for (const std::string& name : names) results.push_back(short_names[name]);
  return results;
}

}  // namespace waveprof
