#include "analysis/metrics/data_checks.h"

#include <algorithm>
#include <cmath>

#include "analysis/metrics/compiler.h"
#include "analysis/metrics/counter_needs.h"
#include "base/error.h"
#include "base/parallel.h"
#include "base/text.h"

namespace waveprof::metrics {
namespace {

// Fewer counters of a hardware block may well all be 0.
constexpr size_t kFewestToSuspectBlock = 6;

struct Tally {
  size_t columns = 0;
  size_t zero = 0;

  void add(bool is_zero) {
    ++columns;
    zero += is_zero ? 1 : 0;
  }
  bool all_zero() const { return zero == columns; }
};

// A counter's channels go by one name.
std::string without_channel(const std::string& column) {
  const size_t bracket = column.find('[');
  return bracket == std::string::npos ? column : column.substr(0, bracket) + "[]";
}

// More are read, for the verdicts and the cautions.
CounterNames counters_of_tables(const Study& study) {
  ReadableColumns columns(study.catalogue);
  columns.add(study.blocks);
  CounterNames names;
  for (const std::string& column : columns.names()) {
    const std::string counter = column.substr(0, column.find('@'));
    names.insert({without_channel(counter), channel_column(counter, "")});
  }
  return names;
}

void warn_of_zero_blocks(const std::map<std::string, Tally>& counters, Study& study) {
  const CounterNames shown = counters_of_tables(study);
  std::map<std::string, Tally> blocks;
  Tally all;
  for (const auto& [name, tally] : counters) {
    if (tally.all_zero() && shown.contains(name)) study.zero_counters.push_back(name);
    blocks[name.substr(0, name.find('_'))].add(tally.all_zero());
    all.add(tally.all_zero());
  }
  if (!counters.empty() && all.all_zero()) {
    study.warnings.emplace_back(
        "every counter is 0 in every dispatch, so collection probably failed");
    return;
  }
  for (const auto& [name, tally] : blocks) {
    if (tally.columns < kFewestToSuspectBlock || !tally.all_zero()) continue;
    study.warnings.push_back(fmt::format(
        "all {} {} counters are 0 in every dispatch; the kernels do not use that unit, or it was "
        "not counted",
        tally.columns, name));
  }
}

// Turns infinities into gaps.
Totals add_up_finite(formats::Column& column) {
  Totals totals;
  add_to_totals(column.data(), column.size(), totals);
  if (totals.least > -HUGE_VAL && totals.greatest < HUGE_VAL) return totals;
  std::replace_if(
      column.begin(), column.end(), [](double value) { return std::isinf(value); }, kNoValue);
  return add_up_finite(column);
}

// The readers have warned already of the gaps whose cause they know.
void warn_of_gaps(Study& study) {
  if (!study.workload.notes.empty()) return;
  for (const auto& [name, column] : study.workload.dispatches.columns) {
    if (!study.columns_with_gaps.contains(&column)) continue;
    study.warnings.push_back(
        fmt::format("{} column(s) have no value for some dispatches (first: {}); each metric uses "
                    "the dispatches that have all it needs",
                    study.columns_with_gaps.size(), name));
    return;
  }
}

void scan_columns(Study& study) {
  auto& columns = study.workload.dispatches.columns;
  std::vector<decltype(columns.begin())> places;
  for (auto place = columns.begin(); place != columns.end(); ++place) places.push_back(place);
  std::vector<Totals> totals(places.size());
  parallel_for(places.size(), [&](size_t i) { totals[i] = add_up_finite(places[i]->second); });
  std::map<std::string, Tally> counters;
  for (size_t i = 0; i < places.size(); ++i) {
    const auto& [name, column] = *places[i];
    if (totals[i].count == 0) {
      columns.erase(places[i]);
      continue;
    }
    if (totals[i].count < column.size()) study.columns_with_gaps.insert(&column);
    if (formats::is_dispatch_column(name) || name.find('@') != std::string::npos) continue;
    counters[without_channel(name)].add(totals[i].least == 0 && totals[i].greatest == 0);
  }
  warn_of_zero_blocks(counters, study);
}

void check_cautions(Study& study) {
  std::vector<Caution> cautions = study.catalogue.cautions;
  using Kind = Formula::Kind;
  cautions.push_back(
      {{Kind::kCall, "<", 0, {{Kind::kCounter, "Duration"}, {Kind::kNumber, "0.5", 0.5}}},
       "have a duration of 0, so their rates and bandwidths cannot be computed"});
  Compiler compiler(study);
  std::vector<Term> shares;
  for (const Caution& caution : cautions) {
    const Term holds = compiler.apply(Operation::kChoose, compiler.compile(caution.when),
                                      compiler.constant(1), compiler.constant(0));
    shares.push_back(
        compiler.summarize(Statistic::kMean, compiler.apply(Operation::kOrZero, holds)));
  }
  const RowList rows = study.measured(study.rows);
  const Program::Results results = compiler.run({&rows, 1});
  for (size_t i = 0; i < cautions.size(); ++i) {
    const double count = std::round(Compiler::value(shares[i], results, 0) * rows.size());
    if (!(count > 0)) continue;
    study.warnings.push_back(
        fmt::format("{} of {} dispatches {}", count, rows.size(), cautions[i].message));
  }
}

}  // namespace

void check_data(Study& study) {
  scan_columns(study);
  warn_of_gaps(study);
  check_cautions(study);
}

}  // namespace waveprof::metrics
