#include "report/html/page.h"

#include <fmt/core.h>

#include "base/files.h"
#include "base/kernel_name.h"
#include "base/text.h"
#include "report/diff_view.h"
#include "report/findings_view.h"
#include "report/html/page_data.h"
#include "report/summary_view.h"
#include "report/table_view.h"

// Built from web/, and linked in by assets.S.
extern "C" const char waveprof_page_html[];
extern "C" const char waveprof_page_style[];
extern "C" const char waveprof_page_script[];

namespace waveprof::report {
namespace {

constexpr size_t kMostRows = 1000;

void write_summary(JsonWriter& json, const analysis::Summary& summary, model::Time origin) {
  json.begin_object();
  write_run_fields(json, summary);
  json.field("sampled_ns", summary.sampled_ns);
  write_key_figures(json.key("figures"), summary);
  write_memory(json.key("memory"), summary, origin);
  json.field("gpu", summary.gpus.empty() ? "" : summary.gpus[0].name);
  json.key("tables").begin_array();
  for (const model::ResultTable& table : summary.tables()) {
    if (table.is_for_people()) write_page_table(json, table, kMostRows, origin);
  }
  json.end_array();
  json.end_object();
}

void write_changes(JsonWriter& json, const analysis::Comparison& comparison) {
  json.begin_object();
  json.field("outcome", comparison.describe_outcome());
  const auto verdict = comparison.outcome ? comparison.outcome->verdict : analysis::Verdict::kSame;
  json.field("verdict", name_of(comparison.trips_gate() ? analysis::Verdict::kSlower : verdict));
  json.key("tally").objects(comparison.tally(), [&](const auto& count) {
    json.field("verdict", name_of(count.first));
    json.field("count", count.second);
  });
  json.field("method", describe_sides(comparison) + ". " + describe_limits(comparison));
  json.key("notes").values(comparison.notes);
  write_page_table(json.key("table"), comparison.table(), kMostRows, 0);
  json.end_object();
}

void write_data(JsonWriter& json, const analysis::Investigation& investigation,
                const analysis::Comparison* comparison) {
  const model::Time origin = investigation.timeline.time.start;
  json.begin_object();
  json.key("inputs").values(investigation.inputs);
  write_finding_fields(json, investigation);
  json.key("places_of_findings")
      .objects(investigation.findings, [&](const analysis::Finding& each) {
        json.field("subject", readable_kernel_name(each.subject));
        json.field("is_urgent", each.urgency != analysis::Urgency::kAdvice);
        write_page_stretch(json.key("instance"), each.instance.start, each.instance.end, origin);
      });
  if (investigation.diagnosis) {
    write_summary(json.key("summary"), investigation.diagnosis->summary, origin);
    if (investigation.diagnosis->scene) write_stacks(json.key("stacks"), investigation);
  }
  if (!investigation.timeline.groups.empty()) write_timeline(json.key("timeline"), investigation);
  if (!investigation.flame_graphs.empty()) {
    write_flame_graphs(json.key("flame_graphs"), investigation);
  }
  json.key("workloads").array(investigation.workloads, [&](const metrics::Overview& workload) {
    write_workload(json, workload);
  });
  json.key("listings").array(investigation.listings, [&](const analysis::Listing& listing) {
    write_listing(json, listing);
  });
  if (comparison != nullptr) write_changes(json.key("changes"), *comparison);
  json.end_object();
}

void write_idle(JsonWriter& json, const model::Catalog& catalog, const analysis::DeviceIdle& idle) {
  const model::Device& device = catalog[idle.device];
  json.begin_object();
  json.field("gpu", fmt::format("GPU {} of process {}", device.index, catalog[device.process].pid));
  json.field("window_ns", idle.window_ns);
  json.field("idle_ns", idle.idle_ns);
  json.key("causes").begin_object();
  for (uint8_t cause = 0; cause < analysis::kIdleCauses; ++cause) {
    json.field(name_of(analysis::IdleCause{cause}), idle.of_cause[cause]);
  }
  json.end_object();
  json.end_object();
}

}  // namespace

void write_finding_fields(JsonWriter& json, const analysis::Investigation& investigation) {
  model::write_json(json.key("findings"), investigation.table_of_findings());
  json.key("together");
  if (const std::optional<analysis::JointGain>& joint = investigation.joint_gain) {
    json.begin_object();
    json.key("findings").values(joint->places);
    write_gain_fields(json, {joint->gain});
    json.end_object();
  } else {
    json.null();
  }
  json.key("idle").begin_array();
  if (investigation.diagnosis) {
    for (const analysis::DeviceIdle& idle : investigation.diagnosis->idle)
      write_idle(json, investigation.catalog, idle);
  }
  json.end_array();
  json.field("verdict", investigation.verdict());
  json.key("notes").values(investigation.notes);
}

void write_html_report(const std::string& path, const analysis::Investigation& investigation,
                       const analysis::Comparison* comparison) {
  OutputFile file(path);
  std::string_view page = waveprof_page_html;
  const auto copy_through = [&](std::string_view slot) {
    const size_t at = page.find(slot);
    file.write(page.substr(0, at));
    page.remove_prefix(at + slot.size());
  };
  copy_through("{style}");
  file.write(waveprof_page_style);
  copy_through("{data}");
  // Only strings can hold a "<", and without one no name can end the script element.
  JsonWriter json([&](std::string_view text) { file.write(replace_all(text, "<", "\\u003c")); });
  write_data(json, investigation, comparison);
  copy_through("{events}");
  if (!investigation.timeline.groups.empty()) file.write(pack_events(investigation));
  copy_through("{script}");
  file.write(waveprof_page_script);
  file.write(page);
  file.commit();
}

}  // namespace waveprof::report
