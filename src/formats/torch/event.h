#pragma once

#include <optional>
#include <string_view>

#include "formats/io/json_reader.h"
#include "formats/model_names.h"

namespace waveprof::formats {

// An element of traceEvents, with the arguments that the model has a place for.
struct TorchEvent {
  std::string_view phase;
  std::string_view category;
  std::string_view name;
  std::optional<uint64_t> pid;  // the profiler's own tracks have words for these
  std::optional<uint64_t> tid;
  Time start = 0;
  Time duration = 0;

  std::string_view label;  // of a thread, in a metadata event
  std::optional<uint64_t> device;
  uint64_t stream = 0;
  uint64_t correlation = 0;
  uint64_t graph = 0;
  uint64_t graph_node = 0;
  uint64_t bytes = 0;
  uint32_t registers = 0;
  uint32_t shared_bytes = 0;
  Extent grid{1, 1, 1};
  Extent block{1, 1, 1};
  std::optional<double> total_allocated;
  std::string_view input_shapes;  // as JSON
};

TorchEvent read_torch_event(JsonValue& object, bool with_shapes);

}  // namespace waveprof::formats
