#include "formats/rocpd/writer.h"

#include <fmt/core.h>

#include "base/files.h"
#include "formats/amd/arguments.h"
#include "formats/amd/vocabulary.h"
#include "formats/importer.h"
#include "formats/io/json_reader.h"
#include "formats/rocpd/process_output.h"
#include "formats/rocpd/schema.h"

namespace waveprof::formats {
namespace {

// A row of waveprof_event. Most events need none.
struct Extras {
  ScopeId range;
  ScopeId caller;
  uint64_t graph;
  uint64_t graph_node;
  uint64_t value;
  uint32_t flags;
  uint32_t depth;
  MemoryKind source_memory;
  MemoryKind destination_memory;

  bool operator==(const Extras&) const = default;
};

class EventWriter {
 public:
  explicit EventWriter(ProcessOutput& output) : output_(output), catalog_(output.catalog) {}

  void write() {
    for (const Span& span : output_.trace.spans) write(span);
    for (const Kernel& kernel : output_.trace.kernels) write(kernel);
    for (const Copy& copy : output_.trace.copies) write(copy);
    for (const Allocation& allocation : output_.trace.allocations) write(allocation);
    for (const SeriesPoint& point : output_.trace.series_points) write(point);
  }

 private:
  uint64_t add_event(std::string_view category, uint64_t correlation, uint64_t parent,
                     const Extras& extras, std::string_view annotation = "{}") {
    events_.run(++last_event_, output_.string(category), correlation, parent, 0, annotation);
    if (extras != Extras{}) {
      extras_.run(last_event_, output_.scope(extras.range), output_.scope(extras.caller),
                  extras.graph, extras.graph_node, extras.value, extras.flags, extras.depth,
                  index_of(extras.source_memory), index_of(extras.destination_memory));
    }
    output_.count_event();
    return last_event_;
  }

  uint64_t track(ThreadId thread, std::string_view name) {
    const uint64_t name_id = output_.string(name);
    const auto [entry, is_new] = track_ids_.try_emplace({thread, name_id}, track_ids_.size() + 1);
    if (is_new) {
      tracks_.run(entry->second,
                  is_set(thread) ? std::optional(output_.thread(thread)) : std::nullopt, name_id);
    }
    return entry->second;
  }

  uint64_t region_name(ScopeId range) { return output_.string(catalog_[catalog_[range].name]); }

  // AMD's tools take a range's name from here.
  std::string_view annotation_of(const Span& span) {
    if (!is_range(span.domain)) return "{}";
    std::string& text = annotations_[span.name];
    if (!text.empty()) return text;
    return text = json_text([&](JsonWriter& json) {
             json.begin_object();
             json.field("message", catalog_[span.name]);
             json.end_object();
           });
  }

  void write(const Span& span) {
    const bool is_mark = (span.flags & Span::kMark) != 0;
    const Extras extras{.range = span.range,
                        .value = span.value,
                        .flags = span.flags & ~Span::kMark,
                        .depth = span.depth};
    const uint64_t event = add_event(category_of(catalog_, span), span.correlation,
                                     span.parent_correlation, extras, annotation_of(span));
    if (is_mark) {
      samples_.run(track(span.thread, catalog_[span.name]), span.start, event);
    } else {
      regions_.run(output_.thread(span.thread), span.start, span.end,
                   output_.string(catalog_[span.name]), event);
    }
    int position = 0;
    for_each_argument(catalog_[span.details], [&](std::string_view name, std::string_view value) {
      arguments_.run(event, position++, "", name, value);
    });
  }

  void write(const Kernel& row) {
    const uint64_t event = add_event("KERNEL_DISPATCH", row.correlation, row.correlation,
                                     {row.range, row.caller, row.graph, row.graph_node});
    kernels_.run(output_.thread(row.thread), output_.agents.of(row.device).node,
                 output_.code.of(row), row.dispatch, output_.queue(row.queue),
                 output_.stream(row.stream), row.start, row.end, row.private_bytes,
                 row.shared_bytes, row.workgroup.x, row.workgroup.y, row.workgroup.z, row.grid_x,
                 row.grid_y, row.grid_z, region_name(row.range), event);
    for (const CounterValue& value : output_.trace.values_of(row)) {
      values_.run(event, output_.pmc(value.counter), value.value);
      output_.count_event();
    }
  }

  void write(const Copy& row) {
    const uint64_t event = add_event("MEMORY_COPY", row.correlation, row.correlation,
                                     {row.range, row.caller, row.graph, row.graph_node, 0, 0, 0,
                                      row.source_memory, row.destination_memory});
    copies_.run(output_.thread(row.thread), row.start, row.end, output_.string(name_of(row.kind)),
                output_.agents.destination_of(row).node, row.destination_address,
                output_.agents.source_of(row).node, row.source_address, row.bytes,
                output_.queue(row.queue), output_.stream(row.stream), region_name(row.range),
                event);
  }

  void write(const Allocation& row) {
    const uint64_t event =
        add_event(names_of(group_of(row)).domain, row.correlation, 0,
                  {.range = row.range, .caller = row.caller, .destination_memory = row.memory});
    const bool is_scratch = row.memory == MemoryKind::kScratch;
    allocations_.run(output_.thread(row.thread), output_.agent(row.device), rocpd_type_of(row),
                     rocpd_level_of(row), row.start, row.end, row.address, row.bytes,
                     output_.queue(row.queue), output_.stream(row.stream), event,
                     is_scratch ? fmt::format(R"({{"flags":"{}"}})", row.vendor_flags) : "{}");
  }

  // As rocprof-sys stores its readings.
  void write(const SeriesPoint& point) {
    const Series& series = catalog_[point.series];
    const uint64_t event = add_event("SERIES", 0, 0, {});
    samples_.run(track(series.thread, catalog_[series.name]), point.time, event);
    values_.run(event, output_.pmc(point.series), point.value);
  }

  ProcessOutput& output_;
  const Catalog& catalog_;
  uint64_t last_event_ = 0;
  std::map<std::pair<ThreadId, uint64_t>, uint64_t> track_ids_;
  std::unordered_map<StringId, std::string> annotations_;

  Statement events_ = output_.insert(
      "rocpd_event", "id, category_id, stack_id, parent_stack_id, correlation_id, extdata");
  Statement extras_ =
      output_.insert("waveprof_event",
                     "id, range_id, caller_id, graph_exec_id, graph_node_id, value, "
                     "flags, depth, source_memory, destination_memory");
  Statement tracks_ = output_.insert_owned("rocpd_track", "id, tid, name_id");
  Statement samples_ = output_.insert("rocpd_sample", "track_id, timestamp, event_id");
  Statement regions_ = output_.insert_owned("rocpd_region", "tid, start, end, name_id, event_id");
  Statement arguments_ = output_.insert("rocpd_arg", "event_id, position, type, name, value");
  Statement values_ = output_.insert("rocpd_pmc_event", "event_id, pmc_id, value");
  Statement kernels_ = output_.insert_owned(
      "rocpd_kernel_dispatch",
      "tid, agent_id, kernel_id, dispatch_id, queue_id, stream_id, start, end, "
      "private_segment_size, group_segment_size, workgroup_size_x, workgroup_size_y, "
      "workgroup_size_z, grid_size_x, grid_size_y, grid_size_z, region_name_id, event_id");
  Statement copies_ = output_.insert_owned(
      "rocpd_memory_copy",
      "tid, start, end, name_id, dst_agent_id, dst_address, src_agent_id, src_address, size, "
      "queue_id, stream_id, region_name_id, event_id");
  Statement allocations_ = output_.insert_owned("rocpd_memory_allocate",
                                                "tid, agent_id, type, level, start, end, address, "
                                                "size, queue_id, stream_id, event_id, extdata");
};

}  // namespace

void add_processes(Database& database, std::span<const ProcessTrace> traces) {
  std::set<std::string> guids;
  for (const ProcessTrace& trace : traces) {
    std::string guid = trace.guid();
    while (!guids.insert(guid).second) guid = guid_of(guid);
    database.execute("BEGIN");
    ProcessOutput output(database, trace, guid);
    output.write_descriptions(&trace == traces.data());
    EventWriter(output).write();
    write_own_tables(output);
    database.execute("COMMIT");
  }
}

void write_rocpd(std::span<const ProcessTrace> traces, const std::string& path) {
  OutputFile file(path);
  Database database(file.staging_path(), Database::Mode::kWrite, path);
  add_processes(database, traces);
  create_union_views(database);
  create_data_views(database);
  file.commit();
}

}  // namespace waveprof::formats
