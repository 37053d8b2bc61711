#include "formats/rocpd/reader.h"
#include "formats/amd/arguments.h"

#include <fmt/core.h>

#include <map>
#include <utility>

#include "base/error.h"
#include "formats/amd/vocabulary.h"
#include "formats/rocpd/process_input.h"
#include "formats/rocpd/schema.h"

namespace waveprof::formats {
namespace {

class EventReader {
 public:
  explicit EventReader(ProcessInput& input)
      : input_(input),
        importer_(input.importer),
        catalog_(input.catalog),
        has_extras_(input.last_id("waveprof_event") > 0) {}

  void read() {
    if (input_.select("SELECT 1 FROM [rocpd_metadata@] WHERE tag = ?").with(kLinkedTag).next()) {
      importer_.promise(Promise::kLinked);
    }
    if (importer_.wants<Span>()) read_spans();
    importer_.promise(Promise::kAllSpans);
    if (importer_.wants<Kernel>()) read_kernels();
    if (importer_.wants<Copy>()) read_copies();
    if (importer_.wants<Allocation>()) read_allocations();
    if (importer_.wants<CounterValue>()) read_counter_values();
    if (importer_.wants<SeriesPoint>()) read_series();
    for (const char* table : {"hip_event", "graph_launch", "gpu_pc_sample"}) {
      catalog_.count_loss(fmt::format("unread_{}_records", table),
                          count_rows(fmt::format("rocpd_{}", table)));
    }
  }

 private:
  uint64_t count_rows(const std::string& table, std::string_view condition = "1") const {
    if (!input_.has(table)) return 0;
    Statement count =
        input_.select(fmt::format("SELECT count(*) FROM [{}@] WHERE {}", table, condition));
    return count.next() ? count.integer(0) : 0;
  }

  // Selects from `table` as t, with its event as e. `extras` are columns of waveprof_event, as x,
  // and come last if the process has that table.
  void for_each(std::string_view table, std::string columns, std::string_view extras,
                const auto& visit, std::string_view more = "") {
    std::string joins = "LEFT JOIN [rocpd_event@] e ON e.id = t.event_id";
    if (has_extras_) {
      columns += fmt::format(", {}", extras);
      joins += " LEFT JOIN [waveprof_event@] x ON x.id = t.event_id";
    }
    input_.for_each(table, fmt::format("SELECT {} FROM [{}@] t {} {}", columns, table, joins, more),
                    visit);
  }

  Domain domain(StringId category) {
    std::optional<Domain>& known = domains_[index_of(category)];
    if (!known) known = domain_of(catalog_[category]);
    return *known;
  }

  // Only a database that waveprof wrote can have operators.
  bool wants_arguments() const {
    return has_extras_ ? importer_.wants_operator_details() : importer_.wants_details();
  }

  void read_arguments() {
    input_.for_each("rocpd_arg",
                    "SELECT event_id, json_group_object(name, value) FROM "
                    "(SELECT * FROM [rocpd_arg@] ORDER BY event_id, position) GROUP BY event_id",
                    [&](Cells cells) {
                      auto& [details, site] = arguments_[cells.integer()];
                      Span span{};
                      set_arguments(catalog_, span, cells.text());
                      details = span.details;
                      site = span.site;
                    });
  }

  void add_span(Cells& cells, uint32_t flags) {
    Span span{cells.integer(),
              cells.integer(),
              cells.integer(),
              cells.integer(),
              0,
              input_.thread(cells),
              input_.string(cells),
              {},
              flags};
    span.category = input_.string(cells);
    span.domain = domain(span.category);
    const bool has_message = !cells.next_is_null();
    const std::string_view message = cells.text();
    if (is_range(span.domain) && has_message) {
      if (catalog_[span.name] == "roctxProcessRangeA") span.flags |= Span::kDetached;
      span.name = catalog_.intern(message);
    }
    const uint64_t event = cells.integer();
    if (wants_arguments()) std::tie(span.details, span.site) = arguments_[event];
    if (has_extras_) {
      span.value = cells.integer();
      span.flags |= cells.narrow();
      span.depth = cells.narrow();
    }
    importer_.add(span);
  }

  void read_spans() {
    if (wants_arguments()) read_arguments();
    const std::string rest =
        "e.category_id, iif(e.extdata != '{}' AND json_valid(e.extdata), "
        "json_extract(e.extdata, '$.message'), NULL), t.event_id";
    const std::string_view extras = "x.value, x.flags, x.depth";
    for_each("rocpd_region",
             "t.start, t.end, e.stack_id, e.parent_stack_id, t.tid, t.name_id, " + rest, extras,
             [&](Cells cells) { add_span(cells, 0); });
    for_each(
        "rocpd_sample",
        "t.timestamp, t.timestamp, e.stack_id, e.parent_stack_id, k.tid, k.name_id, " + rest,
        extras, [&](Cells cells) { add_span(cells, Span::kMark); },
        "JOIN [rocpd_track@] k ON k.id = t.track_id WHERE t.event_id NOT IN "
        "(SELECT event_id FROM [rocpd_pmc_event@] WHERE event_id NOT NULL)");
  }

  // rocprofv3 stores the kernel's own name when no range was open.
  ScopeId region(Cells& cells, StringId own_name = {}) {
    const StringId name = input_.string(cells);
    if (!is_set(name) || name == own_name) return {};
    ScopeId& known = regions_[index_of(name)];
    if (!is_set(known)) known = catalog_.add(Scope{.name = name});
    return known;
  }

  void read_launch_extras(Cells& cells, auto& row) {
    if (const ScopeId range = input_.scope(cells); is_set(range)) row.range = range;
    row.caller = input_.scope(cells);
    if constexpr (requires { row.graph; }) {
      row.graph = cells.integer();
      row.graph_node = cells.integer();
      row.operation = input_.operation(cells);
      row.marks = cells.narrow();
    }
  }

  // What read_launch_extras() takes for a kernel or a copy.
  std::string work_extras() const {
    return fmt::format(
        "x.range_id, x.caller_id, x.graph_exec_id, x.graph_node_id, {}",
        input_.has("waveprof_operation") ? "x.operation_id, x.operator_marks" : "0, 0");
  }

  void read_kernels() {
    const bool has_graphs = input_.has_column("rocpd_kernel_dispatch", "graph_exec_id");
    for_each("rocpd_kernel_dispatch",
             fmt::format("t.start, t.end, e.stack_id, t.dispatch_id, t.queue_id, t.grid_size_x, "
                         "t.grid_size_y, t.grid_size_z, t.workgroup_size_x, t.workgroup_size_y, "
                         "t.workgroup_size_z, t.group_segment_size, t.private_segment_size, "
                         "t.kernel_id, t.agent_id, t.stream_id, t.tid, t.region_name_id{}",
                         has_graphs ? ", t.graph_exec_id, t.graph_node_id" : ""),
             work_extras(), [&](Cells cells) {
               Kernel row{cells.integer(), cells.integer(), cells.integer(), cells.integer(),
                          cells.integer()};
               row.grid_x = cells.integer();
               row.grid_y = cells.integer();
               row.grid_z = cells.integer();
               row.workgroup = {cells.narrow(), cells.narrow(), cells.narrow()};
               row.shared_bytes = cells.narrow();
               row.private_bytes = cells.narrow();
               row.symbol = input_.symbol(cells);
               row.name = catalog_[row.symbol].name;
               row.device = input_.ids.device(cells.integer());
               row.stream = input_.stream(cells);
               row.thread = input_.thread(cells);
               row.range = region(cells, row.name);
               if (has_graphs) {
                 row.graph = cells.integer();
                 row.graph_node = cells.integer();
               }
               if (has_extras_) read_launch_extras(cells, row);
               importer_.add(row);
             });
  }

  void read_copies() {
    for_each("rocpd_memory_copy",
             "t.start, t.end, e.stack_id, t.size, t.queue_id, t.src_address, t.dst_address, "
             "t.name_id, t.src_agent_id, t.dst_agent_id, t.stream_id, t.tid, t.region_name_id",
             work_extras() + ", x.source_memory, x.destination_memory", [&](Cells cells) {
               Copy row{cells.integer(), cells.integer(), cells.integer(), cells.integer(),
                        cells.integer()};
               row.source_address = cells.integer();
               row.destination_address = cells.integer();
               row.kind = copy_kind_of(catalog_[input_.string(cells)]);
               const DeviceId source = input_.device(cells);
               set_ends(row, source, input_.device(cells));
               row.stream = input_.stream(cells);
               row.thread = input_.thread(cells);
               row.range = region(cells);
               if (has_extras_) {
                 read_launch_extras(cells, row);
                 row.source_memory = MemoryKind{cells.narrow()};
                 row.destination_memory = MemoryKind{cells.narrow()};
               }
               importer_.add(row);
             });
  }

  void read_allocations() {
    for_each("rocpd_memory_allocate",
             "t.start, t.end, e.stack_id, t.address, t.size, t.queue_id, t.type || t.level, "
             "iif(json_valid(t.extdata), json_extract(t.extdata, '$.flags'), 0), t.agent_id, "
             "t.stream_id, t.tid",
             "x.range_id, x.caller_id, x.destination_memory", [&](Cells cells) {
               Allocation row{cells.integer(), cells.integer(), cells.integer(),
                              cells.integer(), cells.integer(), cells.integer()};
               set_operation(row, cells.text());
               row.vendor_flags = cells.narrow();
               row.device = input_.device(cells);
               row.stream = input_.stream(cells);
               row.thread = input_.thread(cells);
               if (has_extras_) {
                 read_launch_extras(cells, row);
                 row.memory = MemoryKind{cells.narrow()};
               }
               importer_.add(row);
             });
  }

  CounterId counter(DeviceId device, uint64_t id) {
    CounterId& known = counters_[{device, id}];
    if (is_set(known)) return known;
    Statement row = input_.select(
        "SELECT name, description, block, expression, units FROM [rocpd_info_pmc@] WHERE id = ?");
    if (!row.with(id).next())
      fail("{}: expected counter {} in rocpd_info_pmc", input_.database.name(), id);
    const auto text = [&](int column) { return catalog_.intern(row.text(column)); };
    return known = catalog_.add(Counter{device, text(0), text(1), text(2), text(3), text(4), id});
  }

  void read_counter_values() {
    // Since schema 3.0.3 the table also holds counters that were streamed during a kernel.
    const bool has_streamed = input_.has_column("rocpd_pmc_event", "sample_id");
    if (has_streamed) {
      catalog_.count_loss("unread_spm_records",
                          count_rows("rocpd_pmc_event", "sample_id NOT NULL"));
    }
    uint64_t last_event = 0;
    std::map<CounterId, uint64_t> instances;
    input_.for_each("rocpd_pmc_event",
                    fmt::format("SELECT t.event_id, k.dispatch_id, t.value, k.agent_id, t.pmc_id "
                                "FROM [rocpd_pmc_event@] t CROSS JOIN [rocpd_kernel_dispatch@] k "
                                "ON k.event_id = t.event_id {}",
                                has_streamed ? "WHERE t.sample_id IS NULL" : ""),
                    [&](Cells cells) {
                      const uint64_t event = cells.integer();
                      if (std::exchange(last_event, event) != event) instances.clear();
                      CounterValue row{cells.integer(), cells.real(), input_.device(cells)};
                      row.counter = counter(row.device, cells.integer());
                      row.instance = instances[row.counter]++;
                      importer_.add(row);
                    });
  }

  void read_series() {
    input_.for_each(
        "rocpd_sample",
        "SELECT t.timestamp, v.value, i.agent_id, i.name, i.units, k.tid FROM [rocpd_sample@] t "
        "CROSS JOIN [rocpd_pmc_event@] v ON v.event_id = t.event_id "
        "JOIN [rocpd_info_pmc@] i ON i.id = v.pmc_id JOIN [rocpd_track@] k ON k.id = t.track_id",
        [&](Cells cells) {
          SeriesPoint point{cells.integer(), cells.real()};
          Series series{input_.ids.id(),
                        {},
                        input_.device(cells),
                        catalog_.intern(cells.text()),
                        catalog_.intern(cells.text())};
          if (!cells.next_is_null()) series.thread = input_.thread(cells);
          point.series = catalog_.add(series);
          importer_.add(point);
        });
  }

  ProcessInput& input_;
  Importer& importer_;
  Catalog& catalog_;
  bool has_extras_;
  NumberMap<std::optional<Domain>> domains_;
  NumberMap<ScopeId> regions_;
  NumberMap<std::pair<StringId, StringId>> arguments_;
  std::map<std::pair<DeviceId, uint64_t>, CounterId> counters_;
};

}  // namespace

void read_rocpd(const Database& database, Importer& importer) {
  importer.promise(Promise::kEnd);  // what follows is not about the rows of an earlier input
  for (const std::string& suffix : process_suffixes(database)) {
    const std::string guid = checked_guid(database, suffix);
    if (!importer.claim(guid, database.name())) continue;
    ProcessInput input(database, suffix, guid, importer);
    EventReader(input).read();
    read_own_tables(input);
    importer.promise(Promise::kEnd);
  }
}

}  // namespace waveprof::formats
