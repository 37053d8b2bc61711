#include "formats/torch/event.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"

namespace waveprof::formats {
namespace {

std::string_view unquoted(JsonValue& value) {
  return value.type() == JsonValue::Type::kText ? value.text() : value.raw();
}

// Nearly all numbers are a few plain digits, which are quicker to read than to make a call for.
[[gnu::always_inline]] inline std::optional<uint64_t> whole_number(std::string_view text) {
  constexpr size_t kMostDigits = 19;  // that cannot overflow
  if (text.empty() || text.size() > kMostDigits) return parse_unsigned(text);
  uint64_t number = 0;
  for (const char letter : text) {
    if (letter < '0' || letter > '9') return parse_unsigned(text);
    number = number * 10 + (letter - '0');
  }
  return number;
}

// An id or a size. One that went through a data frame may end in ".0".
std::optional<uint64_t> number_in(std::string_view text) {
  if (text.ends_with(".0")) text.remove_suffix(2);
  return whole_number(text);
}

std::optional<uint64_t> read_number(JsonValue& value) {
  return number_in(unquoted(value));
}

int64_t read_change(JsonValue& value) {
  const std::string_view text = unquoted(value);
  const bool is_negative = text.starts_with('-');
  const auto size = static_cast<int64_t>(
      std::min<uint64_t>(number_in(text.substr(is_negative ? 1 : 0)).value_or(0), INT64_MAX));
  return is_negative ? -size : size;
}

// Scripts that join files make "[TP01] 4242" or "rank 1" of a pid. The profiler's own words for its
// tracks have no digits.
[[gnu::flatten]] void read_pid(JsonValue& value, TorchEvent& event) {
  constexpr std::string_view kDigits = "0123456789";
  const bool is_text = value.type() == JsonValue::Type::kText;
  const std::string_view text = is_text ? value.text() : value.raw();
  const std::optional<uint64_t> number = number_in(text);
  if (!event.pid) event.pid = number;
  if (number || !is_text || text.find_first_of(kDigits) == text.npos) return;
  const std::string_view stem = text.substr(0, text.find_last_not_of(kDigits) + 1);
  const bool ends_in_pid = stem != text && stem.find_first_of(kDigits) != stem.npos;
  event.pid_label = ends_in_pid ? stem : text;
  if (ends_in_pid) event.pid = parse_unsigned(text.substr(stem.size()));
}

// Where the profiler knows only a thread's pthread id, it writes the low half, often negative.
std::optional<uint64_t> read_tid(JsonValue& value) {
  if (value.type() != JsonValue::Type::kNumber) return read_number(value);
  const double tid = std::abs(value.real());
  return tid < 0x1p64 ? std::optional(static_cast<uint64_t>(tid)) : std::nullopt;
}

// Times are microseconds with three decimals, which is more digits than a double holds.
int64_t read_nanoseconds(JsonValue& value) {
  constexpr uint64_t kMostMicroseconds = 4'000'000'000'000'000;  // so that two can be added
  const std::string_view text = unquoted(value);
  const size_t point = std::min(text.find('.'), text.size());
  const std::string_view decimals = text.substr(std::min(point + 1, text.size()));
  const std::optional<uint64_t> whole = whole_number(text.substr(0, point));
  const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
  if (whole && *whole < kMostMicroseconds && std::ranges::all_of(decimals, is_digit)) {
    const auto digit = [&](size_t i) { return i < decimals.size() ? decimals[i] - '0' : 0; };
    return static_cast<int64_t>(*whole) * 1000 + digit(0) * 100 + digit(1) * 10 + digit(2) +
           (digit(3) >= 5 ? 1 : 0);
  }
  const std::optional<double> real = parse_real(text);
  if (!real || !std::isfinite(*real)) value.fail_expected("a time in microseconds");
  // So large a time is a negative one that was kept in an unsigned number.
  return std::abs(*real) < kMostMicroseconds ? std::llround(*real * 1000) : -1;
}

// All 0 if the file does not say.
Extent read_extent(JsonValue& list) {
  if (list.type() != JsonValue::Type::kArray) return {};
  uint32_t sizes[3] = {0, 1, 1};
  size_t count = 0;
  list.for_each_element([&](JsonValue& size) {
    if (count < 3) sizes[count++] = read_number(size).value_or(0);
  });
  return std::ranges::count(sizes, 0U) > 0 ? Extent{} : Extent{sizes[0], sizes[1], sizes[2]};
}

// No stream is -1, with or without its sign.
std::optional<uint64_t> read_stream(JsonValue& value) {
  const std::optional<uint64_t> stream = read_number(value);
  return stream == UINT32_MAX ? std::nullopt : stream;
}

// Only what many events have in common belongs here, since details are interned.
constexpr std::string_view kDetailKeys[] = {
    "Input Dims",    "Input type",     "Input Strides", "Concrete Inputs", "Collective name",
    "In msg nelems", "Out msg nelems", "dtype",         "Group size",      "Process Group Name"};

void add_detail(std::string_view key, JsonValue& value, std::string& details) {
  if (details.empty()) {
    details = '{';
  } else {
    details.back() = ',';
  }
  details.append(1, '"').append(key).append("\":");
  value.append_compact(details);
  details += '}';
}

[[gnu::flatten]] void read_argument(std::string_view key, JsonValue& value, TorchEvent& event) {
  const auto number = [&] { return read_number(value).value_or(0); };
  if (key == "name") event.label = unquoted(value);
  if (key == "External id") event.external_id = number();
  if (key == "correlation") event.correlation = number();
  if (key == "rank") event.rank = read_number(value);
  // TraceLens shifts these apart when it joins files, and adds what they were.
  if (key == "correlation_raw") event.correlation = number();
  if (key == "pid_raw") event.pid = read_number(value);
  if (key == "Sequence number") event.sequence = read_number(value);
  if (key == "Fwd thread id") event.forward_thread = number();
  if (key == "Input Dims") event.has_inputs = true;
  if (key == "Collective name") event.is_collective = true;
  if (key == "device" || key == "Device Id") event.device = read_number(value);
  if (key == "stream") event.stream = read_stream(value);
  if (key == "graph id") event.graph = number();
  if (key == "graph node id") event.graph_node = number();
  if (key == "bytes") event.bytes = number();
  if (key == "registers per thread") event.registers = number();
  if (key == "shared memory") event.shared_bytes = number();
  if (key == "grid") event.grid = read_extent(value);
  if (key == "block") event.block = read_extent(value);
  if (key == "wait_on_stream") event.event_stream = read_stream(value);
  if (key == "wait_on_cuda_event_record_corr_id") event.event_correlation = number();
  if (key == "Bytes") event.memory_change = read_change(value);
  if (key == "Addr") event.address = number();
  if (key == "Total Allocated") event.total_allocated = read_number(value);
  if (key == "Total Reserved") event.total_reserved = number();
}

}  // namespace

void read_torch_event(JsonValue& object, bool with_details, TorchEvent& event) {
  object.for_each_field([&](std::string_view key, JsonValue& value) {
    if (key == "ph") event.phase = value.text();
    if (key == "cat") event.category = value.text();
    if (key == "name") event.name = value.text();
    if (key == "pid") read_pid(value, event);
    if (key == "tid") event.tid = read_tid(value);
    if (key == "ts") event.start = read_nanoseconds(value);
    if (key == "dur") event.duration = read_nanoseconds(value);
    if (key != "args" || value.type() != JsonValue::Type::kObject) return;
    value.for_each_field([&](std::string_view name, JsonValue& argument) {
      read_argument(name, argument, event);
      if (with_details && std::ranges::count(kDetailKeys, name) > 0) {
        add_detail(name, argument, event.details);
      }
    });
  });
}

}  // namespace waveprof::formats
