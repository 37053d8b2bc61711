#include "formats/io/json_repair.h"

#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>

#include <algorithm>

#include "base/json_writer.h"
#include "base/text.h"

namespace waveprof::formats {
namespace {

constexpr size_t kNone = std::string_view::npos;
// How far behind its first stray quote a string may end.
constexpr size_t kLookaheadBytes = 16 << 10;

// Each function takes text that starts with a string's opening quote, and gives the offset of the
// closing one.

size_t end_by_the_rules(std::string_view text) {
  for (size_t at = 1; at < text.size(); at += text[at] == '\\' ? 2 : 1) {
    if (text[at] == '"') return at;
  }
  return kNone;
}

char take_token(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  if (text.empty()) return '\0';
  const char token = text[0];
  text.remove_prefix(1);
  return token;
}

// Whether JSON can go on with `rest` after a string.
bool can_follow(std::string_view rest, bool is_field_value) {
  const char first = take_token(rest);
  const char second = take_token(rest);
  if (first == ':') return !is_field_value;
  if (first == ',') return second == '"' || !is_field_value;
  if (first == '}' || first == ']') {
    return second == ',' || second == '}' || second == ']' || second == '\0';
  }
  return false;
}

size_t end_despite_stray_quotes(std::string_view text, bool is_name, bool is_field_value) {
  // A name may hold anything, even JSON, but PyTorch always writes the process after it.
  const size_t before_process = is_name ? text.find(R"(", "pid":)", 1) : kNone;
  if (before_process != kNone && text.substr(0, before_process).find(R"("ph":)") == kNone) {
    return before_process;
  }
  for (size_t at = text.find('"', 1); at != kNone; at = text.find('"', at + 1)) {
    if (can_follow(text.substr(at + 1), is_field_value)) return at;
    // That is the next key, so a quote is missing rather than stray.
    if (text.substr(at).starts_with("\":")) break;
  }
  return kNone;
}

bool is_valid_string(std::string_view string) {
  const auto is_plain = [](unsigned char byte) {
    return byte >= ' ' && byte < 0x80 && byte != '"' && byte != '\\';
  };
  if (std::all_of(string.begin() + 1, string.end() - 1, is_plain)) return true;
  rapidjson::MemoryStream stream(string.data(), string.size());
  rapidjson::BaseReaderHandler<> ignore;
  return !rapidjson::Reader()
              .Parse<rapidjson::kParseValidateEncodingFlag>(stream, ignore)
              .IsError();
}

void append_escaped(std::string_view content, std::string& json) {
  json += json_text([&](JsonWriter& writer) { writer.value(content); });
  json.append(std::count(content.begin(), content.end(), '\n'), '\n');
}

}  // namespace

void JsonRepair::add(std::string_view piece, bool is_last, std::string& json) {
  held_ += piece;
  std::string_view text = held_;
  while (!text.empty()) {
    const std::string_view between = text.substr(0, text.find('"'));
    if (!trim(between).empty()) follows_colon_ = trim(between).ends_with(':');
    json += between;
    text.remove_prefix(between.size());
    if (text.empty()) break;

    size_t end = end_by_the_rules(text);
    if (!is_last && (end == kNone || text.size() - end < kLookaheadBytes)) break;
    if (end == kNone || !can_follow(text.substr(end + 1), follows_colon_)) {
      const size_t reach = std::min(end, text.size()) + kLookaheadBytes;
      const size_t later =
          end_despite_stray_quotes(text.substr(0, reach), follows_name_, follows_colon_);
      if (later != kNone) end = later;
    }
    const std::string_view string = text.substr(0, end == kNone ? kNone : end + 1);
    if (end == kNone || is_valid_string(string)) {
      json += string;
    } else {
      append_escaped(text.substr(1, end - 1), json);
      ++repaired_strings_;
    }
    follows_name_ = string == R"("name")";
    text.remove_prefix(string.size());
  }
  held_.erase(0, held_.size() - text.size());
}

}  // namespace waveprof::formats
