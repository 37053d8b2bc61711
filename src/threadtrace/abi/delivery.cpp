#include "threadtrace/abi/delivery.h"

#include <algorithm>
#include <set>

#include "threadtrace/timeline.h"

namespace waveprof::threadtrace::abi {
namespace {

using Info = rocprofiler_thread_trace_decoder_info_t;
using MarkerMetadata = rocprofiler_thread_trace_decoder_marker_metadata_t;

constexpr size_t kBatchSize = 65536;
constexpr int32_t kLongestStall = (1 << 24) - 1;

Info info_for(Problem::Kind kind, bool cut_traced_wave) {
  switch (kind) {
    case Problem::Kind::kTruncated:
      return cut_traced_wave ? ROCPROFILER_THREAD_TRACE_DECODER_INFO_WAVE_INCOMPLETE
                             : ROCPROFILER_THREAD_TRACE_DECODER_INFO_DATA_LOST;
    case Problem::Kind::kUnknownPosition:
    case Problem::Kind::kMissingCode:
    case Problem::Kind::kMismatch:
      return ROCPROFILER_THREAD_TRACE_DECODER_INFO_STITCH_INCOMPLETE;
    case Problem::Kind::kMarkers:
      return ROCPROFILER_THREAD_TRACE_DECODER_INFO_MARKER_INCOMPLETE;
    default:
      return ROCPROFILER_THREAD_TRACE_DECODER_INFO_DATA_LOST;
  }
}

MarkerMetadata metadata_of(const Marker& marker) {
  MarkerMetadata metadata{.size = sizeof metadata,
                          .code_object_id = marker.kernel.code_object_id,
                          .marker_id = marker.id,
                          .wave_size = marker.funcmap->wave_size};
  if (const Funcmap::Entry* entry = marker.entry()) {
    metadata.name = entry->name.c_str();
    if (!entry->source.empty()) metadata.source_location = entry->source.c_str();
    metadata.marker_kind = 1 + std::string_view("FUP").find(entry->kind);
  }
  const auto count = marker.funcmap->payload_counts.find(marker.id);
  if (count != marker.funcmap->payload_counts.end()) metadata.payload_count = count->second;
  return metadata;
}

uint32_t flags_of(const Marker& marker) {
  uint32_t flags = bits(marker.data.value, 0, 2);
  if (marker.is_first_of_wave) flags |= ROCPROFILER_THREAD_TRACE_DECODER_MARKER_FLAGS_NEW_WAVE;
  if (marker.lacks_payload) flags |= ROCPROFILER_THREAD_TRACE_DECODER_MARKER_FLAGS_INCOMPLETE;
  return flags;
}

}  // namespace

void Receiver::send(RecordType type, void* records, uint64_t count) const {
  if (!filter.wanted[type]) return;
  const Status status = callback(type, records, count, userdata);
  if (status != ROCPROFILER_THREAD_TRACE_DECODER_STATUS_SUCCESS) throw Stop{status};
}

Delivery::Delivery(const Receiver& receiver, MarkerReader::FindFuncmap find_funcmap)
    : receiver_(receiver),
      wants_markers_(receiver.filter.wanted[ROCPROFILER_THREAD_TRACE_DECODER_RECORD_MARKER]),
      markers_(std::move(find_funcmap)) {}

template <class Record>
void Delivery::add(Batch<Record>& batch, const Record& record) {
  if (!receiver_.filter.wanted[batch.type]) return;
  batch.records.push_back(record);
  if (batch.records.size() == kBatchSize || receiver_.filter.immediate[batch.type]) flush(batch);
}

template <class Record>
void Delivery::flush(Batch<Record>& batch) {
  if (batch.records.empty()) return;
  if constexpr (std::is_same_v<Record, Occupancy>) {
    // Waves that began before the trace are only found when they end.
    std::stable_partition(batch.records.begin(), batch.records.end(),
                          [](const Occupancy& record) { return record.time == 0; });
  }
  receiver_.send(batch.type, batch.records.data(), batch.records.size());
  batch.records.clear();
}

void Delivery::on_wave(const Wave& wave, const InstructionTable& table) {
  instructions_.clear();
  for (const Step& step : wave.steps) {
    instructions_.push_back({static_cast<uint8_t>(step.category),
                             static_cast<uint32_t>(std::min(step.stall, kLongestStall)),
                             step.duration, step.time, table[step.instruction].pc});
  }
  std::vector<StateSpan> timeline = timeline_of(wave);
  rocprofiler_thread_trace_decoder_wave_t record{.cu = wave.slot.cu,
                                                 .simd = wave.slot.simd,
                                                 .wave_id = wave.slot.index,
                                                 .contexts = wave.context_switches,
                                                 .dispatcher = wave.queue,
                                                 .workgroup_id = wave.workgroup,
                                                 .size = sizeof record,
                                                 .begin_time = wave.begin,
                                                 .end_time = wave.end,
                                                 .timeline_size = timeline.size(),
                                                 .instructions_size = instructions_.size(),
                                                 .timeline_array = timeline.data(),
                                                 .instructions_array = instructions_.data()};
  receiver_.send(ROCPROFILER_THREAD_TRACE_DECODER_RECORD_WAVE, &record, 1);
}

void Delivery::on_occupancy(const Occupancy& record) {
  add(occupancy_, record);
  if (wants_markers_) markers_.add(record);
}

void Delivery::on_counters(const CounterSample& sample) {
  add(counters_, sample);
}

void Delivery::on_clock_pair(const ClockPair& pair) {
  add(clock_pairs_, pair);
}

void Delivery::on_shader_data(const ShaderData& data, uint64_t offset) {
  add(shader_data_, data);
  if (wants_markers_) markers_.add(data, offset);
}

void Delivery::on_neighbour_issue(const NeighbourIssue& issue) {
  add(neighbours_, issue);
}

void Delivery::on_event(const Event& event) {
  Event copy = event;
  receiver_.send(ROCPROFILER_THREAD_TRACE_DECODER_RECORD_EVENT, &copy, 1);
  if (wants_markers_) markers_.add(event);
}

void Delivery::on_dispatch(const Dispatch& dispatch) {
  Dispatch copy = dispatch;
  receiver_.send(ROCPROFILER_THREAD_TRACE_DECODER_RECORD_DISPATCH, &copy, 1);
}

// Markers come last, because correcting one's time takes all the others of its SIMD.
void Delivery::send_markers(const Markers& markers) {
  std::map<std::pair<const Funcmap*, uint32_t>, MarkerMetadata> metadata;
  Batch<rocprofiler_thread_trace_decoder_marker_t> batch{
      ROCPROFILER_THREAD_TRACE_DECODER_RECORD_MARKER};
  for (const Marker& marker : markers.markers) {
    const auto [known, is_new] = metadata.try_emplace({marker.funcmap, marker.id});
    if (is_new) known->second = metadata_of(marker);
    add(batch, {.size = sizeof(rocprofiler_thread_trace_decoder_marker_t),
                .shaderdata = marker.data,
                .kernel_entry = marker.kernel,
                .metadata = &known->second,
                .payload = marker.payload.empty() ? nullptr : marker.payload.data(),
                .marker_flags = flags_of(marker),
                .payload_count = static_cast<uint32_t>(marker.payload.size())});
  }
  flush(batch);
}

void Delivery::finish(const StreamSummary& summary) {
  flush(occupancy_);
  flush(counters_);
  flush(clock_pairs_);
  flush(shader_data_);
  flush(neighbours_);
  if (uint64_t hertz = summary.realtime_hertz) {
    receiver_.send(ROCPROFILER_THREAD_TRACE_DECODER_RECORD_RT_FREQUENCY, &hertz, 1);
  }
  const Markers markers = markers_.finish();
  send_markers(markers);

  std::set<Info> infos;
  for (const auto* problems : {&summary.problems, &markers.problems}) {
    for (const Problem& problem : *problems)
      infos.insert(info_for(problem.kind, summary.cut_traced_wave));
  }
  for (Info info : infos) receiver_.send(ROCPROFILER_THREAD_TRACE_DECODER_RECORD_INFO, &info, 1);
}

}  // namespace waveprof::threadtrace::abi
