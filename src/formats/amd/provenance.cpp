#include "formats/amd/provenance.h"

#include "base/text.h"
#include "model/memory_names.h"

namespace waveprof::formats {

void write_provenance(JsonWriter& json, const ProcessTrace& trace, bool with_losses) {
  const Process& process = trace.process();
  json.begin_object();
  json.field("guid", trace.guid());
  json.field("ppid", process.parent_pid);
  json.field("pass", process.pass);
  if ((process.flags & Process::kRanked) != 0) json.field("rank", process.rank);
  json.field("realtime_offset", process.realtime_offset);
  json.field("closed", (process.flags & Process::kUnclosed) == 0);
  json.key("thread_names").begin_object();
  for (const ThreadId id : trace.threads) {
    const Thread& thread = trace.catalog[id];
    if (is_set(thread.name)) json.field(std::to_string(thread.tid), trace.catalog[thread.name]);
  }
  json.end_object();
  if (const auto peak = parse_unsigned(trace.attribute(kPeakResidentBytes))) {
    json.field(kPeakResidentBytes, *peak);
  }
  if (with_losses) {
    json.field("complete", trace.catalog.complete());
    json.key("loss").begin_object();
    for (const Loss& loss : trace.catalog.losses()) json.field(loss.name, loss.count);
    json.end_object();
    json.key("notes").values(trace.catalog.notes());
  }
  json.end_object();
}

void Provenance::add_to(Catalog& catalog) const {
  for (const Loss& loss : losses) catalog.count_loss(loss.name, loss.count);
  for (const std::string& note : notes) catalog.add_note(note);
  if (!complete) catalog.mark_incomplete();
}

void Provenance::add_peak_to(ProcessIds& process) const {
  if (!peak_resident_bytes.empty()) process.set_attribute(kPeakResidentBytes, peak_resident_bytes);
}

Provenance read_provenance(JsonValue& object, Catalog& catalog, Process& process) {
  Provenance whole;
  object.for_each_field([&](std::string_view key, JsonValue& value) {
    if (key == "guid") process.guid = catalog.intern(value.text());
    if (key == "ppid") process.parent_pid = value.integer();
    // The jobs of an input file are run one by one, and only their folders number them.
    if (key == "pass") process.pass = value.raw() == "0" ? process.pass : value.integer();
    if (key == "rank") {
      process.rank = value.integer();
      process.flags |= Process::kRanked;
    }
    if (key == "realtime_offset") process.realtime_offset = value.signed_integer();
    if (key == "closed" && value.raw() == "false") process.flags |= Process::kUnclosed;
    if (key == kPeakResidentBytes) whole.peak_resident_bytes = value.raw();
    if (key == "complete") whole.complete = value.raw() != "false";
    if (key == "thread_names") {
      value.for_each_field([&](std::string_view tid, JsonValue& name) {
        whole.thread_names.emplace_back(parse_unsigned(tid).value_or(0),
                                        catalog.intern(name.text()));
      });
    }
    if (key == "loss") {
      value.for_each_field([&](std::string_view name, JsonValue& count) {
        whole.losses.push_back({std::string(name), count.integer()});
      });
    }
    if (key == "notes") {
      value.for_each_element([&](JsonValue& note) { whole.notes.emplace_back(note.text()); });
    }
  });
  return whole;
}

}  // namespace waveprof::formats
