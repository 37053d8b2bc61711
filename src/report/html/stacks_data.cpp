#include <algorithm>

#include "analysis/digest/subjects.h"
#include "base/text.h"
#include "report/html/page_data.h"
#include "report/stacks_view.h"
#include "report/table_view.h"
#include "report/terminal.h"

namespace waveprof::report {
namespace {

constexpr size_t kMostGroups = 200;
constexpr size_t kLongestName = 300;

void write_frame(JsonWriter& json, const StacksOutline::Frame& frame,
                 const model::Catalog& catalog) {
  constexpr std::string_view kParts[] = {"shown", "middle", "start-up"};
  json.field("function", frame.short_function);
  json.field("place", frame.short_place);
  json.field("whole_function", elide(frame.function, kLongestName));
  json.field("whole_place", frame.place);
  json.field("subject", analysis::subject_of_function(catalog, catalog[frame.id]));
  json.field("is_users", frame.is_users);
  json.field("part", kParts[static_cast<int>(frame.part)]);
}

void write_group(JsonWriter& json, const StacksOutline::Group& group, const analysis::Cast& cast,
                 model::Time origin) {
  json.field("title", group.title);
  json.field("is_odd", group.threads->is_odd);
  const analysis::Stance& longest =
      *std::ranges::max(group.threads->threads, {}, &analysis::Stance::standing_ns);
  write_page_stretch(json.key("stretch"), longest.row.start, longest.row.end, origin);
  json.key("frames").objects(group.frames, [&](const StacksOutline::Frame& frame) {
    write_frame(json, frame, cast.catalog);
  });
}

}  // namespace

void write_stacks(JsonWriter& json, const analysis::Investigation& investigation) {
  const StacksResult result(*investigation.diagnosis->scene, investigation.catalog);
  const StacksOutline outline = outline_of(result);
  json.begin_object();
  json.field("headline", outline.headline);
  json.key("holdups").objects(outline.holdups, [&](const analysis::Holdup& holdup) {
    json.field("title", holdup.title);
    json.field("account", holdup.account);
  });
  json.key("gpu_work").values(outline.gpu_work);
  json.field("group_count", outline.groups.size());
  json.key("groups").objects(first_of(outline.groups, kMostGroups), [&](const auto& group) {
    write_group(json, group, result.cast, investigation.timeline.time.start);
  });
  json.key("notes").values(result.notes);
  json.end_object();
}

}  // namespace waveprof::report
