#include <algorithm>

#include "base/text.h"
#include "report/html/page_data.h"
#include "report/table_view.h"

namespace waveprof::report {
namespace {

void write_group(JsonWriter& json, const analysis::TrackGroup& group) {
  constexpr std::string_view kRoles[] = {"gpu", "thread", "idle", "sensors"};
  json.field("role", kRoles[static_cast<int>(group.role)]);
  json.field("title", group.title);
  json.key("subjects").values(group.subjects);
  json.key("tracks").objects(group.tracks, [&](const analysis::Track& track) {
    json.field("title", track.title);
    json.key("rows").array(track.rows, [&](const auto& row) { json.value(row.size()); });
  });
  json.key("curves").objects(group.curves, [&](const analysis::CurveTrack& curve) {
    json.field("title", curve.title);
    json.field("unit", curve.unit);
  });
}

}  // namespace

void write_timeline(JsonWriter& json, const analysis::Investigation& investigation) {
  const analysis::Timeline& timeline = investigation.timeline;
  const auto write_time = [&](std::string_view key, analysis::Interval time) {
    write_page_stretch(json.key(key), std::max(time.start, timeline.time.start),
                       std::min(time.end, timeline.time.end), timeline.time.start);
  };
  json.begin_object();
  // As text, since JavaScript's numbers have 53 bits. All other times count from here.
  json.field("origin_ns", std::to_string(timeline.time.start));
  json.field("length_ns", timeline.time.length());
  write_time("typical_step", timeline.typical_step);
  write_time("unmerged", timeline.unmerged);
  json.field("export_command",
             "waveprof convert " + shell_words(investigation.traces) + " -f pftrace");
  json.field("events", timeline.events);
  json.field("merged_events", timeline.merged_events);
  json.field("omitted_events", timeline.omitted_events);
  json.field("resolution_ns", timeline.resolution_ns);
  json.field("lacks_facts", timeline.descriptions.lacks_facts);
  json.key("groups").objects(timeline.groups,
                             [&](const analysis::TrackGroup& group) { write_group(json, group); });
  json.end_object();
}

}  // namespace waveprof::report
