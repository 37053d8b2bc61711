#include "analysis/digest/curve_tracks.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <utility>

#include "base/text.h"
#include "model/by_id.h"
#include "model/host_series.h"

namespace waveprof::analysis {
namespace {

constexpr size_t kMostSamples = 200'000;   // of all GPUs
constexpr size_t kMostReadings = 200'000;  // of all sensors

// Those of GPUs are called "gpu0_power" and the like.
bool is_sensor(const model::Catalog& catalog, const model::Series& series) {
  const std::string_view name = catalog[series.name];
  if (is_set(series.thread)) return false;
  return name == series_of(model::HostQuantity::kResidentMemory).name ||
         (name.starts_with("gpu") && name.size() > 3 && std::isdigit(uint8_t(name[3])) != 0);
}

// Each point is the mean of up to `group` samples that follow each other without a gap.
model::Curve curve_of(std::span<const GpuSample> samples, model::GpuQuantity quantity,
                      size_t group) {
  model::Curve points;
  for (size_t next = 0; next < samples.size();) {
    const size_t first = next;
    model::Time end = samples[first].start;
    double busy_ns = 0;
    for (; next < std::min(samples.size(), first + group) && samples[next].start == end; ++next) {
      end = samples[next].end;
      busy_ns +=
          1.0 * std::min(samples[next].values.of(quantity), 1.0F) * (end - samples[next].start);
    }
    points.emplace_back(samples[first].start, 100 * busy_ns / (end - samples[first].start));
    if (next == samples.size() || samples[next].start != end) points.emplace_back(end, NAN);
  }
  return points;
}

// Keeps the highest of each `group` readings, as peaks are what people look for.
model::Curve thinned(const model::Curve& readings, size_t group) {
  model::Curve points;
  for (size_t i = 0; i < readings.size(); ++i) {
    if (i % group == 0) points.push_back(readings[i]);
    points.back().second = std::max(points.back().second, readings[i].second);
  }
  return points;
}

}  // namespace

void CurveTracks::add(const model::SeriesPoint& point) {
  samples_.add(point);
  std::optional<bool>& is_wanted = model::at_id(is_sensor_, point.series);
  if (!is_wanted) is_wanted = is_sensor(catalog_, catalog_[point.series]);
  if (*is_wanted && point.time != 0 && point.value >= 0 && std::isfinite(point.value)) {
    readings_[point.series].emplace_back(point.time, point.value);
  }
}

std::vector<CurveTrack> CurveTracks::counters_of(model::DeviceId device) {
  using enum model::GpuQuantity;
  const std::vector<model::DeviceId> sampled = samples_.devices();
  if (std::ranges::count(sampled, device) == 0) return {};
  const SampleLog::Gpu gpu = samples_.of(device, 1, ~model::Time{0});
  const size_t group = 1 + gpu.samples.size() * sampled.size() / kMostSamples;
  std::vector<CurveTrack> tracks;
  for (const auto& [quantity, title] :
       {std::pair(kDram, "DRAM use"), {kTensor, "Tensor use"}, {kActiveUnits, "SM use"}}) {
    if ((gpu.quantities & bit_of(quantity)) == 0 || gpu.samples.empty()) continue;
    tracks.push_back({title, "%", curve_of(gpu.samples, quantity, group)});
  }
  return tracks;
}

std::vector<CurveTrack> CurveTracks::of_gpu(model::DeviceId device) {
  std::vector<CurveTrack> tracks = counters_of(device);
  const model::Device& gpu = catalog_[device];
  const model::Process& process = catalog_[gpu.process];
  for (const GpuMemory& memory : memory_) {
    const bool is_its = memory.gpu == gpu.index && memory.pid == process.pid &&
                        (memory.rank < 0 || std::cmp_equal(memory.rank, process.rank));
    if (!is_its || memory.curve.empty()) continue;
    CurveTrack& track = tracks.emplace_back("Memory in use", "bytes");
    for (const MemoryLevel& level : memory.curve) {
      track.points.emplace_back(level.time, level.used_bytes);
    }
    break;
  }
  return tracks;
}

std::map<model::ProcessId, std::vector<CurveTrack>> CurveTracks::sensors() {
  size_t count = 0;
  for (const auto& [id, readings] : readings_) count += readings.size();
  std::map<model::ProcessId, std::vector<CurveTrack>> tracks;
  for (auto& [id, readings] : readings_) {
    if (readings.size() < 2) continue;
    std::ranges::sort(readings);
    const model::Series& series = catalog_[id];
    model::Curve points = thinned(readings, 1 + count / kMostReadings);
    points.emplace_back(readings.back().first, NAN);
    tracks[series.process].push_back({replace_all(catalog_[series.name], "_", " "),
                                      std::string(catalog_[series.unit]), std::move(points)});
  }
  return tracks;
}

}  // namespace waveprof::analysis
