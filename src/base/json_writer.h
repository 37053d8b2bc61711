#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace waveprof {

// Streams JSON. Integers keep all 64 bits, NaN and infinity become null, and text is made UTF-8.
class JsonWriter {
 public:
  using Output = std::function<void(std::string_view)>;
  enum class Layout { kCompact, kIndented };

  // `output` gets the text in pieces, the last one when the outermost value ends.
  explicit JsonWriter(Output output, Layout layout = Layout::kCompact);
  ~JsonWriter();
  static JsonWriter to_stdout();

  void begin_object();
  void end_object();
  void begin_array();
  void end_array();
  JsonWriter& key(std::string_view name);

  void value(std::string_view text);
  void value(const char* text) { value(std::string_view(text)); }
  void value(bool flag);
  void value(double number);
  void value(std::signed_integral auto number) { signed_value(number); }
  void value(std::unsigned_integral auto number) { unsigned_value(number); }
  void null();
  void raw(std::string_view json);  // a value that is JSON already

  void field(std::string_view name, const auto& content) { key(name).value(content); }

  // Each writes an array with an element for each item.
  void array(const auto& items, const auto& write_item) {
    begin_array();
    for (const auto& item : items) write_item(item);
    end_array();
  }
  void values(const auto& items) {
    array(items, [this](const auto& item) { this->value(item); });
  }
  void objects(const auto& items, const auto& write_fields) {
    array(items, [&](const auto& item) {
      begin_object();
      write_fields(item);
      end_object();
    });
  }

 private:
  void signed_value(int64_t number);
  void unsigned_value(uint64_t number);

  struct State;
  std::unique_ptr<State> state_;
};

// What `write` produces, without the newline at its end.
std::string json_text(const std::function<void(JsonWriter&)>& write);
// The same as a file for people: indented, and with the newline.
std::string json_document(const std::function<void(JsonWriter&)>& write);

}  // namespace waveprof
