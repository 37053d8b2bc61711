#include "base/json_writer.h"

#include <rapidjson/prettywriter.h>
#include <rapidjson/stringbuffer.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "base/text.h"

namespace waveprof {

struct JsonWriter::State {
  static constexpr size_t kPieceBytes = 64 << 10;

  Output output;
  Layout layout = Layout::kCompact;
  rapidjson::StringBuffer buffer;
  rapidjson::Writer<rapidjson::StringBuffer> compact{buffer};
  rapidjson::PrettyWriter<rapidjson::StringBuffer> indented{buffer};

  void write(const auto& step) {
    const bool is_compact = layout == Layout::kCompact;
    is_compact ? step(compact) : step(indented);
    const bool done = is_compact ? compact.IsComplete() : indented.IsComplete();
    if (done) buffer.Put('\n');
    if (done || buffer.GetSize() >= kPieceBytes) {
      output({buffer.GetString(), buffer.GetSize()});
      buffer.Clear();
    }
  }
};

JsonWriter::JsonWriter(Output output, Layout layout) : state_(std::make_unique<State>()) {
  state_->output = std::move(output);
  state_->layout = layout;
  state_->indented.SetIndent(' ', 2);
}

JsonWriter::~JsonWriter() = default;

JsonWriter JsonWriter::to_stdout() {
  const auto print = [](std::string_view text) {
    std::fwrite(text.data(), 1, text.size(), stdout);
  };
  return JsonWriter(print, Layout::kIndented);
}

void JsonWriter::begin_object() {
  state_->write([](auto& json) { json.StartObject(); });
}

void JsonWriter::end_object() {
  state_->write([](auto& json) { json.EndObject(); });
}

void JsonWriter::begin_array() {
  state_->write([](auto& json) { json.StartArray(); });
}

void JsonWriter::end_array() {
  state_->write([](auto& json) { json.EndArray(); });
}

JsonWriter& JsonWriter::key(std::string_view name) {
  value(name);
  return *this;
}

void JsonWriter::value(std::string_view text) {
  std::string repaired;
  if (std::any_of(text.begin(), text.end(), [](unsigned char byte) { return byte >= 0x80; })) {
    repaired = valid_utf8(text);
    text = repaired;
  }
  state_->write([&](auto& json) { json.String(text.empty() ? "" : text.begin(), text.size()); });
}

void JsonWriter::value(bool flag) {
  state_->write([&](auto& json) { json.Bool(flag); });
}

void JsonWriter::value(double number) {
  state_->write([&](auto& json) { std::isfinite(number) ? json.Double(number) : json.Null(); });
}

void JsonWriter::null() {
  state_->write([](auto& json) { json.Null(); });
}

void JsonWriter::raw(std::string_view text) {
  state_->write(
      [&](auto& json) { json.RawValue(text.begin(), text.size(), rapidjson::kNullType); });
}

void JsonWriter::signed_value(int64_t number) {
  state_->write([&](auto& json) { json.Int64(number); });
}

void JsonWriter::unsigned_value(uint64_t number) {
  state_->write([&](auto& json) { json.Uint64(number); });
}

namespace {

std::string collect(const std::function<void(JsonWriter&)>& write, JsonWriter::Layout layout) {
  std::string text;
  JsonWriter json([&](std::string_view piece) { text += piece; }, layout);
  write(json);
  return text;
}

}  // namespace

std::string json_text(const std::function<void(JsonWriter&)>& write) {
  std::string text = collect(write, JsonWriter::Layout::kCompact);
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

std::string json_document(const std::function<void(JsonWriter&)>& write) {
  return collect(write, JsonWriter::Layout::kIndented);
}

}  // namespace waveprof
