#include "report/rocprof_summary.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/text.h"

namespace waveprof::report {
namespace {

struct DomainTable {
  std::string_view domain;
  formats::DurationTable table;
};

std::string in_unit(uint64_t nanoseconds, double unit_ns) {
  return unit_ns == 1 ? std::to_string(nanoseconds) : fmt::format("{}", nanoseconds / unit_ns);
}

std::string render(std::string_view title, const std::vector<const DomainTable*>& domains,
                   const std::string& unit) {
  const double unit_ns = unit == "sec" ? 1e9 : unit == "msec" ? 1e6 : unit == "usec" ? 1e3 : 1;
  std::multimap<uint64_t, std::pair<std::string_view, const formats::NamedDurations*>,
                std::greater<>>
      rows;
  formats::Durations all;
  size_t name_width = 40;
  size_t domain_width = 12;
  for (const DomainTable* domain : domains) {
    all += domain->table.all;
    domain_width = std::max(domain_width, domain->domain.size());
    for (const formats::NamedDurations& row : domain->table.rows) {
      rows.emplace(row.total, std::pair(domain->domain, &row));
      name_width = std::max(name_width, printable(row.name).size());
    }
  }
  if (rows.empty()) return "";

  const std::pair<std::string, size_t> columns[] = {{"NAME", name_width},
                                                    {"DOMAIN", domain_width},
                                                    {"CALLS", 15},
                                                    {"DURATION (" + unit + ")", 15},
                                                    {"AVERAGE (" + unit + ")", 15},
                                                    {"PERCENT (INC)", 13},
                                                    {"MIN (" + unit + ")", 15},
                                                    {"MAX (" + unit + ")", 15},
                                                    {"STDDEV", 15}};
  std::string header;
  std::string rule;
  for (const auto& [name, width] : columns) {
    header += fmt::format("| {:^{}} ", name, width);
    rule += "|" + std::string(width + 2, '-');
  }
  std::string text = fmt::format("\nROCPROFV3 {}:\n\n{}|\n{}|\n", title, header, rule);
  for (const auto& [total, entry] : rows) {
    const formats::NamedDurations& row = *entry.second;
    text += fmt::format("| {:{}} | {:{}} | {:15} ", printable(row.name), name_width, entry.first,
                        domain_width, row.calls);
    text += fmt::format("| {:>15} | {:15.3e} | {:13.6f} ", in_unit(total, unit_ns),
                        row.mean() / unit_ns, row.percent_of(all));
    text += fmt::format("| {:>15} | {:>15} | {:15.3e} |\n", in_unit(row.min, unit_ns),
                        in_unit(row.max, unit_ns), row.deviation() / unit_ns);
  }
  return text + "\n";
}

}  // namespace

std::string rocprof_summary(const formats::Statistics& statistics,
                            const RocprofSummaryChoice& choice) {
  std::vector<DomainTable> domains;
  for (size_t i = 0; i < formats::kGroupCount; ++i) {
    const auto group = static_cast<formats::Group>(i);
    formats::DurationTable table = statistics.table_of(group);
    if (!table.rows.empty()) domains.push_back({formats::names_of(group).domain, std::move(table)});
  }
  std::string text;
  std::vector<const DomainTable*> all;
  for (const DomainTable& domain : domains) {
    all.push_back(&domain);
    if (choice.per_domain)
      text += render(fmt::format("{} SUMMARY", domain.domain), {&domain}, choice.unit);
  }
  for (const Pattern& pattern : choice.groups) {
    std::vector<const DomainTable*> matching;
    std::vector<std::string> names;
    for (const DomainTable& domain : domains) {
      if (pattern.find_in(domain.domain) != domain.domain) continue;
      matching.push_back(&domain);
      names.emplace_back(domain.domain);
    }
    text += render(join(names, " + ") + " SUMMARY", matching, choice.unit);
  }
  return choice.overall ? text + render("SUMMARY", all, choice.unit) : text;
}

}  // namespace waveprof::report
