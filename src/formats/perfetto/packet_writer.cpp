#include "formats/perfetto/packet_writer.h"

#include <functional>
#include <protozero/pbf_writer.hpp>

#include "base/files.h"
#include "base/text.h"
#include "model/catalog.h"

namespace waveprof::formats {
namespace {

using Message = protozero::pbf_writer;
using Field = protozero::pbf_tag_type;

// Field numbers, from Perfetto's protos/perfetto/trace/.
constexpr Field kTracePacket = 1;
namespace packet {
constexpr Field kTimestamp = 8, kSequence = 10, kTrackEvent = 11, kInternedData = 12;
constexpr Field kSequenceFlags = 13, kTrackDescriptor = 60, kPerfSample = 66;
constexpr uint32_t kStateCleared = 1, kNeedsState = 2;
}  // namespace packet
namespace track {
constexpr Field kUuid = 1, kName = 2, kProcess = 3, kThread = 4, kParent = 5, kCounter = 8;
constexpr Field kPid = 1, kTid = 2, kThreadName = 5, kProcessName = 6, kUnitName = 6;
}  // namespace track
namespace event {
constexpr Field kCategory = 3, kArgument = 4, kType = 9, kName = 10, kTrack = 11;
constexpr Field kCounterValue = 44, kFlow = 47;
constexpr uint32_t kBegin = 1, kEnd = 2, kInstant = 3, kCounter = 4;
}  // namespace event
namespace argument {
constexpr Field kName = 1, kInteger = 3, kReal = 5, kText = 6;
}  // namespace argument
namespace interned {
constexpr Field kCategories = 1, kEventNames = 2, kArgumentNames = 3, kFunctionNames = 5;
constexpr Field kFrames = 6, kStacks = 7, kMappingPaths = 17, kMappings = 19;
constexpr Field kId = 1, kText = 2;
constexpr Field kFrameFunction = 2, kFrameMapping = 3, kFrameOffset = 4;
constexpr Field kStackFrame = 2, kMappingPath = 7;
}  // namespace interned
namespace perf {
constexpr Field kPid = 2, kTid = 3, kStack = 4, kCpuMode = 5;
constexpr uint32_t kUserMode = 2;
}  // namespace perf

constexpr uint32_t kSequenceId = 1;

}  // namespace

class PerfettoWriter::State {
 public:
  explicit State(const std::string& path) : file(path) {
    write([](Message& message) {
      message.add_uint32(packet::kSequenceFlags, packet::kStateCleared);
    });
  }

  void write(const auto& fill) {
    bytes_.clear();
    {
      Message trace(bytes_);
      Message message(trace, kTracePacket);
      message.add_uint32(packet::kSequence, kSequenceId);
      fill(message);
      if (!new_entries_.empty()) message.add_message(packet::kInternedData, new_entries_);
      new_entries_.clear();
    }
    file.write(bytes_);
  }

  TrackId add_track(TrackId parent, const std::function<void(Message&)>& describe) {
    write([&](Message& message) {
      Message descriptor(message, packet::kTrackDescriptor);
      descriptor.add_uint64(track::kUuid, ++last_track_);
      if (parent != 0) descriptor.add_uint64(track::kParent, parent);
      describe(descriptor);
    });
    return last_track_;
  }

  void add_event(TrackId track, uint64_t time, uint32_t type, const auto& describe) {
    write([&](Message& message) {
      message.add_uint64(packet::kTimestamp, time);
      message.add_uint32(packet::kSequenceFlags, packet::kNeedsState);
      Message body(message, packet::kTrackEvent);
      body.add_uint32(event::kType, type);
      body.add_uint64(event::kTrack, track);
      describe(body);
    });
  }

  void describe(Message& body, const Event& details) {
    body.add_uint64(event::kName, intern(interned::kEventNames, details.name));
    if (!details.category.empty()) {
      body.add_uint64(event::kCategory, intern(interned::kCategories, details.category));
    }
    for (const uint64_t flow : details.flows) body.add_fixed64(event::kFlow, flow);
    for (const auto& [name, value] : details.arguments) {
      Message entry(body, event::kArgument);
      entry.add_uint64(argument::kName, intern(interned::kArgumentNames, name));
      if (const auto* integer = std::get_if<uint64_t>(&value)) {
        entry.add_uint64(argument::kInteger, *integer);
      } else if (const auto* real = std::get_if<double>(&value)) {
        entry.add_double(argument::kReal, *real);
      } else {
        entry.add_string(argument::kText, valid_utf8(std::get<std::string_view>(value)));
      }
    }
  }

  // Goes out with the next packet.
  void define(Field table, uint64_t id, const std::function<void(Message&)>& describe) {
    Message entries(new_entries_);
    Message entry(entries, table);
    entry.add_uint64(interned::kId, id);
    describe(entry);
  }

  uint64_t intern(Field table, std::string_view text) {
    const uint64_t id = model::index_of(texts_.intern(text)) + 1;
    if (is_new(table, id)) {
      define(table, id,
             [&](Message& entry) { entry.add_string(interned::kText, valid_utf8(text)); });
    }
    return id;
  }

  bool is_new(Field table, uint64_t id) {
    if (id >= tables_with_id_.size()) tables_with_id_.resize(id + 1);
    const uint32_t before = tables_with_id_[id];
    return (tables_with_id_[id] |= 1U << table) != before;
  }

  OutputFile file;

 private:
  std::string bytes_;
  std::string new_entries_;
  model::Catalog texts_;
  std::vector<uint32_t> tables_with_id_;
  TrackId last_track_ = 0;
};

PerfettoWriter::PerfettoWriter(const std::string& path) : state_(std::make_unique<State>(path)) {}

PerfettoWriter::~PerfettoWriter() = default;

PerfettoWriter::TrackId PerfettoWriter::add_process(uint32_t pid, std::string_view name) {
  return state_->add_track(0, [&](Message& descriptor) {
    Message process(descriptor, track::kProcess);
    process.add_uint32(track::kPid, pid);
    process.add_string(track::kProcessName, valid_utf8(name));
  });
}

PerfettoWriter::TrackId PerfettoWriter::add_thread(uint32_t pid, uint32_t tid,
                                                   std::string_view name) {
  return state_->add_track(0, [&](Message& descriptor) {
    Message thread(descriptor, track::kThread);
    thread.add_uint32(track::kPid, pid);
    thread.add_uint32(track::kTid, tid);
    if (!name.empty()) thread.add_string(track::kThreadName, valid_utf8(name));
  });
}

PerfettoWriter::TrackId PerfettoWriter::add_track(TrackId parent, std::string_view name) {
  return state_->add_track(
      parent, [&](Message& descriptor) { descriptor.add_string(track::kName, valid_utf8(name)); });
}

PerfettoWriter::TrackId PerfettoWriter::add_counter(TrackId parent, std::string_view name,
                                                    std::string_view unit) {
  return state_->add_track(parent, [&](Message& descriptor) {
    descriptor.add_string(track::kName, valid_utf8(name));
    Message counter(descriptor, track::kCounter);
    counter.add_string(track::kUnitName, valid_utf8(unit));
  });
}

void PerfettoWriter::begin(TrackId track, uint64_t time, const Event& event) {
  state_->add_event(track, time, event::kBegin,
                    [&](Message& body) { state_->describe(body, event); });
}

void PerfettoWriter::end(TrackId track, uint64_t time) {
  state_->add_event(track, time, event::kEnd, [](Message&) {});
}

void PerfettoWriter::instant(TrackId track, uint64_t time, const Event& event) {
  state_->add_event(track, time, event::kInstant,
                    [&](Message& body) { state_->describe(body, event); });
}

void PerfettoWriter::count(TrackId counter, uint64_t time, double value) {
  state_->add_event(counter, time, event::kCounter,
                    [&](Message& body) { body.add_double(event::kCounterValue, value); });
}

void PerfettoWriter::add_frame(uint64_t frame, std::string_view function, std::string_view module) {
  const uint64_t name = state_->intern(interned::kFunctionNames, function);
  const uint64_t mapping = state_->intern(interned::kMappingPaths, file_name(module));
  if (state_->is_new(interned::kMappings, mapping)) {
    state_->define(interned::kMappings, mapping,
                   [&](Message& entry) { entry.add_uint64(interned::kMappingPath, mapping); });
  }
  state_->define(interned::kFrames, frame, [&](Message& entry) {
    entry.add_uint64(interned::kFrameFunction, name);
    entry.add_uint64(interned::kFrameMapping, mapping);
    entry.add_uint64(interned::kFrameOffset, name);  // one frame for all of a function's lines
  });
}

void PerfettoWriter::add_stack(uint64_t stack, std::span<const uint64_t> frames) {
  state_->define(interned::kStacks, stack, [&](Message& entry) {
    for (const uint64_t frame : frames) entry.add_uint64(interned::kStackFrame, frame);
  });
}

void PerfettoWriter::sample(uint32_t pid, uint32_t tid, uint64_t time, uint64_t stack) {
  state_->write([&](Message& message) {
    message.add_uint64(packet::kTimestamp, time);
    message.add_uint32(packet::kSequenceFlags, packet::kNeedsState);
    Message body(message, packet::kPerfSample);
    body.add_uint32(perf::kPid, pid);
    body.add_uint32(perf::kTid, tid);
    if (stack != 0) body.add_uint64(perf::kStack, stack);
    body.add_uint32(perf::kCpuMode, perf::kUserMode);
  });
}

void PerfettoWriter::commit() {
  state_->file.commit();
}

}  // namespace waveprof::formats
