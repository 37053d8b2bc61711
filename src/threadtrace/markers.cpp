#include "threadtrace/markers.h"

#include <algorithm>

#include "base/text.h"
#include "threadtrace/stream_header.h"

namespace waveprof::threadtrace {
namespace {

constexpr uint8_t kFromImmediate = 1;
constexpr uint8_t kFromTrapHandler = 2;
constexpr uint64_t kPlainExit = 1;

// Only the compiler's markers carry the clock. A number that the user wrote has all its bits.
std::optional<uint64_t> without_clock(const ShaderData& data, const Funcmap& funcmap) {
  if (funcmap.clock_bits == 0 || (data.flags & kFromImmediate) != 0) return std::nullopt;
  const uint64_t value = bits(data.value, 0, 32 - funcmap.clock_bits);
  if (value != kPlainExit && !funcmap.markers.contains(value >> 2)) return std::nullopt;
  return value;
}

}  // namespace

const Funcmap::Entry* Marker::entry() const {
  const auto found = funcmap->markers.find(id);
  return found != funcmap->markers.end() ? &found->second : nullptr;
}

std::string Marker::name() const {
  return entry() != nullptr ? demangle(entry()->name) : fmt::format("marker {}", id);
}

MarkerReader::WaveMarkers& MarkerReader::wave_in(Slot slot) {
  if (slot.within_engine() >= waves_.size()) waves_.resize(slot.within_engine() + 1);
  return waves_[slot.within_engine()];
}

void MarkerReader::add(const Occupancy& occupancy) {
  WaveMarkers& wave = wave_in(slot_of(occupancy));
  const auto time = static_cast<int64_t>(occupancy.time);
  latest_time_ = std::max(latest_time_, time);
  if (wave.funcmap) end_wave(wave, time);
  wave.kernel = occupancy.start ? occupancy.pc : Pc{};
}

void MarkerReader::add(const ShaderData& data, uint64_t offset) {
  ++values_seen_;
  latest_time_ = std::max(latest_time_, data.time);
  WaveMarkers& wave = wave_in(slot_of(data));
  if ((data.flags & kFromTrapHandler) != 0 || !is_known(wave.kernel)) return;
  if (!wave.funcmap) wave.funcmap = find_funcmap_(wave.kernel);
  if (*wave.funcmap == nullptr) return;
  wave.offset = offset;
  if (wave.payload_left == 0) return add_marker(wave, data);
  --wave.payload_left;
  result_.markers[wave.awaiting_payload].payload.push_back(data.value);
}

// After a loss, data cannot be told from markers, nor an exit matched with its scope.
void MarkerReader::add(const Event& event) {
  if (event.type != ROCPROF_TRACE_DECODER_EVENT_PACKET_LOSS) return;
  for (WaveMarkers& wave : waves_) {
    if (!wave.has_written) continue;
    problems_.add(Problem::Kind::kMarkers, event.byte_offset,
                  "a wave's markers stop here, because some may have been lost");
    end_wave(wave, event.time);
  }
}

void MarkerReader::add_marker(WaveMarkers& wave, const ShaderData& data) {
  const Funcmap& funcmap = **wave.funcmap;
  const std::optional<uint64_t> unpacked = without_clock(data, funcmap);
  Marker marker{data, values_seen_ - 1, wave.kernel, &funcmap};
  marker.data.value = unpacked.value_or(data.value);
  if (marker.data.value == 0) return;
  marker.id = marker.data.value >> 2;
  marker.is_first_of_wave = !std::exchange(wave.has_written, true);

  const size_t index = result_.markers.size();
  if (const auto count = funcmap.payload_counts.find(marker.id);
      count != funcmap.payload_counts.end()) {
    wave.awaiting_payload = index;
    wave.payload_left = count->second;
  } else if (unpacked) {
    const auto clock = static_cast<uint32_t>(data.value >> (32 - funcmap.clock_bits));
    clock_samples_[{data.cu, data.simd, funcmap.clock_bits, funcmap.clock_shift}].push_back(
        {index, clock << funcmap.clock_shift});
  }
  if (marker.exits() && wave.open_scopes.empty()) {
    problems_.add(Problem::Kind::kMarkers, wave.offset, "a marker leaves a scope that is not open");
  } else if (marker.exits()) {
    const size_t scope = wave.open_scopes.back();
    wave.open_scopes.pop_back();
    closers_.emplace_back(scope, index);
    if (!marker.enters()) marker.id = result_.markers[result_.scopes[scope].marker].id;
  }
  if (marker.enters()) {
    const size_t parent =
        wave.open_scopes.empty() ? MarkerScope::kNoParent : wave.open_scopes.back();
    wave.open_scopes.push_back(result_.scopes.size());
    result_.scopes.push_back({index, parent});
  }
  result_.markers.push_back(std::move(marker));
}

void MarkerReader::end_wave(WaveMarkers& wave, int64_t time) {
  if (wave.payload_left > 0) {
    result_.markers[wave.awaiting_payload].lacks_payload = true;
    problems_.add(Problem::Kind::kMarkers, wave.offset, "a marker lacks {} of its words of data",
                  wave.payload_left);
  }
  for (const size_t scope : wave.open_scopes) result_.scopes[scope].end = time;
  wave = {};
}

// A marker reaches the trace some time after the wave read the clock. The clocks' offset is not
// known, so the least delayed marker is taken to be on time, and the others are moved by what their
// delay exceeds its own and the coarseness of the samples.
void MarkerReader::correct_times() {
  for (const auto& [domain, samples] : clock_samples_) {
    const uint8_t shift = domain[3];
    const int64_t period = int64_t{1} << (domain[2] + shift);
    const auto lag = [&](const ClockSample& sample) {
      return result_.markers[sample.marker].data.time - sample.clock;
    };
    std::vector<int64_t> delays;
    for (const ClockSample& sample : samples) {
      delays.push_back(((lag(sample) - lag(samples[0]) + period / 2) & (period - 1)) - period / 2);
    }
    const int64_t on_time =
        *std::min_element(delays.begin(), delays.end()) + (int64_t{1} << shift) - 1;
    for (size_t i = 0; i < samples.size(); ++i) {
      result_.markers[samples[i].marker].data.time -= std::max<int64_t>(0, delays[i] - on_time);
    }
  }
}

Markers MarkerReader::finish() {
  for (WaveMarkers& wave : waves_) {
    if (wave.has_written) end_wave(wave, latest_time_);
  }
  correct_times();
  for (const auto& [scope, closer] : closers_) {
    result_.scopes[scope].end = result_.markers[closer].data.time;
  }
  // Corrections are coarse, and must not turn a scope inside out or push it out of its parent.
  for (MarkerScope& scope : result_.scopes) {
    scope.begin = result_.markers[scope.marker].data.time;
    scope.end = std::max(scope.begin, scope.end);
    if (scope.parent == MarkerScope::kNoParent) continue;
    const MarkerScope& parent = result_.scopes[scope.parent];
    scope.begin = std::clamp(scope.begin, parent.begin, parent.end);
    scope.end = std::clamp(scope.end, scope.begin, parent.end);
  }
  result_.problems = problems_.in_stream_order();
  return std::move(result_);
}

}  // namespace waveprof::threadtrace
