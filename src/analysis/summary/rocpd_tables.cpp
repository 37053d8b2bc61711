#include "analysis/summary/rocpd_tables.h"

#include <algorithm>
#include <map>

#include "base/text.h"

namespace waveprof::analysis {
namespace {

using formats::Group;
using model::ResultTable;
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

struct Row : formats::NamedDurations {
  double percent = 0;  // of its table, or of its process's rows
  uint32_t pid = 0;
  std::string host;
};

void add_rows(std::vector<Row>& rows, const formats::DurationTable& table, uint32_t pid = 0,
              std::string_view host = "") {
  for (const formats::NamedDurations& row : table.rows) {
    rows.push_back({row, row.percent_of(table.all), pid, std::string(host)});
  }
}

// The keys are rocpd's.
model::Columns<Row> columns(bool by_rank) {
  using enum model::Unit;
  const auto deviation = [](const Row& row) {
    return row.calls > 1 ? std::optional(row.deviation()) : std::nullopt;
  };
  return {{by_rank ? "ProcessID" : "", "", kPlain, &Row::pid},
          {by_rank ? "Hostname" : "", "", kWord, &Row::host},
          {"Name", "", kName, &Row::name},
          {"Calls", "", kCount, &Row::calls},
          {"DURATION (nsec)", "", kNanoseconds, &Row::total},
          {"AVERAGE (nsec)", "", kNanoseconds, &Row::mean},
          {"PERCENT (INC)", "", kPlain, &Row::percent},
          {"MIN (nsec)", "", kNanoseconds, &Row::min},
          {"MAX (nsec)", "", kNanoseconds, &Row::max},
          {"STD_DEV", "", kNanoseconds, deviation}};
}

class Tables {
 public:
  Tables(const model::Catalog& catalog, const formats::Statistics& statistics,
         const RocpdTableChoice& choice)
      : catalog_(catalog), choice_(choice) {
    for (const Entry& entry : statistics.entries()) {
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
    std::vector<Row> rows;
    if (by_rank) {
      for (const auto& [process, own] : by_process(entries)) {
        add_rows(rows, formats::Statistics::table(own, naming), process.first,
                 catalog_[catalog_[process.second].host]);
      }
    } else {
      add_rows(rows, formats::Statistics::table(entries, naming));
    }
    return model::make_table<Row>(view + (by_rank ? "_summary_by_rank" : "_summary"), "",
                                  std::move(rows), columns(by_rank));
  }

  // In the order of their pids.
  std::map<std::pair<uint32_t, model::ProcessId>, Entries> by_process(const Entries& all) const {
    std::map<std::pair<uint32_t, model::ProcessId>, Entries> of_process;
    for (const Entry* entry : all) {
      of_process[{catalog_[entry->process].pid, entry->process}].push_back(entry);
    }
    return of_process;
  }

  const model::Catalog& catalog_;
  const RocpdTableChoice& choice_;
  std::map<std::string, Entries> entries_of_;
  Entries domain_entries_;
};

}  // namespace

std::vector<ResultTable> rocpd_tables(const model::Catalog& catalog,
                                      const formats::Statistics& statistics,
                                      const RocpdTableChoice& choice) {
  const Tables tables(catalog, statistics, choice);
  std::vector<ResultTable> results;
  tables.add_all(results, false);
  if (choice.by_rank) tables.add_all(results, true);
  return results;
}

}  // namespace waveprof::analysis
