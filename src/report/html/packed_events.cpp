// The timeline's events in about five bytes each: the texts as JSON, then columns of varints, all
// through gzip. web/src/timeline/unpack.ts reads the parts in the order in which they are written.
#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <cmath>
#include <protozero/buffer_string.hpp>
#include <protozero/varint.hpp>
#include <utility>

#include "base/error.h"
#include "base/kernel_name.h"
#include "model/by_id.h"
#include "report/html/numbered_texts.h"
#include "report/html/page_data.h"

namespace waveprof::report {
namespace {

using analysis::Slice;
using analysis::SliceRow;
using model::index_of;

constexpr size_t kRoomForTextsBytes = 20'000'000;
constexpr size_t kLabelWidth = 70;
constexpr double kLargestValue = 1e15;

class Packer {
 public:
  explicit Packer(const analysis::Investigation& investigation)
      : found_(investigation), timeline_(investigation.timeline) {
    for (const analysis::TrackGroup& group : timeline_.groups) {
      for (const analysis::Track& track : group.tracks) {
        for (const SliceRow& row : track.rows) rows_.push_back(&row);
      }
    }
  }

  std::string pack() {
    add_times();
    add_kinds_of_slices();
    add_merged_slices();
    add_launches();
    add_facts(timeline_.descriptions.shapes);
    add_facts(timeline_.descriptions.origins);
    add_kinds();
    add_steps();
    for (const analysis::TrackGroup& group : timeline_.groups) {
      for (const analysis::CurveTrack& curve : group.curves) add_curve(curve.points);
    }
    const std::string columns = std::exchange(bytes_, "");
    const std::string texts =
        json_text([this](JsonWriter& json) { texts_.write(json, kRoomForTextsBytes); });
    add(texts.size());
    return bytes_ + texts + columns;
  }

 private:
  void add(uint64_t number) { protozero::add_varint_to_buffer(&bytes_, number); }
  void add_signed(int64_t number) { add(protozero::encode_zigzag64(number)); }
  void add_text(std::string_view text) { add(texts_.number(text)); }

  void for_each_slice(const auto& visit) const {
    for (const SliceRow* row : rows_) std::ranges::for_each(*row, visit);
  }

  // The gap before each slice, and then the length of each.
  void add_times() {
    for (const SliceRow* row : rows_) {
      model::Time free_from = timeline_.time.start;
      for (const Slice& slice : *row) add(slice.start - std::exchange(free_from, slice.end));
    }
    for_each_slice([this](const Slice& slice) { add(slice.end - slice.start); });
  }

  // Kinds are numbered anew, as those of merged events may be left without a slice.
  void add_kinds_of_slices() {
    std::vector<uint32_t> places(timeline_.descriptions.kinds.size());
    for_each_slice([&](const Slice& slice) {
      if (places[slice.kind] == 0) {
        kinds_.push_back(&timeline_.descriptions.kinds[slice.kind]);
        places[slice.kind] = kinds_.size();
      }
      add(places[slice.kind] - 1);
    });
  }

  // For each, how far it is from the last one, its events and their time. A 0 ends the list.
  void add_merged_slices() {
    uint64_t distance = 0;
    for_each_slice([&](const Slice& slice) {
      ++distance;
      if (slice.events == 1) return;
      add(std::exchange(distance, 0));
      add(slice.events);
      add(slice.busy_ns());
    });
    add(0);
  }

  void add_launches() {
    add(timeline_.launches.size());
    int64_t last = 0;
    for (const int64_t launch : timeline_.launches)
      add_signed(launch - std::exchange(last, launch));
  }

  // A kernel's or a function's name, cut down to what tells most.
  uint32_t label_of(const analysis::EventKind& kind) {
    using enum analysis::EventCategory;
    const std::string_view name = found_.catalog[kind.name];
    if (kind.category != kKernel && kind.category != kSample) return texts_.number(name);
    uint32_t& label = model::at_id(labels_, kind.name);
    if (label == 0) label = texts_.number(shorten_name(without_signature(name), kLabelWidth));
    return label;
  }

  void add_kinds() {
    add(kinds_.size());
    for (const analysis::EventKind* kind : kinds_) {
      add(index_of(kind->category));
      add_text(found_.catalog[kind->name]);
      add(label_of(*kind));
      add(kind->shape);
      add(kind->origin);
      if (kind->category != analysis::EventCategory::kSample) continue;
      add(kind->samples);
      add(found_.flame_graphs.size());
      for (const analysis::FlameGraph& graph : found_.flame_graphs) {
        add(graph.node_of_stack[index_of(kind->stack)]);
      }
    }
  }

  void add_facts(const std::vector<analysis::EventFacts>& lists) {
    add(lists.size());
    for (const analysis::EventFacts& facts : lists) {
      add(facts.size());
      for (const analysis::EventFact& fact : facts) {
        add_text(fact.label);
        add_text(fact.text);
        add_text(fact.subject);
      }
    }
  }

  void add_steps() {
    add(timeline_.steps.size());
    model::Time last = timeline_.time.start;
    for (const analysis::Step& step : timeline_.steps) {
      add_signed(static_cast<int64_t>(step.time.start - std::exchange(last, step.time.end)));
      add(step.time.length());
      add(step.number);
      add(index_of(step.role));
    }
  }

  // Values are rounded to whole units, and have 1 added, so that 0 can stand for none.
  void add_curve(const model::Curve& points) {
    add(points.size());
    model::Time last = timeline_.time.start;
    for (const auto& [time, value] : points) {
      add_signed(static_cast<int64_t>(time - std::exchange(last, time)));
    }
    for (const auto& [time, value] : points) {
      add(value >= 0 ? std::llround(std::min(value, kLargestValue)) + 1 : 0);
    }
  }

  const analysis::Investigation& found_;
  const analysis::Timeline& timeline_;
  std::vector<const SliceRow*> rows_;
  std::vector<const analysis::EventKind*> kinds_;
  std::vector<uint32_t> labels_;  // by name
  NumberedTexts texts_;
  std::string bytes_;
};

std::string gzip(std::string bytes) {
  constexpr size_t kRoomForHeaders = 1000;
  std::vector<uint8_t> scratch(ISAL_DEF_LVL2_DEFAULT);
  std::string packed(bytes.size() + bytes.size() / 100 + kRoomForHeaders, '\0');
  const auto stream = std::make_unique<isal_zstream>();
  isal_deflate_init(stream.get());
  stream->gzip_flag = IGZIP_GZIP;
  stream->level = 2;
  stream->level_buf = scratch.data();
  stream->level_buf_size = scratch.size();
  stream->next_in = reinterpret_cast<uint8_t*>(bytes.data());
  stream->avail_in = bytes.size();
  stream->next_out = reinterpret_cast<uint8_t*>(packed.data());
  stream->avail_out = packed.size();
  stream->end_of_stream = 1;
  if (isal_deflate_stateless(stream.get()) != COMP_OK) fail("cannot compress the timeline");
  packed.resize(stream->total_out);
  return packed;
}

// Without the padding, which browsers do not need.
std::string base64(std::string bytes) {
  constexpr char kDigits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  const size_t length = (bytes.size() * 4 + 2) / 3;
  bytes.append(2, '\0');
  std::string text(length + 3, '\0');
  for (size_t from = 0, to = 0; to < length; from += 3) {
    const auto byte = [&](size_t at) { return uint32_t{static_cast<uint8_t>(bytes[from + at])}; };
    const uint32_t bits = byte(0) << 16 | byte(1) << 8 | byte(2);
    for (const int shift : {18, 12, 6, 0}) text[to++] = kDigits[bits >> shift & 63];
  }
  text.resize(length);
  return text;
}

}  // namespace

std::string pack_events(const analysis::Investigation& investigation) {
  return base64(gzip(Packer(investigation).pack()));
}

}  // namespace waveprof::report
