#include "formats/rocpd/process_rows.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <set>
#include <unordered_set>

#include "formats/amd/arguments.h"
#include "formats/amd/provenance.h"
#include "formats/amd/vocabulary.h"
#include "formats/rocpd/schema.h"

namespace waveprof::formats {
namespace {

constexpr std::string_view kKernelCategory = "KERNEL_DISPATCH";
constexpr std::string_view kCopyCategory = "MEMORY_COPY";
constexpr std::string_view kSeriesCategory = "SERIES";

std::string suffix_for(const std::string& guid) {
  std::string suffix = "_" + guid;
  const auto is_odd = [](unsigned char letter) { return std::isalnum(letter) == 0; };
  std::replace_if(suffix.begin(), suffix.end(), is_odd, '_');
  return suffix;
}

bool is_mark(const Span& span) {
  return (span.flags & Span::kMark) != 0;
}

// Gathers scopes, operations or stacks, with all those around them.
template <class Id>
class Paths {
 public:
  explicit Paths(const Catalog& catalog) : catalog_(catalog) {}

  void add(Id id) {
    while (is_set(id) && ids_.insert(id).second) id = catalog_[id].parent;
  }

  std::vector<Id> sorted() const {
    std::vector<Id> ids(ids_.begin(), ids_.end());
    std::sort(ids.begin(), ids.end());
    return ids;
  }

 private:
  const Catalog& catalog_;
  std::unordered_set<Id> ids_;
};

}  // namespace

ProcessRows::ProcessRows(const ProcessTrace& trace, std::string guid, bool with_losses)
    : trace(trace),
      catalog(trace.catalog),
      guid(std::move(guid)),
      suffix(suffix_for(this->guid)),
      node(std::hash<std::string_view>{}(catalog[trace.process().host]) >> 33),
      agents(trace),
      code(trace),
      with_losses_(with_losses) {}

ProcessRows::Event ProcessRows::event(size_t id) const {
  if (id < first_kernel_) {
    const Span& span = trace.spans[id - 1];
    return {category_of(catalog, span), span.correlation, span.parent_correlation, span.name,
            is_range(span.domain)};
  }
  if (id < first_copy_) {
    const uint64_t correlation = trace.kernels[id - first_kernel_].correlation;
    return {kKernelCategory, correlation, correlation};
  }
  if (id < first_allocation_) {
    const uint64_t correlation = trace.copies[id - first_copy_].correlation;
    return {kCopyCategory, correlation, correlation};
  }
  if (id >= first_point_) return {kSeriesCategory};
  const Allocation& row = trace.allocations[id - first_allocation_];
  return {names_of(group_of(row)).domain, row.correlation};
}

ProcessRows::Extras ProcessRows::extras(size_t event_id) const {
  if (event_id < first_kernel_) {
    const Span& span = trace.spans[event_id - 1];
    return {.value = span.value, .flags = span.flags & ~Span::kMark, .depth = span.depth};
  }
  if (event_id < first_copy_) {
    const Kernel& row = trace.kernels[event_id - first_kernel_];
    return {.range = row.range,
            .caller = row.caller,
            .graph = row.graph,
            .graph_node = row.graph_node,
            .operation = row.operation,
            .marks = row.marks};
  }
  if (event_id < first_allocation_) {
    const Copy& row = trace.copies[event_id - first_copy_];
    return {.range = row.range,
            .caller = row.caller,
            .graph = row.graph,
            .graph_node = row.graph_node,
            .source_memory = row.source_memory,
            .destination_memory = row.destination_memory,
            .operation = row.operation,
            .marks = row.marks};
  }
  if (event_id >= first_point_) return {};
  const Allocation& row = trace.allocations[event_id - first_allocation_];
  return {.range = row.range, .caller = row.caller, .destination_memory = row.memory};
}

void ProcessRows::number_strings() {
  const auto add = [&](std::string_view text) {
    if (string_ids_.try_emplace(text, strings_.size() + 1).second) strings_.push_back(text);
  };
  add("");
  for (const Span& span : trace.spans) {
    add(category_of(catalog, span));
    add(catalog[span.name]);
  }
  if (!trace.kernels.empty()) add(kKernelCategory);
  for (const Kernel& row : trace.kernels) add(catalog[catalog[row.range].name]);
  if (!trace.copies.empty()) add(kCopyCategory);
  for (const Copy& row : trace.copies) {
    add(catalog[catalog[row.range].name]);
    add(name_of(row.kind));
  }
  for (const Allocation& row : trace.allocations) add(names_of(group_of(row)).domain);
  if (!trace.series_points.empty()) add(kSeriesCategory);
  for (const SeriesPoint& point : trace.series_points) add(catalog[catalog[point.series].name]);
}

const std::vector<std::string_view>& ProcessRows::strings() {
  if (strings_.empty()) number_strings();
  return strings_;
}

uint64_t ProcessRows::string_id(std::string_view text) {
  if (strings_.empty()) number_strings();
  return string_ids_.at(text);
}

std::optional<uint64_t> ProcessRows::agent_id(DeviceId device) const {
  return is_set(device) ? std::optional<uint64_t>(agents.of(device).node) : std::nullopt;
}

std::string_view ProcessRows::message_json(StringId message) {
  std::string_view& text = messages_[message];
  if (text.empty()) {
    text = keep(json_text([&](JsonWriter& json) {
      json.begin_object();
      json.field("message", catalog[message]);
      json.end_object();
    }));
  }
  return text;
}

const std::vector<std::pair<std::string_view, std::string_view>>& ProcessRows::metadata() {
  if (metadata_) return *metadata_;
  const std::string provenance =
      json_text([&](JsonWriter& json) { write_provenance(json, trace, with_losses_); });
  return metadata_.emplace() = {{"schema_version", "3"},
                                {"uuid", suffix},
                                {"guid", guid},
                                {"waveprof", keep(provenance)},
                                {kLinkedTag, "1"}};
}

const std::vector<ThreadId>& ProcessRows::threads() {
  if (threads_) return *threads_;
  std::vector<ThreadId>& threads = threads_.emplace(trace.threads);
  std::sort(threads.begin(), threads.end(),
            [&](ThreadId a, ThreadId b) { return catalog[a].tid < catalog[b].tid; });
  return threads;
}

const ProcessRows::Numbered<std::string_view>& ProcessRows::queues() {
  if (queues_) return *queues_;
  std::set<int64_t> used;
  for (const Kernel& row : trace.kernels) used.insert(static_cast<int64_t>(row.queue));
  for (const Copy& row : trace.copies) used.insert(static_cast<int64_t>(row.queue));
  for (const Allocation& row : trace.allocations) used.insert(static_cast<int64_t>(row.queue));
  Numbered<std::string_view>& queues = queues_.emplace();
  for (const int64_t id : used) {
    const auto number = static_cast<uint64_t>(id);
    queues.emplace_back(id, id == 0 ? "Default Queue" : keep(fmt::format("Queue {}", number)));
  }
  return queues;
}

const ProcessRows::Numbered<std::string_view>& ProcessRows::streams() {
  if (streams_) return *streams_;
  std::map<int64_t, std::string_view> names = {{0, "Default Stream"}};
  for (const StreamId id : trace.streams) {
    const Stream& stream = catalog[id];
    std::string_view& name = names[static_cast<int64_t>(stream.number)];
    if (is_set(stream.name)) name = catalog[stream.name];
    if (name.empty()) name = keep(fmt::format("Stream {}", stream.number));
  }
  return streams_.emplace(names.begin(), names.end());
}

uint32_t ProcessRows::quantity_id(SeriesId series) const {
  return catalog.table<Counter>().size() + index_of(series);
}

const std::vector<ProcessRows::Quantity>& ProcessRows::quantities() {
  if (quantities_) return *quantities_;
  std::vector<Quantity>& quantities = quantities_.emplace();
  for (const CounterId id : trace.counters) quantities.push_back({index_of(id), catalog[id]});
  std::set<SeriesId> used;
  for (const SeriesPoint& point : trace.series_points) used.insert(point.series);
  for (const SeriesId id : used) {
    const Series& series = catalog[id];
    const Counter counter{.device = series.device, .name = series.name, .unit = series.unit};
    quantities.push_back({quantity_id(id), counter, true});
  }
  return quantities;
}

const ProcessRows::Numbered<CodeObject>& ProcessRows::code_objects() {
  if (code_objects_) return *code_objects_;
  return code_objects_.emplace(code.code_objects().begin(), code.code_objects().end());
}

const ProcessRows::Numbered<CodeNumbers::Entry>& ProcessRows::symbols() {
  return symbols_ ? *symbols_ : symbols_.emplace(code.symbols().begin(), code.symbols().end());
}

const std::vector<ScopeId>& ProcessRows::scopes() {
  if (scopes_) return *scopes_;
  Paths<ScopeId> used(catalog);
  for (const uint32_t id : events_with_extras()) {
    const Extras row = extras(id);
    used.add(row.range);
    used.add(row.caller);
  }
  for (const CallTotal& row : trace.call_totals) used.add(row.scope);
  for (const MemoryEvent& row : trace.memory_events) used.add(row.range);
  return scopes_.emplace(used.sorted());
}

const std::vector<OperationId>& ProcessRows::operations() {
  if (operations_) return *operations_;
  Paths<OperationId> used(catalog);
  for (const Kernel& row : trace.kernels) used.add(row.operation);
  for (const Copy& row : trace.copies) used.add(row.operation);
  for (const MemoryEvent& row : trace.memory_events) used.add(row.operation);
  return operations_.emplace(used.sorted());
}

const std::vector<StackId>& ProcessRows::stacks() {
  if (stacks_) return *stacks_;
  Paths<StackId> used(catalog);
  for (const Standstill& row : trace.standstills) used.add(row.stack);
  for (const Sample& row : trace.samples) used.add(row.stack);
  for (const OffCpu& row : trace.off_cpu) used.add(row.stack);
  for (const MemoryEvent& row : trace.memory_events) used.add(row.stack);
  return stacks_.emplace(used.sorted());
}

void ProcessRows::list_instants() {
  SpillVector<Instant>& instants = instants_.emplace();
  std::map<std::pair<ThreadId, StringId>, uint32_t> track_ids;
  const auto add = [&](Time time, uint32_t event, const Track& track) {
    const auto [entry, is_new] =
        track_ids.try_emplace({track.thread, track.name}, tracks_.size() + 1);
    if (is_new) tracks_.push_back(track);
    instants.push_back({time, event, entry->second});
  };
  for (const Span& span : trace.spans) {
    if (is_mark(span)) add(span.start, event_id(span), {span.thread, span.name});
  }
  uint32_t event = first_point_;
  for (const SeriesPoint& point : trace.series_points) {
    add(point.time, event++, {catalog[point.series].thread, catalog[point.series].name});
  }
}

const std::vector<ProcessRows::Track>& ProcessRows::tracks() {
  if (!instants_) list_instants();
  return tracks_;
}

const SpillVector<ProcessRows::Instant>& ProcessRows::instants() {
  if (!instants_) list_instants();
  return *instants_;
}

const SpillVector<const Span*>& ProcessRows::regions() {
  if (regions_) return *regions_;
  SpillVector<const Span*>& regions = regions_.emplace();
  for (const Span& span : trace.spans) {
    if (!is_mark(span)) regions.push_back(&span);
  }
  return regions;
}

const SpillVector<ProcessRows::Argument>& ProcessRows::arguments() {
  if (arguments_) return *arguments_;
  SpillVector<Argument>& arguments = arguments_.emplace();
  for (const Span& span : trace.spans) {
    if (!has_arguments(span)) continue;
    uint32_t position = 0;
    for_each_argument(catalog, span, [&](std::string_view name, std::string_view value) {
      arguments.push_back({event_id(span), position++, kept_.intern(name), kept_.intern(value)});
    });
  }
  return arguments;
}

const SpillVector<ProcessRows::Reading>& ProcessRows::readings() {
  if (readings_) return *readings_;
  SpillVector<Reading>& readings = readings_.emplace();
  for (const Kernel& kernel : trace.kernels) {
    for (const CounterValue& row : trace.values_of(kernel)) {
      readings.push_back({event_id(kernel), index_of(row.counter), row.value});
    }
  }
  uint32_t event = first_point_;
  for (const SeriesPoint& point : trace.series_points) {
    readings.push_back({event++, quantity_id(point.series), point.value});
  }
  return readings;
}

const SpillVector<uint32_t>& ProcessRows::events_with_extras() {
  if (events_with_extras_) return *events_with_extras_;
  SpillVector<uint32_t>& ids = events_with_extras_.emplace();
  for (size_t id = 1; id < first_point_; ++id) {
    if (extras(id) != Extras{}) ids.push_back(id);
  }
  return ids;
}

std::vector<std::string> distinct_guids(std::span<const ProcessTrace> traces) {
  std::vector<std::string> guids;
  std::unordered_set<std::string> taken;
  for (const ProcessTrace& trace : traces) {
    std::string guid = trace.guid();
    while (!taken.insert(guid).second) guid = guid_of(guid);
    guids.push_back(guid);
  }
  return guids;
}

}  // namespace waveprof::formats
