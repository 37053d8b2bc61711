#include "formats/threadtrace/viewer_folder.h"

#include <algorithm>
#include <deque>

#include "base/parallel.h"
#include "base/pattern.h"
#include "base/text.h"
#include "formats/threadtrace/json_file.h"
#include "formats/threadtrace/viewer_stream.h"

namespace waveprof::formats {
namespace {

using namespace threadtrace;
using Streams = std::deque<ViewerStream>;

// Numbers kernels by their entry points, with 0 for an unknown one.
class Kernels {
 public:
  explicit Kernels(Program& program) : program_(program) { id({}); }

  size_t id(Pc entry) {
    const auto [known, is_new] = ids_.try_emplace(key_of(entry), names_.size());
    if (is_new) names_.push_back(kernel_name(program_, entry));
    return known->second;
  }
  const std::vector<std::string>& names() const { return names_; }

 private:
  Program& program_;
  std::map<PcKey, size_t> ids_;
  std::vector<std::string> names_;
};

// The viewer would mix an earlier run's files with the new ones.
void remove_earlier_output(const std::string& folder) {
  if (!is_folder(folder)) return;
  const Pattern ours(R"(^(se\d+_(sm\d+_sl\d+_wv\d+|perfcounter)|shaderdata_\d+_\d+)"
                     R"(|other_simd_se\d+_\d+|realtime|snapshots)\.json$)");
  for (const std::string& path : list_folder(folder)) {
    if (ours.found_in(file_name(path))) remove_tree(path);
  }
}

void write_file_list(JsonWriter& json, const Streams& streams,
                     std::vector<ViewerFile> ViewerStream::* files) {
  json.begin_object();
  for (const ViewerStream& stream : streams) {
    if ((stream.*files).empty()) continue;
    json.key(std::to_string(stream.shader_engine))
        .array(stream.*files, [&](const ViewerFile& file) {
          write_json_row(json, file.name, file.begin, file.end);
        });
  }
  json.end_object();
}

void write_wave_files(JsonWriter& json, const ViewerStream& stream) {
  json.key(std::to_string(stream.shader_engine)).begin_object();
  for (const auto& [simd, slots] : stream.wave_files) {
    json.key(std::to_string(simd)).begin_object();
    for (const auto& [slot, files] : slots) {
      json.key(std::to_string(slot)).begin_object();
      for (size_t id = 0; id < files.size(); ++id) {
        write_json_row(json.key(std::to_string(id)), files[id].name, files[id].begin,
                       files[id].end);
      }
      json.end_object();
    }
    json.end_object();
  }
  json.end_object();
}

void write_filenames(JsonWriter& json, const Streams& streams, int generation,
                     const std::vector<std::string>& counter_names) {
  json.field("version", kViewerVersion);
  json.field("gfxip", generation);
  json.field("gfxv", generation == 9 ? "vega" : "navi");
  json.field("global_begin_time", 0);
  json.key("counter_names").values(counter_names);
  json.key("wave_filenames").begin_object();
  for (const ViewerStream& stream : streams) {
    if (!stream.wave_files.empty()) write_wave_files(json, stream);
  }
  json.end_object();
  write_file_list(json.key("other_simd_filenames"), streams, &ViewerStream::neighbour_files);
  write_file_list(json.key("shaderdata_filenames"), streams, &ViewerStream::shader_data_files);
}

void write_dispatch(JsonWriter& json, const Dispatch& dispatch, Kernels& kernels) {
  const size_t kernel = kernels.id(dispatch.entry_point);
  json.begin_object();
  json.field("kind", "dispatch");
  json.field("time", dispatch.time);
  json.field("me_id", dispatch.me_id);
  json.field("pipe_id", dispatch.pipe_id);
  json.field("kernel_id", kernel);
  json.field("kernel_name", kernels.names()[kernel]);
  json.key("entry_point").begin_object();
  json.field("address", dispatch.entry_point.address);
  json.field("code_object_id", dispatch.entry_point.code_object_id);
  json.end_object();
  json.field("user_sgprs", dispatch.user_sgprs);
  json.field("vgprs", dispatch.vgprs);
  json.field("sgprs", dispatch.sgprs);
  json.field("lds_size", dispatch.lds_size);
  json.field("thread_dim_x", dispatch.thread_dim_x);
  json.field("thread_dim_y", dispatch.thread_dim_y);
  json.field("thread_dim_z", dispatch.thread_dim_z);
  json.field("dispatch_pkt_addr", dispatch.dispatch_pkt_addr);
  json.field("byte_offset", dispatch.byte_offset);
  json.field("flags", dispatch.flags);
  json.end_object();
}

void write_event(JsonWriter& json, const Event& event) {
  json.begin_object();
  json.field("kind", "event");
  json.field("time", event.time);
  json.field("type", static_cast<int>(event.type));
  json.field("me_id", event.me_id);
  json.field("pipe_id", event.pipe_id);
  json.field("flags", event.flags);
  json.field("payload", event.payload.raw);
  json.field("byte_offset", event.byte_offset);
  if (event.type == ROCPROF_TRACE_DECODER_EVENT_CODE_OBJECT_LOAD ||
      event.type == ROCPROF_TRACE_DECODER_EVENT_CODE_OBJECT_UNLOAD) {
    json.field("code_object_id", event.payload.raw);
  }
  json.end_object();
}

void write_events(JsonWriter& json, const ViewerStream& stream, Kernels& kernels) {
  json.key(std::to_string(stream.shader_engine)).begin_array();
  auto event = stream.events.begin();
  for (const Dispatch& dispatch : stream.dispatches) {
    while (event != stream.events.end() && event->time <= dispatch.time)
      write_event(json, *event++);
    write_dispatch(json, dispatch, kernels);
  }
  while (event != stream.events.end()) write_event(json, *event++);
  json.end_array();
}

void write_occupancy(JsonWriter& json, const Streams& streams, Program& program) {
  Kernels kernels(program);
  json.field("version", kViewerVersion);
  write_json_row(json.key("occupancy_fields"), "time", "cu", "simd", "wave_id", "start",
                 "kernel_id", "me_id", "pipe_id", "is_ext", "workgroup_id", "cluster_id");
  for (const ViewerStream& stream : streams) {
    json.key(std::to_string(stream.shader_engine)).array(stream.occupancy, [&](const Occupancy& o) {
      write_json_row(json, o.time, o.cu, o.simd, o.wave_id, +o.start, kernels.id(o.pc), +o.me_id,
                     +o.pipe_id, +o.is_ext, +o.workgroup_id, +o.cluster_id);
    });
  }
  json.key("events").begin_object();
  for (const ViewerStream& stream : streams) write_events(json, stream, kernels);
  json.end_object();
  json.key("dispatches").begin_object();
  for (size_t id = 0; id < kernels.names().size(); ++id)
    json.field(std::to_string(id), kernels.names()[id]);
  json.end_object();
}

// How many traced waves are in `state`, at each time that this changes.
void write_state_counts(const Streams& streams, size_t state, const std::string& folder) {
  std::vector<std::pair<int64_t, int>> changes;
  for (const ViewerStream& stream : streams) {
    for (const int64_t time : stream.state_changes[state].entries) changes.emplace_back(time, 1);
    for (const int64_t time : stream.state_changes[state].exits) changes.emplace_back(time, -1);
  }
  std::sort(changes.begin(), changes.end());
  std::vector<std::pair<int64_t, int>> counts;
  for (const auto& [time, change] : changes) {
    if (counts.empty() || counts.back().first != time) {
      counts.emplace_back(time, counts.empty() ? 0 : counts.back().second);
    }
    counts.back().second += change;
  }
  const std::string name = fmt::format("wstates{}.json", state);
  write_json_object(join_path(folder, name), [&](JsonWriter& json) {
    json.field("name", name);
    json.key("time").array(counts, [&](const auto& count) { json.value(count.first); });
    json.key("state").array(counts, [&](const auto& count) { json.value(count.second); });
  });
}

void write_realtime(const Streams& streams, const DecodedDispatch& dispatch,
                    const std::string& folder) {
  const auto has_pairs = [](const ViewerStream& stream) { return !stream.clock_pairs.empty(); };
  if (std::none_of(streams.begin(), streams.end(), has_pairs)) return;
  uint64_t hertz = 0;
  for (const DecodedStream& stream : dispatch.streams)
    hertz = std::max(hertz, stream.summary.realtime_hertz);
  write_json_object(join_path(folder, "realtime.json"), [&](JsonWriter& json) {
    json.key("metadata").begin_object();
    json.field("descriptor", "[gfx_clock, realtime_clock]");
    json.field("frequency", hertz);
    json.end_object();
    for (const ViewerStream& stream : streams) {
      if (!has_pairs(stream)) continue;
      json.key(fmt::format("SE{}", stream.shader_engine))
          .array(stream.clock_pairs, [&](const ClockPair& pair) {
            write_json_row(json, pair.shader_clock, pair.realtime_clock);
          });
    }
  });
}

}  // namespace

void write_viewer_folder(const DecodedDispatch& dispatch, const ThreadTraceOutputs& outputs,
                         const std::string& folder) {
  remove_earlier_output(folder);
  make_folders(folder);
  Streams streams;
  for (const DecodedStream& stream : dispatch.streams) {
    streams.emplace_back(dispatch, stream.file.shader_engine, folder);
  }
  parallel_for(streams.size(), [&](size_t i) {
    dispatch.replay(dispatch.streams[i], streams[i]);
    streams[i].finish(outputs.raw_markers);
  });

  CodeTable code = dispatch.code;
  if (std::any_of(streams.begin(), streams.end(), [](const auto& s) { return s.has_unplaced; })) {
    code.add_row_for_unplaced();
  }
  write_code_json(code, *dispatch.program, folder);
  parallel_for(kStalledState,
               [&](size_t i) { write_state_counts(streams, kIdleState + i, folder); });
  write_realtime(streams, dispatch, folder);
  write_json_object(join_path(folder, "occupancy.json"),
                    [&](JsonWriter& json) { write_occupancy(json, streams, *dispatch.program); });
  write_json_object(join_path(folder, "filenames.json"), [&](JsonWriter& json) {
    write_filenames(json, streams, dispatch.generation(), outputs.counter_names);
  });
}

}  // namespace waveprof::formats
