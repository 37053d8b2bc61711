#include "formats/process_trace.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "base/files.h"
#include "formats/importer.h"

namespace waveprof::formats {
namespace {

using Parts = std::vector<ProcessTrace>;

template <class Row>
void share_rows(const Catalog& catalog, Parts& parts,
                std::vector<typename Row::Id> ProcessTrace::* list) {
  for (const Row& row : catalog.all<Row>()) {
    ProcessId owner = owner_of(catalog, row);
    if constexpr (requires { row.process; }) owner = row.process;
    (parts[index_of(owner)].*list).push_back(catalog.id_of(row));
  }
}

// A counting sort, which keeps each process's rows in their order.
template <class Row>
void share_events(const Catalog& catalog, SpillVector<Row>& rows, Parts& parts,
                  std::span<const Row> ProcessTrace::* events) {
  std::vector<size_t> starts(parts.size() + 1);
  bool grouped = true;
  uint32_t previous = 0;
  for (const Row& row : rows) {
    const uint32_t owner = index_of(owner_of(catalog, row));
    grouped = grouped && owner >= previous;
    previous = owner;
    ++starts[owner + 1];
  }
  for (size_t i = 0; i < parts.size(); ++i) starts[i + 1] += starts[i];
  if (!grouped) {
    SpillVector<Row> sorted(rows.size());
    std::vector<size_t> next = starts;
    for (const Row& row : rows) sorted[next[index_of(owner_of(catalog, row))]++] = row;
    rows = std::move(sorted);
  }
  for (size_t i = 0; i < parts.size(); ++i) {
    parts[i].*events = {rows.data() + starts[i], rows.data() + starts[i + 1]};
  }
}

bool by_dispatch(const CounterValue& a, const CounterValue& b) {
  return std::tie(a.dispatch, a.device) < std::tie(b.dispatch, b.device);
}

bool by_instance(const CounterValue& a, const CounterValue& b) {
  return std::tie(a.dispatch, a.device, a.counter, a.instance) <
         std::tie(b.dispatch, b.device, b.counter, b.instance);
}

auto tables_of(const ProcessTrace& trace) {
  return std::tuple(trace.spans, trace.kernels, trace.copies, trace.allocations, trace.samples,
                    trace.off_cpu, trace.counter_values, trace.series_points, trace.pc_samples,
                    trace.call_totals, trace.waits, trace.memory_events, trace.standstills);
}

// As is a process outside the job, which held a lock that the job waited for.
bool is_only_named(const ProcessTrace& part) {
  const Process& process = part.process();
  return process.start == 0 && !is_set(process.command) && part.devices.empty() &&
         part.attributes.empty() && part.event_count() == 0;
}

}  // namespace

size_t ProcessTrace::event_count() const {
  return std::apply([](auto... rows) { return (rows.size() + ...); }, tables_of(*this));
}

void ProcessTrace::replay(Sink& sink) const {
  const auto deliver = [&]<class Row>(std::span<const Row> rows) {
    if (!rows.empty() && sink.wants(Row::kTable)) sink.deliver(rows);
  };
  std::apply([&](auto... rows) { (deliver(rows), ...); }, tables_of(*this));
}

std::string ProcessTrace::title() const {
  const std::string_view command = catalog[process().command];
  std::string text = command.empty() ? "process" : file_name(command.substr(0, command.find(' ')));
  if ((process().flags & Process::kRanked) != 0) text += fmt::format(" (rank {})", process().rank);
  if (process().pass != 0) text += fmt::format(" (pass {})", process().pass);
  return text;
}

std::string ProcessTrace::guid() const {
  const Process& row = process();
  if (is_set(row.guid)) return std::string(catalog[row.guid]);
  return guid_of(fmt::format("{} {} {} {}", catalog[row.host], row.pid, row.pass, row.start));
}

std::string_view ProcessTrace::attribute(std::string_view name, DeviceId device) const {
  for (const Attribute* row : attributes) {
    if (row->device == device && catalog[row->name] == name) return catalog[row->value];
  }
  return {};
}

std::span<const CounterValue> ProcessTrace::values_of(const Kernel& kernel) const {
  const CounterValue key{.dispatch = kernel.dispatch, .device = kernel.device};
  const auto [first, last] =
      std::equal_range(counter_values.begin(), counter_values.end(), key, by_dispatch);
  return {first, last};
}

void ProcessTrace::for_each_total(const Kernel& kernel,
                                  const std::function<void(CounterId, double)>& visit) const {
  const std::span<const CounterValue> values = values_of(kernel);
  for (size_t i = 0; i < values.size();) {
    const CounterId counter = values[i].counter;
    double total = 0;
    for (; i < values.size() && values[i].counter == counter; ++i) total += values[i].value;
    visit(counter, total);
  }
}

std::vector<ProcessTrace> split_by_process(Trace& trace) {
  const Catalog& catalog = trace.catalog;
  Parts parts;
  for (const Process& row : catalog.table<Process>())
    parts.push_back({catalog, catalog.id_of(row)});
  share_rows<Thread>(catalog, parts, &ProcessTrace::threads);
  share_rows<Device>(catalog, parts, &ProcessTrace::devices);
  share_rows<Stream>(catalog, parts, &ProcessTrace::streams);
  share_rows<CodeObject>(catalog, parts, &ProcessTrace::code_objects);
  share_rows<Symbol>(catalog, parts, &ProcessTrace::symbols);
  share_rows<Counter>(catalog, parts, &ProcessTrace::counters);
  for (const Attribute& row : catalog.all<Attribute>()) {
    const ProcessId owner = is_set(row.device) ? catalog[row.device].process : row.process;
    if (is_set(owner)) parts[index_of(owner)].attributes.push_back(&row);
  }

  std::sort(trace.counter_values.begin(), trace.counter_values.end(), by_instance);
  share_events(catalog, trace.spans, parts, &ProcessTrace::spans);
  share_events(catalog, trace.kernels, parts, &ProcessTrace::kernels);
  share_events(catalog, trace.copies, parts, &ProcessTrace::copies);
  share_events(catalog, trace.allocations, parts, &ProcessTrace::allocations);
  share_events(catalog, trace.samples, parts, &ProcessTrace::samples);
  share_events(catalog, trace.off_cpu, parts, &ProcessTrace::off_cpu);
  share_events(catalog, trace.counter_values, parts, &ProcessTrace::counter_values);
  share_events(catalog, trace.series_points, parts, &ProcessTrace::series_points);
  share_events(catalog, trace.pc_samples, parts, &ProcessTrace::pc_samples);
  share_events(catalog, trace.call_totals, parts, &ProcessTrace::call_totals);
  share_events(catalog, trace.waits, parts, &ProcessTrace::waits);
  share_events(catalog, trace.memory_events, parts, &ProcessTrace::memory_events);
  share_events(catalog, trace.standstills, parts, &ProcessTrace::standstills);

  // The first part is for events without a process, which few traces have.
  const bool needs_first = parts.size() == 1 || parts[0].event_count() > 0;
  const bool knows_lives = std::ranges::any_of(catalog.all<Process>(), &Process::start);
  Parts kept;
  for (ProcessTrace& part : std::span(parts).subspan(needs_first ? 0 : 1)) {
    if (!(knows_lives && is_only_named(part))) kept.push_back(std::move(part));
  }
  return kept;
}

}  // namespace waveprof::formats
