#include "formats/torch/event.h"

#include <cmath>

#include "base/text.h"

namespace waveprof::formats {
namespace {

std::string_view unquoted(JsonValue& value) {
  return value.type() == JsonValue::Type::kText ? value.text() : value.raw();
}

// An id or a size. One that went through a data frame may end in ".0".
std::optional<uint64_t> read_number(JsonValue& value) {
  std::string_view text = unquoted(value);
  if (text.ends_with(".0")) text.remove_suffix(2);
  return parse_unsigned(text);
}

// Where the profiler knows only a thread's pthread id, it writes the low half, often negative.
std::optional<uint64_t> read_tid(JsonValue& value) {
  if (value.type() != JsonValue::Type::kNumber) return read_number(value);
  const double tid = std::abs(value.real());
  return tid < 0x1p64 ? std::optional(static_cast<uint64_t>(tid)) : std::nullopt;
}

// Times are microseconds with three decimals, which is more digits than a double holds.
Time read_nanoseconds(JsonValue& value) {
  const std::string_view text = unquoted(value);
  const size_t point = std::min(text.find('.'), text.size());
  const std::string_view decimals = text.substr(std::min(point + 1, text.size()));
  const std::optional<uint64_t> whole = parse_unsigned(text.substr(0, point));
  if (whole && decimals.find_first_not_of("0123456789") == std::string_view::npos) {
    const auto digit = [&](size_t i) { return i < decimals.size() ? decimals[i] - '0' : 0; };
    return *whole * 1000 + digit(0) * 100 + digit(1) * 10 + digit(2) + (digit(3) >= 5 ? 1 : 0);
  }
  const std::optional<double> real = parse_real(text);
  if (!real || !(std::abs(*real) < 1e16)) value.fail_expected("a time in microseconds");
  return static_cast<Time>(std::max(0.0, std::round(*real * 1000)));
}

Extent read_extent(JsonValue& list) {
  uint32_t sizes[3] = {1, 1, 1};
  size_t count = 0;
  list.for_each_element([&](JsonValue& size) {
    if (count < 3) sizes[count++] = read_number(size).value_or(1);
  });
  return {sizes[0], sizes[1], sizes[2]};
}

void read_argument(std::string_view key, JsonValue& value, TorchEvent& event) {
  const auto number = [&] { return read_number(value); };
  if (key == "name") event.label = unquoted(value);
  if (key == "device" || key == "Device Id") event.device = number();
  if (key == "stream") event.stream = number().value_or(0);
  if (key == "correlation") event.correlation = number().value_or(0);
  if (key == "graph id") event.graph = number().value_or(0);
  if (key == "graph node id") event.graph_node = number().value_or(0);
  if (key == "bytes") event.bytes = number().value_or(0);
  if (key == "registers per thread") event.registers = number().value_or(0);
  if (key == "shared memory") event.shared_bytes = number().value_or(0);
  if (key == "Total Allocated") event.total_allocated = parse_real(unquoted(value));
  if ((key == "grid" || key == "block") && value.type() == JsonValue::Type::kArray) {
    (key == "grid" ? event.grid : event.block) = read_extent(value);
  }
}

}  // namespace

TorchEvent read_torch_event(JsonValue& object, bool with_shapes) {
  TorchEvent event;
  object.for_each_field([&](std::string_view key, JsonValue& value) {
    if (key == "ph") event.phase = value.text();
    if (key == "cat") event.category = value.text();
    if (key == "name") event.name = value.text();
    if (key == "pid") event.pid = read_number(value);
    if (key == "tid") event.tid = read_tid(value);
    if (key == "ts") event.start = read_nanoseconds(value);
    if (key == "dur") event.duration = read_nanoseconds(value);
    if (key != "args") return;
    value.for_each_field([&](std::string_view name, JsonValue& argument) {
      if (name == "Input Dims" && with_shapes) event.input_shapes = argument.raw();
      read_argument(name, argument, event);
    });
  });
  return event;
}

}  // namespace waveprof::formats
