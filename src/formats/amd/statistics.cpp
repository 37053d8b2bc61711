#include "formats/amd/statistics.h"

#include <algorithm>
#include <map>
#include <tuple>

namespace waveprof::formats {
namespace {

uint64_t duration_of(const auto& row) {
  return row.end - std::min(row.start, row.end);
}

}  // namespace

Statistics::Statistics(const ProcessTrace& trace) : catalog_(trace.catalog) {
  deliver(trace.spans);
  deliver(trace.kernels);
  deliver(trace.copies);
  deliver(trace.allocations);
  deliver(trace.call_totals);
}

bool Statistics::wants(Table table) const {
  return table == Table::kSpans || table == Table::kKernels || table == Table::kCopies ||
         table == Table::kAllocations || table == Table::kCallTotals;
}

Durations& Statistics::durations_of(const Entry& entry, uint64_t kind, uint32_t name) {
  const size_t slot = kind * kGroupCount + static_cast<size_t>(entry.group);
  const uint64_t key = uint64_t{index_of(entry.process)} << 32 | name;
  const auto [position, is_new] = positions_[slot].try_emplace(key, entries_.size());
  if (is_new) entries_.push_back(entry);
  return entries_[position->second].durations;
}

Durations& Statistics::durations_of(const Span& span) {
  const Entry entry{owner_of(catalog_, span), group_of(span.domain), category_of(catalog_, span),
                    catalog_[span.name], catalog_[span.name]};
  const uint64_t kind = uint64_t{index_of(span.category)} << 8 | index_of(span.domain);
  return durations_of(entry, kind, index_of(span.name));
}

void Statistics::on_spans(std::span<const Span> rows) {
  for (const Span& row : rows) {
    durations_of(row).add(duration_of(row));
  }
}

void Statistics::on_kernels(std::span<const Kernel> rows) {
  for (const Kernel& row : rows) {
    const std::string_view name = catalog_[row.name];
    const Entry entry{owner_of(catalog_, row), Group::kKernel, {}, name, name};
    durations_of(entry, 0, index_of(row.name)).add(duration_of(row));
  }
}

void Statistics::on_copies(std::span<const Copy> rows) {
  for (const Copy& row : rows) {
    const std::string_view name = name_of(row.kind);
    const Entry entry{owner_of(catalog_, row), Group::kCopy, {}, name, name};
    durations_of(entry, 0, index_of(row.kind)).add(duration_of(row));
  }
}

void Statistics::on_allocations(std::span<const Allocation> rows) {
  for (const Allocation& row : rows) {
    const Entry entry{
        owner_of(catalog_, row), group_of(row), {}, operation_of(row), rocpd_type_of(row)};
    durations_of(entry, index_of(row.memory), index_of(row.operation)).add(duration_of(row));
  }
}

void Statistics::on_call_totals(std::span<const CallTotal> rows) {
  for (const CallTotal& row : rows) {
    const Scope& scope = catalog_[row.scope];
    durations_of({.thread = row.thread, .name = scope.name, .domain = scope.domain}) +=
        Durations::of(row);
  }
}

DurationTable Statistics::table(std::span<const Entry* const> entries, const Naming& row_name) {
  DurationTable table;
  std::map<std::string, Durations> by_name;
  for (const Entry* entry : entries) {
    if (entry->durations.calls == 0) continue;
    by_name[row_name(*entry)] += entry->durations;
    table.all += entry->durations;
  }
  for (const auto& [name, durations] : by_name) table.rows.push_back({durations, name});
  std::sort(table.rows.begin(), table.rows.end(), [](const auto& a, const auto& b) {
    return std::tie(b.total, a.name) < std::tie(a.total, b.name);
  });
  return table;
}

DurationTable Statistics::table_of(Group group) const {
  std::vector<const Entry*> chosen;
  for (const Entry& entry : entries_) {
    if (entry.group == group) chosen.push_back(&entry);
  }
  return table(chosen, [](const Entry& entry) { return std::string(entry.name); });
}

DurationTable Statistics::table_of_groups() const {
  std::vector<const Entry*> all;
  all.reserve(entries_.size());
  for (const Entry& entry : entries_) all.push_back(&entry);
  return table(all, [](const Entry& entry) { return std::string(names_of(entry.group).domain); });
}

}  // namespace waveprof::formats
