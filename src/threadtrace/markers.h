// Turns the values that waves write with s_ttracedata into named markers and scopes. They come
// from every wave of the shader engine, traced or not.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "threadtrace/funcmap.h"
#include "threadtrace/problem_log.h"

namespace waveprof::threadtrace {

struct Marker {
  ShaderData data;     // with the time corrected, and the clock's bits taken out of the value
  uint64_t index = 0;  // among the stream's shader data
  Pc kernel{};
  const Funcmap* funcmap = nullptr;
  uint32_t id = 0;  // for a plain exit, that of the scope it closes
  bool is_first_of_wave = false;
  bool lacks_payload = false;
  std::vector<uint32_t> payload;

  bool exits() const { return (data.value & 1) != 0; }
  bool enters() const { return (data.value & 2) != 0; }
  const Funcmap::Entry* entry() const;  // null for a number that the funcmap does not have
  std::string name() const;
};

struct MarkerScope {
  static constexpr size_t kNoParent = ~size_t{0};

  size_t marker = 0;  // the one that opens it
  size_t parent = kNoParent;
  int64_t begin = 0;
  int64_t end = 0;
};

struct Markers {
  std::vector<Marker> markers;      // in the stream's order
  std::vector<MarkerScope> scopes;  // in the order they open
  std::vector<Problem> problems;
};

class MarkerReader {
 public:
  // Values from a kernel for which this gives null are not taken for markers.
  using FindFuncmap = std::function<const Funcmap*(Pc kernel)>;

  explicit MarkerReader(FindFuncmap find_funcmap) : find_funcmap_(std::move(find_funcmap)) {}

  void add(const Occupancy& occupancy);
  void add(const ShaderData& data, uint64_t offset);
  void add(const Event& event);
  Markers finish();

 private:
  struct WaveMarkers {
    Pc kernel{};
    std::optional<const Funcmap*> funcmap;
    bool has_written = false;
    size_t awaiting_payload = 0;  // a marker
    uint32_t payload_left = 0;
    uint64_t offset = 0;
    std::vector<size_t> open_scopes;
  };

  struct ClockSample {
    size_t marker;
    uint32_t clock;
  };

  WaveMarkers& wave_in(Slot slot);
  void add_marker(WaveMarkers& wave, const ShaderData& data);
  void end_wave(WaveMarkers& wave, int64_t time);
  void correct_times();

  FindFuncmap find_funcmap_;
  std::vector<WaveMarkers> waves_;  // by Slot::within_engine()
  uint64_t values_seen_ = 0;
  int64_t latest_time_ = 0;
  // By compute unit, SIMD and layout: each has its own offset between the two clocks.
  std::map<std::array<uint8_t, 4>, std::vector<ClockSample>> clock_samples_;
  std::vector<std::pair<size_t, size_t>> closers_;  // a scope, and the marker that ends it
  Markers result_;
  ProblemLog problems_;
};

}  // namespace waveprof::threadtrace
