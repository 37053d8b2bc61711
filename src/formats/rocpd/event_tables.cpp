#include <fmt/core.h>

#include "formats/amd/vocabulary.h"
#include "formats/rocpd/tables.h"

namespace waveprof::formats {
namespace {

using Event = ProcessRows::Event;

constexpr auto event_of = [](const auto& row, ProcessRows& process) {
  return process.event_id(row);
};
constexpr auto name_id_of = [](const auto& row, ProcessRows& process) {
  return process.string_id(process.catalog[row.name]);
};
constexpr auto stream_of = [](const auto& row, ProcessRows& process) {
  return process.catalog[row.stream].number;
};
constexpr auto region_of = [](const auto& row, ProcessRows& process) {
  return process.string_id(process.catalog[process.catalog[row.range].name]);
};

RocpdTable tracks() {
  const auto tid = [](const ProcessRows::Track& track, ProcessRows& process) {
    return is_set(track.thread) ? process.catalog[track.thread].tid : SqlValue();
  };
  return sql_table<ProcessRows>("rocpd_track", rows_of<&ProcessRows::tracks>)
      .numbered()
      .with(owner_columns())
      .integer("tid", tid)
      .integer("name_id", name_id_of)
      .json("extdata")
      .done();
}

// Events are made from their ids, so they need no list.
struct Events {
  size_t size() const { return process.event_count(); }
  Event operator[](size_t row) const { return process.event(row + 1); }

  const ProcessRows& process;
};

RocpdTable events() {
  const auto category = [](const Event& event, ProcessRows& process) {
    return process.string_id(event.category);
  };
  // AMD's tools take a range's name from here.
  const auto annotation = [](const Event& event, ProcessRows& process) {
    return event.is_range ? process.message_json(event.message) : "{}";
  };
  return sql_table<ProcessRows>("rocpd_event", [](ProcessRows& process) { return Events{process}; })
      .numbered()
      .with(guid_column())
      .integer("category_id", category)
      .integer("stack_id", field<&Event::correlation>)
      .integer("parent_stack_id", field<&Event::parent_correlation>)
      .integer("correlation_id", zero)
      .json("call_stack")
      .json("line_info")
      .json("extdata", annotation)
      .done();
}

RocpdTable arguments() {
  using Argument = ProcessRows::Argument;
  const auto name = [](const Argument& row, ProcessRows& process) {
    return process.kept(row.name);
  };
  const auto value = [](const Argument& row, ProcessRows& process) {
    return process.kept(row.value);
  };
  return sql_table<ProcessRows>("rocpd_arg", rows_of<&ProcessRows::arguments>)
      .numbered()
      .with(guid_column())
      .integer("event_id", field<&Argument::event>)
      .integer("position", field<&Argument::position>)
      .text("type", [](const Argument&) { return ""; })
      .text("name", name)
      .text("value", value)
      .json("extdata")
      .done();
}

RocpdTable readings() {
  using Reading = ProcessRows::Reading;
  return sql_table<ProcessRows>("rocpd_pmc_event", rows_of<&ProcessRows::readings>)
      .numbered()
      .with(guid_column())
      .integer("event_id", field<&Reading::event>)
      .integer("pmc_id", field<&Reading::quantity>)
      .real("value", field<&Reading::value>)
      .json("extdata")
      .done();
}

RocpdTable regions() {
  return sql_table<ProcessRows>("rocpd_region", rows_of<&ProcessRows::regions>)
      .numbered()
      .with(owner_columns())
      .integer("tid", tid_of)
      .integer("start", field<&Span::start>)
      .integer("end", field<&Span::end>)
      .integer("name_id", name_id_of)
      .integer("event_id", event_of)
      .json("extdata")
      .done();
}

RocpdTable instants() {
  using Instant = ProcessRows::Instant;
  return sql_table<ProcessRows>("rocpd_sample", rows_of<&ProcessRows::instants>)
      .numbered()
      .with(guid_column())
      .integer("track_id", field<&Instant::track>)
      .integer("timestamp", field<&Instant::time>)
      .integer("event_id", field<&Instant::event>)
      .json("extdata")
      .done();
}

template <auto axis>
constexpr auto workgroup = [](const Kernel& row) { return if_known(row.workgroup.*axis); };

RocpdTable kernels() {
  const auto agent = [](const Kernel& row, ProcessRows& process) {
    return process.agents.of(row.device).node;
  };
  const auto symbol = [](const Kernel& row, ProcessRows& process) { return process.code.of(row); };
  return sql_table<ProcessRows>("rocpd_kernel_dispatch", events_of<&ProcessTrace::kernels>)
      .numbered()
      .with(owner_columns())
      .integer("tid", tid_of)
      .integer("agent_id", agent)
      .integer("kernel_id", symbol)
      .integer("dispatch_id", field<&Kernel::dispatch>)
      .integer("queue_id", field<&Kernel::queue>)
      .integer("stream_id", stream_of)
      .integer("start", field<&Kernel::start>)
      .integer("end", field<&Kernel::end>)
      .integer("private_segment_size", field<&Kernel::private_bytes>)
      .integer("group_segment_size", field<&Kernel::shared_bytes>)
      .required_integer("workgroup_size_x", workgroup<&Extent::x>)
      .required_integer("workgroup_size_y", workgroup<&Extent::y>)
      .required_integer("workgroup_size_z", workgroup<&Extent::z>)
      .required_integer("grid_size_x", known_field<&Kernel::grid_x>)
      .required_integer("grid_size_y", known_field<&Kernel::grid_y>)
      .required_integer("grid_size_z", known_field<&Kernel::grid_z>)
      .integer("region_name_id", region_of)
      .integer("event_id", event_of)
      .json("extdata")
      .done();
}

RocpdTable copies() {
  const auto name = [](const Copy& row, ProcessRows& process) {
    return process.string_id(name_of(row.kind));
  };
  const auto destination = [](const Copy& row, ProcessRows& process) {
    return process.agents.destination_of(row).node;
  };
  const auto source = [](const Copy& row, ProcessRows& process) {
    return process.agents.source_of(row).node;
  };
  return sql_table<ProcessRows>("rocpd_memory_copy", events_of<&ProcessTrace::copies>)
      .numbered()
      .with(owner_columns())
      .integer("tid", tid_of)
      .integer("start", field<&Copy::start>)
      .integer("end", field<&Copy::end>)
      .integer("name_id", name)
      .integer("dst_agent_id", destination)
      .integer("dst_address", known_field<&Copy::destination_address>)
      .integer("src_agent_id", source)
      .integer("src_address", known_field<&Copy::source_address>)
      .required_integer("size", known_field<&Copy::bytes>)
      .integer("queue_id", field<&Copy::queue>)
      .integer("stream_id", stream_of)
      .integer("region_name_id", region_of)
      .integer("event_id", event_of)
      .json("extdata")
      .done();
}

RocpdTable allocations() {
  const auto flags = [](const Allocation& row, ProcessRows& process) -> std::string_view {
    if (row.memory != MemoryKind::kScratch) return "{}";
    return process.keep(fmt::format(R"({{"flags":"{}"}})", row.vendor_flags));
  };
  return sql_table<ProcessRows>("rocpd_memory_allocate", events_of<&ProcessTrace::allocations>)
      .numbered()
      .with(owner_columns())
      .integer("tid", tid_of)
      .integer("agent_id", agent_of)
      .text("type", [](const Allocation& row) { return rocpd_type_of(row); })
      .text("level", [](const Allocation& row) { return rocpd_level_of(row); })
      .integer("start", field<&Allocation::start>)
      .integer("end", field<&Allocation::end>)
      .integer("address", field<&Allocation::address>)
      .integer("size", field<&Allocation::bytes>)
      .integer("queue_id", field<&Allocation::queue>)
      .integer("stream_id", stream_of)
      .integer("event_id", event_of)
      .json("extdata", flags)
      .done();
}

}  // namespace

std::vector<RocpdTable> event_tables() {
  return {tracks(),   events(),  arguments(), readings(),   regions(),
          instants(), kernels(), copies(),    allocations()};
}

}  // namespace waveprof::formats
