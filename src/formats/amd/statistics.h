// Durations by name, as rocprofv3's statistics and rocpd's summaries give them.
#pragma once

#include <functional>
#include <string>
#include <unordered_map>
#include <vector>

#include "formats/amd/vocabulary.h"
#include "formats/process_trace.h"
#include "model/tally.h"

namespace waveprof::formats {

struct NamedDurations : Durations {
  std::string name;
};

struct DurationTable {
  std::vector<NamedDurations> rows;  // the largest total first
  Durations all;
};

class Statistics : public Sink {
 public:
  struct Entry {
    ProcessId process;
    Group group;
    std::string_view category;  // of spans
    std::string_view name;
    std::string_view rocpd_name;  // differs for allocations
    Durations durations;
  };

  explicit Statistics(const Catalog& catalog) : catalog_(catalog) {}
  explicit Statistics(const ProcessTrace& trace);

  bool wants(Table table) const override;
  void on_spans(std::span<const Span> rows) override;
  void on_kernels(std::span<const Kernel> rows) override;
  void on_copies(std::span<const Copy> rows) override;
  void on_allocations(std::span<const Allocation> rows) override;
  void on_call_totals(std::span<const CallTotal> rows) override;

  const std::vector<Entry>& entries() const { return entries_; }
  // Adds up the entries that `row_name` gives the same name.
  using Naming = std::function<std::string(const Entry&)>;
  static DurationTable table(std::span<const Entry* const> entries, const Naming& row_name);
  DurationTable table_of(Group group) const;
  DurationTable table_of_groups() const;

 private:
  // `kind` tells apart the entries of a process and group that have the same `name`.
  Durations& durations_of(const Entry& entry, uint64_t kind, uint32_t name);
  Durations& durations_of(const Span& span);

  const Catalog& catalog_;
  std::vector<Entry> entries_;
  std::unordered_map<uint64_t, std::unordered_map<uint64_t, size_t>> positions_;
};

}  // namespace waveprof::formats
