#include "formats/threadtrace/wave_perfetto.h"

#include <algorithm>

#include "base/text.h"
#include "formats/perfetto/packet_writer.h"
#include "threadtrace/address_trace.h"

namespace waveprof::formats {
namespace {

using namespace threadtrace;
using TrackId = PerfettoWriter::TrackId;
using Argument = PerfettoWriter::Argument;

class EngineTracks : public Listener {
 public:
  EngineTracks(const DecodedDispatch& dispatch, const DecodedStream& stream,
               const std::vector<std::string>& counter_names, PerfettoWriter& writer)
      : dispatch_(dispatch),
        counter_names_(counter_names),
        writer_(writer),
        engine_(writer.add_track(0, fmt::format("Shader engine {}", stream.file.shader_engine))),
        occupancy_(writer.add_counter(engine_, "Waves running")),
        markers_(
            [&dispatch](Pc kernel) { return dispatch.program->funcmap(kernel.code_object_id); }) {}

  void on_wave(const Wave& wave, const InstructionTable& table) override;
  void on_occupancy(const Occupancy& record) override;
  void on_counters(const CounterSample& sample) override;
  void on_shader_data(const ShaderData& data, uint64_t offset) override {
    markers_.add(data, offset);
  }
  void on_event(const Event& event) override { markers_.add(event); }
  void finish();

 private:
  TrackId track(Slot slot, std::string_view content);
  void write_markers(const Markers& markers);
  void write_point(TrackId id, const Marker& marker);

  const DecodedDispatch& dispatch_;
  const std::vector<std::string>& counter_names_;
  PerfettoWriter& writer_;
  TrackId engine_;
  TrackId occupancy_;
  MarkerReader markers_;
  std::map<uint8_t, TrackId> cus_;
  std::map<std::pair<size_t, std::string_view>, TrackId> tracks_;
  std::map<std::pair<uint8_t, size_t>, TrackId> counters_;
  std::map<PcKey, std::string> kernel_names_;
  std::vector<std::pair<uint64_t, int>> occupancy_changes_;
  std::vector<std::string_view> sources_;  // by InstructionId
};

TrackId EngineTracks::track(Slot slot, std::string_view content) {
  const auto [cu, is_new_cu] = cus_.try_emplace(slot.cu);
  if (is_new_cu) {
    cu->second = writer_.add_track(
        engine_, dispatch_.generation() == 9
                     ? fmt::format("CU {:02}", slot.cu)
                     : fmt::format("SA {} WGP {}", slot.cu >> ROCPROFILER_TRACE_DECODER_CU_SA_SHIFT,
                                   slot.cu & ROCPROFILER_TRACE_DECODER_CU_WGP_MASK));
  }
  const auto [known, is_new] = tracks_.try_emplace({slot.within_engine(), content});
  if (is_new) {
    known->second = writer_.add_track(
        cu->second, fmt::format("SIMD {} slot {:02} {}", slot.simd, slot.index, content));
  }
  return known->second;
}

void EngineTracks::on_wave(const Wave& wave, const InstructionTable& table) {
  if (wave.steps.empty()) return;
  while (sources_.size() < table.size()) {
    const auto row = dispatch_.code.row_of(key_of(table[sources_.size()].pc));
    sources_.push_back(row ? std::string_view(dispatch_.code.rows()[*row].line->source) : "");
  }
  const TrackId id = track(wave.slot, "instructions");
  int64_t now = wave.begin;
  for (size_t i = 0; i < wave.steps.size(); ++i) {
    const Step& step = wave.steps[i];
    const std::string_view source = sources_[step.instruction];
    const Argument arguments[] = {{"address", table[step.instruction].pc.address},
                                  {"stall", static_cast<uint64_t>(step.stall)},
                                  {"duration", static_cast<uint64_t>(step.duration)},
                                  {"source", source}};
    const char* category = name_of(step.category);
    const std::string_view name =
        step.instruction == kUnplaced ? std::string_view(category) : table.text(step.instruction);
    now = std::max(now, step.time);
    writer_.begin(id, now, {name, category, std::span(arguments).first(source.empty() ? 3 : 4)});
    // Slices on a track cannot overlap, though one instruction may execute while the next issues.
    now = std::max(
        now, std::min(step.end(), i + 1 < wave.steps.size() ? wave.steps[i + 1].time : wave.end));
    writer_.end(id, now);
  }
}

void EngineTracks::on_occupancy(const Occupancy& record) {
  markers_.add(record);
  occupancy_changes_.emplace_back(record.time, record.start ? 1 : -1);
  const TrackId id = track(slot_of(record), "waves");
  if (!record.start) return writer_.end(id, record.time);
  const auto [name, is_new] = kernel_names_.try_emplace(key_of(record.pc));
  if (is_new) name->second = kernel_name(*dispatch_.program, record.pc);
  writer_.begin(id, record.time, {name->second, "wave"});
}

void EngineTracks::on_counters(const CounterSample& sample) {
  size_t index = 4 * sample.bank;
  for (const uint16_t value : {sample.events0, sample.events1, sample.events2, sample.events3}) {
    const auto [counter, is_new] = counters_.try_emplace({sample.CU, index});
    if (is_new) {
      const std::string name =
          index < counter_names_.size() ? counter_names_[index] : fmt::format("counter {}", index);
      counter->second = writer_.add_counter(engine_, fmt::format("CU {:02} {}", sample.CU, name));
    }
    writer_.count(counter->second, std::max<int64_t>(sample.time, 0), value);
    ++index;
  }
}

void EngineTracks::write_markers(const Markers& markers) {
  const auto track_of = [&](const Marker& marker) {
    return track(slot_of(marker.data), "markers");
  };
  // Scopes are in the order they open, so those that are not the next one's ancestors have ended.
  std::map<TrackId, std::vector<size_t>> open;
  const auto close_down_to = [&](TrackId id, size_t parent) {
    for (auto& stack = open[id]; !stack.empty() && stack.back() != parent; stack.pop_back()) {
      writer_.end(id, std::max<int64_t>(markers.scopes[stack.back()].end, 0));
    }
  };
  for (size_t i = 0; i < markers.scopes.size(); ++i) {
    const MarkerScope& scope = markers.scopes[i];
    const Marker& marker = markers.markers[scope.marker];
    const TrackId id = track_of(marker);
    close_down_to(id, scope.parent);
    writer_.begin(id, std::max<int64_t>(scope.begin, 0), {marker.name(), "marker"});
    open[id].push_back(i);
  }
  for (const auto& [id, stack] : open) close_down_to(id, MarkerScope::kNoParent);
  for (const Marker& marker : markers.markers) {
    if (marker.enters() || marker.exits()) continue;
    write_point(track_of(marker), marker);
  }
}

void EngineTracks::write_point(TrackId id, const Marker& marker) {
  std::vector<std::string> words;
  const std::optional<AddressTrace> trace = read_address_trace(marker);
  if (trace) {
    for (const auto& [lane, address] : trace->lanes) {
      words.push_back(fmt::format("{}:{:#x}", lane, address));
    }
  } else {
    for (const uint32_t word : marker.payload) words.push_back(fmt::format("{:#x}", word));
  }
  const std::string text = join(words, " ");
  std::vector<Argument> arguments;
  if (!text.empty()) arguments.push_back({trace ? "addresses" : "data", text});
  if (const Funcmap::Entry* entry = marker.entry(); entry != nullptr && !entry->source.empty()) {
    arguments.push_back({"source", entry->source});
  }
  writer_.instant(id, std::max<int64_t>(marker.data.time, 0), {marker.name(), "marker", arguments});
}

void EngineTracks::finish() {
  std::sort(occupancy_changes_.begin(), occupancy_changes_.end());
  int running = 0;
  for (size_t i = 0; i < occupancy_changes_.size(); ++i) {
    const auto [time, change] = occupancy_changes_[i];
    running += change;
    const bool is_last_at_time =
        i + 1 == occupancy_changes_.size() || occupancy_changes_[i + 1].first != time;
    if (is_last_at_time) writer_.count(occupancy_, time, running);
  }
  write_markers(markers_.finish());
}

}  // namespace

void write_wave_perfetto(const DecodedDispatch& dispatch,
                         const std::vector<std::string>& counter_names, const std::string& path) {
  PerfettoWriter writer(path);
  for (const DecodedStream& stream : dispatch.streams) {
    EngineTracks tracks(dispatch, stream, counter_names, writer);
    dispatch.replay(stream, tracks);
    tracks.finish();
  }
  writer.commit();
}

}  // namespace waveprof::formats
