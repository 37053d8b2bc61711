#include "analysis/metrics/counter_needs.h"

#include "base/error.h"
#include "formats/workload/dispatches.h"

namespace waveprof::metrics {
namespace {

using Kind = Formula::Kind;

constexpr std::string_view kSumSuffix = "_sum";

// Gathers the counters under a formula, as the catalogue spells them.
class Gatherer {
 public:
  Gatherer(const Catalogue& catalogue, bool with_alternatives)
      : catalogue_(catalogue), with_alternatives_(with_alternatives) {}

  void walk(const Formula& formula, bool per_channel) {
    if (formula.kind == Kind::kCounter) {
      counters.insert(per_channel ? channel_column(formula.text, "") : formula.text);
    } else if (formula.kind == Kind::kName) {
      follow(catalogue_.at(formula.text).formula, per_channel);
    } else if (formula.kind == Kind::kCall && formula.text == "peak") {
      follow(catalogue_.at(formula.operands[0].text).peak, per_channel);
    } else if (formula.kind == Kind::kCall && formula.text == "first" && !with_alternatives_) {
      walk(formula.operands[0], per_channel);
    } else {
      for (const Formula& operand : formula.operands) {
        walk(operand, per_channel || formula.text == "channels");
      }
    }
  }

  CounterNames counters;

 private:
  void follow(const Formula& definition, bool per_channel) {
    if (visited_.emplace(&definition, per_channel).second) walk(definition, per_channel);
  }

  const Catalogue& catalogue_;
  bool with_alternatives_;
  std::set<std::pair<const Formula*, bool>> visited_;
};

// Empty if the chip cannot give them all.
CounterNames to_collect(const Catalogue& catalogue, const Metric& metric, bool per_channel) {
  Gatherer gatherer(catalogue, false);
  gatherer.walk(metric.formula, per_channel);
  gatherer.walk(metric.peak, per_channel);
  CounterNames names;
  for (std::string counter : gatherer.counters) {
    counter = counter.substr(0, counter.find('@'));
    if (const size_t bracket = counter.find('['); bracket != std::string::npos) {
      counter = counter.substr(0, bracket) + "[]";
    }
    if (!catalogue.architecture->collects(counter)) return {};
    if (!formats::is_dispatch_column(counter))
      names.insert(catalogue.architecture->own_name(counter));
  }
  return names;
}

}  // namespace

std::vector<MetricNeeds> counter_needs(const Catalogue& catalogue,
                                       const std::vector<Block>& blocks) {
  std::vector<MetricNeeds> all;
  bool has_counts = false;
  for (const Block& block : blocks) {
    for (const Table& table : block.tables) {
      for (const Row& row : table.rows) {
        const Metric& metric = catalogue.at(row.metric);
        std::string id = fmt::format("{}.{}", block.id, table.id);
        if (!table.per_channel) id += fmt::format(".{}", row.index);
        all.push_back({id, metric.name, to_collect(catalogue, metric, table.per_channel)});
        has_counts |= metric.is_count;
      }
    }
  }
  for (const char* name : {"waves", "cycles"}) {
    const Metric* divisor = catalogue.find(name);
    if (!has_counts || divisor == nullptr) continue;
    all.push_back({"", "normalization", to_collect(catalogue, *divisor, false)});
  }
  std::erase_if(all, [](const MetricNeeds& needs) { return needs.counters.empty(); });
  return all;
}

void ReadableColumns::add(const Metric& metric, bool per_channel) {
  add(metric.formula, per_channel);
  add(metric.peak, per_channel);
}

void ReadableColumns::add(const Formula& formula, bool per_channel) {
  Gatherer gatherer(catalogue_, true);
  gatherer.walk(formula, per_channel);
  for (const std::string& counter : gatherer.counters) {
    if (formats::is_dispatch_column(counter)) continue;
    names_.insert(counter);
    names_.insert(catalogue_.architecture->own_name(counter));
  }
}

void ReadableColumns::add(const std::vector<Block>& blocks) {
  for (const Block& block : blocks) {
    for (const Table& table : block.tables) {
      for (const Row& row : table.rows) add(catalogue_.at(row.metric), table.per_channel);
    }
  }
}

std::string channel_column(const std::string& counter, const std::string& index) {
  if (!counter.ends_with(kSumSuffix)) return counter;
  return fmt::format("{}[{}]", counter.substr(0, counter.size() - kSumSuffix.size()), index);
}

}  // namespace waveprof::metrics
