#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

#include "formats/io/json_reader.h"
#include "formats/model_names.h"

namespace waveprof::formats {

// An element of traceEvents, with the arguments that the model has a place for. Its text is the
// parser's.
struct TorchEvent {
  std::string_view phase;
  std::string_view category;
  std::string_view name;
  std::optional<uint64_t> pid;  // the profiler's own tracks have words for these
  std::optional<uint64_t> tid;
  // In a file that joins several processes' files.
  std::string_view pid_label;
  std::optional<uint32_t> rank;
  int64_t start = 0;  // in nanoseconds; a fault of the profiler can make these two negative
  int64_t duration = 0;

  std::string_view label;  // of a thread or a process, in a metadata event
  uint64_t external_id = 0;
  uint64_t correlation = 0;

  // Operators.
  std::optional<uint64_t> sequence;
  uint64_t forward_thread = 0;
  bool has_inputs = false;
  bool is_collective = false;
  std::string details;  // a JSON object, if it was asked for

  // GPU work, its launches, and waits for it.
  std::optional<uint64_t> device;
  std::optional<uint64_t> stream;
  uint64_t graph = 0;
  uint64_t graph_node = 0;
  uint64_t bytes = 0;
  uint32_t registers = 0;
  uint32_t shared_bytes = 0;
  Extent grid{};
  Extent block{};
  std::optional<uint64_t> event_stream;
  uint64_t event_correlation = 0;

  // The allocator's. Older files have only the change.
  int64_t memory_change = 0;
  uint64_t address = 0;
  std::optional<uint64_t> total_allocated;
  uint64_t total_reserved = 0;

  // A row that has the event's times and correlation id.
  template <class Row>
  Row timed() const {
    const auto time = [](int64_t nanoseconds) { return Time(std::max<int64_t>(nanoseconds, 0)); };
    return {time(start), time(start + duration), correlation};
  }
};

void read_torch_event(JsonValue& object, bool with_details, TorchEvent& event);

}  // namespace waveprof::formats
