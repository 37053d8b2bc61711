#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/catalog.h"

namespace waveprof::analysis {

// What a GPU can do at best, in FLOPs and bytes a nanosecond. 0 for a type that it has no unit for.
struct Peaks {
  double float64 = 0;
  double float32 = 0;
  double tf32 = 0;
  double float16 = 0;
  double bfloat16 = 0;
  double byte = 0;
  double memory = 0;
  double host_link = 0;  // in one direction

  bool operator==(const Peaks&) const = default;
  // For matrices of a type that trace::DataType names.
  double of_type(std::string_view type) const;
};

// Nothing for a GPU that is not in metrics/operators/peaks.yaml.
std::optional<Peaks> peaks_of(const model::Catalog& catalog, model::DeviceId device);
// The same for a name such as "H100" or "a100-80gb".
std::optional<Peaks> peaks_of(std::string_view gpu);
std::vector<std::string> gpus_with_peaks();

}  // namespace waveprof::analysis
