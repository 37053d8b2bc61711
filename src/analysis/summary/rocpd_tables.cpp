#include "analysis/summary/rocpd_tables.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "formats/amd/statistics.h"

namespace waveprof::analysis {
namespace {

using formats::Group;
using formats::ResultTable;
using Entry = formats::Statistics::Entry;

// "hip" for HIP_RUNTIME_API. It becomes part of a file's name.
std::string category_name(const Entry& entry) {
  if (entry.group == Group::kMarker) return "marker";
  const std::string lower = to_lower(entry.category);
  const std::string word =
      lower.substr(0, lower.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789"));
  return word.empty() ? "other" : word;
}

// The view that an entry is listed under, or "" if its category was not asked for.
std::string view_of(const Entry& entry, const RocpdTableChoice& choice) {
  if (entry.group == Group::kKernel) return "kernels";
  if (entry.group == Group::kCopy) return "memory_copies";
  if (entry.group == Group::kAllocation) return "memory_allocations";
  if (entry.group == Group::kScratch) return "scratch_memory";
  const std::string category = category_name(entry);
  const auto is_asked = [&](const std::string& name) { return to_lower(name) == category; };
  const std::vector<std::string>& asked = choice.region_categories;
  if (!asked.empty() && std::none_of(asked.begin(), asked.end(), is_asked)) return "";
  return category == "marker" ? "markers" : category;
}

void add_rows(ResultTable& result, const formats::DurationTable& table,
              const ResultTable::Row& front) {
  for (const formats::NamedDurations& timing : table.rows) {
    ResultTable::Row& row = result.rows.emplace_back(front);
    row.insert(row.end(), {timing.name,
                           timing.calls,
                           timing.total,
                           timing.mean(),
                           timing.percent_of(table.all),
                           timing.min,
                           timing.max,
                           {}});
    if (timing.calls > 1) row.back() = timing.deviation();
  }
}

class Tables {
 public:
  Tables(model::Source& source, const RocpdTableChoice& choice) : choice_(choice) {
    source.read(catalog_, statistics_);
    for (const Entry& entry : statistics_.entries()) {
      const std::string view = view_of(entry, choice);
      if (view.empty()) continue;
      entries_of_[view].push_back(&entry);
      if (choice.domains) domain_entries_.push_back(&entry);
    }
  }

  void add_all(std::vector<ResultTable>& tables, bool by_rank) const {
    for (const auto& [view, entries] : entries_of_) {
      tables.push_back(make(view, entries, by_rank,
                            [](const Entry& entry) { return std::string(entry.rocpd_name); }));
    }
    if (domain_entries_.empty()) return;
    tables.push_back(make("domain", domain_entries_, by_rank,
                          [&](const Entry& entry) { return to_upper(view_of(entry, choice_)); }));
  }

 private:
  using Entries = std::vector<const Entry*>;

  ResultTable make(const std::string& view, const Entries& entries, bool by_rank,
                   const formats::Statistics::Naming& naming) const {
    ResultTable table{view + (by_rank ? "_summary_by_rank" : "_summary"),
                      {"Name", "Calls", "DURATION (nsec)", "AVERAGE (nsec)", "PERCENT (INC)",
                       "MIN (nsec)", "MAX (nsec)", "STD_DEV"}};
    if (!by_rank) {
      add_rows(table, formats::Statistics::table(entries, naming), {});
      return table;
    }
    table.columns.insert(table.columns.begin(), {"ProcessID", "Hostname"});
    std::map<std::pair<uint64_t, model::ProcessId>, Entries> of_process;
    for (const Entry* entry : entries) {
      of_process[{catalog_[entry->process].pid, entry->process}].push_back(entry);
    }
    for (const auto& [process, own] : of_process) {
      add_rows(table, formats::Statistics::table(own, naming),
               {process.first, std::string(catalog_[catalog_[process.second].host])});
    }
    return table;
  }

  const RocpdTableChoice& choice_;
  model::Catalog catalog_;
  formats::Statistics statistics_{catalog_};
  std::map<std::string, Entries> entries_of_;
  Entries domain_entries_;
};

}  // namespace

std::vector<ResultTable> rocpd_tables(model::Source& source, const RocpdTableChoice& choice) {
  const Tables tables(source, choice);
  std::vector<ResultTable> results;
  tables.add_all(results, false);
  if (choice.by_rank) tables.add_all(results, true);
  return results;
}

}  // namespace waveprof::analysis
