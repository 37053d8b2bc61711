#include "formats/threadtrace/viewer_stream.h"

#include <algorithm>

#include "formats/threadtrace/json_file.h"

namespace waveprof::formats {

using namespace threadtrace;

namespace {

constexpr size_t kRecordsPerFile = 65536;

void write_waits(JsonWriter& json, const Wave& wave, const InstructionTable& table,
                 const std::vector<size_t>& rows) {
  WaitTracker tracker;
  json.array(wave.steps, [&](const Step& step) {
    const auto write_wait = [&](std::span<const InstructionId> operations) {
      json.begin_array();
      json.value(rows[step.instruction]);
      json.array(operations, [&](InstructionId id) { write_json_row(json, rows[id], 0); });
      json.end_array();
    };
    tracker.execute(step.instruction, table[step.instruction].behaviour.memory, write_wait);
  });
}

// Calls `write(index, records)` for each file's worth.
template <class Record, class Write>
void split_into_files(const std::vector<Record>& all, Write write) {
  for (size_t first = 0; first < all.size(); first += kRecordsPerFile) {
    write(first / kRecordsPerFile,
          std::span(all).subspan(first, std::min(kRecordsPerFile, all.size() - first)));
  }
}

}  // namespace

ViewerStream::ViewerStream(const DecodedDispatch& dispatch, uint64_t shader_engine,
                           std::string folder)
    : shader_engine(shader_engine),
      dispatch_(dispatch),
      folder_(std::move(folder)),
      markers_(
          [&dispatch](Pc kernel) { return dispatch.program->funcmap(kernel.code_object_id); }) {}

void ViewerStream::on_wave(const Wave& wave, const InstructionTable& table) {
  if (wave.steps.empty()) return;
  // Steps with no place point to a row of their own, after the code.
  const size_t unplaced_row = dispatch_.code.rows().size();
  while (rows_.size() < table.size()) {
    rows_.push_back(dispatch_.code.row_of(key_of(table[rows_.size()].pc)).value_or(unplaced_row));
  }
  const std::vector<StateSpan> timeline = timeline_of(wave);
  int64_t now = wave.begin;
  for (const StateSpan& span : timeline) {
    state_changes[span.type].entries.push_back(now);
    state_changes[span.type].exits.push_back(now += span.duration);
  }
  const Slot slot = wave.slot;
  std::vector<ViewerFile>& files = wave_files[slot.simd][slot.index];
  const size_t id = files.size();
  files.push_back(
      {fmt::format("se{}_sm{}_sl{}_wv{}.json", shader_engine, slot.simd, slot.index, id),
       wave.begin, wave.end});
  const size_t unplaced = std::count_if(wave.steps.begin(), wave.steps.end(), [](const Step& step) {
    return step.instruction == kUnplaced;
  });
  has_unplaced |= unplaced > 0;

  write_json_object(join_path(folder_, files.back().name), [&](JsonWriter& json) {
    json.field("name", fmt::format("SE{}", shader_engine));
    json.field("duration", wave.end - wave.begin);
    json.field("num_insts", wave.steps.size());
    json.field("num_stitched", wave.steps.size() - unplaced);
    json.key("wave").begin_object();
    json.field("cu", slot.cu);
    json.field("simd", slot.simd);
    json.field("slot", slot.index);
    json.field("id", id);
    json.field("begin", wave.begin);
    json.field("end", wave.end);
    json.key("instructions").array(wave.steps, [&](const Step& step) {
      write_json_row(json, step.time, static_cast<int>(step.category), step.stall, step.duration,
                     rows_[step.instruction]);
    });
    json.key("timeline").array(timeline, [&](const StateSpan& span) {
      write_json_row(json, span.type, span.duration);
    });
    write_waits(json.key("waitcnt"), wave, table, rows_);
    json.end_object();
  });
}

void ViewerStream::on_occupancy(const Occupancy& record) {
  occupancy.push_back(record);
  markers_.add(record);
}

void ViewerStream::on_shader_data(const ShaderData& data, uint64_t offset) {
  shader_data_.push_back(data);
  markers_.add(data, offset);
}

void ViewerStream::on_event(const Event& event) {
  events.push_back(event);
  markers_.add(event);
}

void ViewerStream::finish(bool raw_markers) {
  const auto by_time = [](const auto& a, const auto& b) { return a.time < b.time; };
  std::stable_sort(occupancy.begin(), occupancy.end(), by_time);
  if (!raw_markers) {
    for (const Marker& marker : markers_.finish().markers) shader_data_[marker.index] = marker.data;
  }
  write_counters();
  write_shader_data();
  write_neighbours();
}

void ViewerStream::write_counters() {
  if (counters_.empty()) return;
  const std::string name = fmt::format("se{}_perfcounter.json", shader_engine);
  write_json_object(join_path(folder_, name), [&](JsonWriter& json) {
    json.key("data").array(counters_, [&](const CounterSample& s) {
      write_json_row(json, s.time, s.events0, s.events1, s.events2, s.events3, s.CU, s.bank);
    });
  });
}

// The order stays the stream's, even where corrected times cross: it is what pairs the markers.
void ViewerStream::write_shader_data() {
  split_into_files(shader_data_, [&](size_t index, std::span<const ShaderData> records) {
    const auto [first, last] =
        std::minmax_element(records.begin(), records.end(),
                            [](const auto& a, const auto& b) { return a.time < b.time; });
    const ViewerFile& file = shader_data_files.emplace_back(ViewerFile{
        fmt::format("shaderdata_{}_{}.json", shader_engine, index), first->time, last->time});
    write_json_object(join_path(folder_, file.name), [&](JsonWriter& json) {
      json.field("type", "shaderdata");
      json.field("begin_time", file.begin);
      json.field("end_time", file.end);
      write_json_row(json.key("records_schema"), "time", "value", "cu", "simd", "wave_id", "flags");
      json.field("records_count", records.size());
      json.key("records").array(records, [&](const ShaderData& data) {
        write_json_row(json, data.time, data.value, data.cu, data.simd, data.wave_id, data.flags);
      });
    });
  });
}

void ViewerStream::write_neighbours() {
  split_into_files(neighbours_, [&](size_t index, std::span<const NeighbourIssue> records) {
    const ViewerFile& file = neighbour_files.emplace_back(
        ViewerFile{fmt::format("other_simd_se{}_{}.json", shader_engine, index),
                   records.front().time, records.back().time + records.back().cycles});
    write_json_object(join_path(folder_, file.name), [&](JsonWriter& json) {
      json.field("type", "OTHER_SIMD_INSTRUCTIONS");
      json.field("begin_time", file.begin);
      json.field("end_time", file.end);
      json.field("wgp", records.front().wgp);
      write_json_row(json.key("instructions_schema"), "time", "duration", "category");
      json.field("instructions_count", records.size());
      json.key("instructions").array(records, [&](const NeighbourIssue& issue) {
        write_json_row(json, issue.time, issue.cycles, issue.category);
      });
    });
  });
}

}  // namespace waveprof::formats
