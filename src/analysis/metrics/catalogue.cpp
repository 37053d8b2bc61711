#include "analysis/metrics/catalogue.h"

#include <fnmatch.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace waveprof::metrics {
namespace {

class Filters {
 public:
  Filters(const Catalogue& catalogue, const std::vector<std::string>& words)
      : catalogue_(catalogue), words_(words), used_(words.size()) {}

  bool names(const std::string& id) {
    bool found = false;
    for (size_t i = 0; i < words_.size(); ++i) {
      if (fnmatch(words_[i].c_str(), id.c_str(), FNM_CASEFOLD) == 0) found = used_[i] = true;
    }
    return found;
  }

  // The numbers that follow `prefix` in filters. How many channels there are is not known yet.
  std::set<int> channels_under(const std::string& prefix) {
    std::set<int> channels;
    for (size_t i = 0; i < words_.size(); ++i) {
      if (!words_[i].starts_with(prefix)) continue;
      const auto channel = parse_unsigned(words_[i].substr(prefix.size()));
      if (!channel || *channel > INT16_MAX) continue;
      channels.insert(static_cast<int>(*channel));
      used_[i] = true;
    }
    return channels;
  }

  void require_all_used() const {
    const auto unused = std::find(used_.begin(), used_.end(), false);
    if (unused == used_.end()) return;
    const std::string& word = words_[unused - used_.begin()];
    std::vector<std::string> known;
    for (const Block& block : catalogue_.blocks) {
      known.push_back(block.alias);
      for (const Table& table : block.tables) {
        for (const Row& row : table.rows) known.push_back(row.metric);
      }
    }
    const std::string guess = nearest(word, known);
    const std::string& chip = catalogue_.architecture->name;
    fail_usage("{} has no block, table or metric '{}'; {}", chip, word,
               guess.empty() ? fmt::format("'--list-metrics {}' shows them", chip)
                             : fmt::format("did you mean '{}'?", guess));
  }

 private:
  const Catalogue& catalogue_;
  const std::vector<std::string>& words_;
  std::vector<bool> used_;
};

// Every filter is tried on everything, so that one which another covers still counts as used.
void narrow(Table& table, int block_id, bool whole_block, Filters& filters) {
  const std::string id = fmt::format("{}.{}", block_id, table.id);
  const bool whole_table = filters.names(id) || whole_block;
  if (table.per_channel) {
    table.chosen_channels = filters.channels_under(id + ".");
    if (whole_table) table.chosen_channels.clear();
    if (!whole_table && table.chosen_channels.empty()) table.rows.clear();
    return;
  }
  std::erase_if(table.rows, [&](const Row& row) {
    const bool by_id = filters.names(fmt::format("{}.{}", id, row.index));
    return !filters.names(row.metric) && !by_id && !whole_table;
  });
}

bool is_shown(const Catalogue& catalogue, const std::string& metric) {
  for (const Block& block : catalogue.blocks) {
    for (const Table& table : block.tables) {
      for (const Row& row : table.rows) {
        if (row.metric == metric && !table.per_channel) return true;
      }
    }
  }
  return false;
}

}  // namespace

std::vector<Block> blocks_without_metrics() {
  return {{kTopKernelsBlock, "topstats", "Top Stats"},
          {kSystemBlock, "sysinfo", "System Info"},
          {kPcSamplingBlock, "pc_sampling", "PC Sampling"}};
}

const Metric* Catalogue::find(std::string_view name) const {
  const auto found = metrics.find(name);
  return found == metrics.end() ? nullptr : &found->second;
}

const Metric& Catalogue::at(std::string_view name) const {
  if (const Metric* metric = find(name)) return *metric;
  std::vector<std::string> known;
  known.reserve(metrics.size());
  for (const auto& [known_name, metric] : metrics) known.push_back(known_name);
  const std::string guess = nearest(name, known);
  fail("{} has no metric or term '{}'{}", architecture->name, name,
       guess.empty() ? "" : fmt::format("; did you mean '{}'?", guess));
}

std::vector<Block> select_blocks(const Catalogue& catalogue,
                                 const std::vector<std::string>& words) {
  if (words.empty()) return catalogue.blocks;
  Filters filters(catalogue, words);
  std::vector<Block> selected;
  for (Block block : catalogue.blocks) {
    const std::string id = std::to_string(block.id);
    bool whole = filters.names(block.alias);
    whole |= filters.names(id);
    if (block.tables.empty()) {
      whole |= filters.names(id + ".1");
      if (block.id != kSystemBlock) whole |= filters.names(id + ".2");
    }
    for (Table& table : block.tables) narrow(table, block.id, whole, filters);
    std::erase_if(block.tables, [](const Table& table) { return table.rows.empty(); });
    if (whole || !block.tables.empty()) selected.push_back(std::move(block));
  }
  filters.require_all_used();
  return selected;
}

std::vector<std::string> set_filters(const Catalogue& catalogue, std::string_view name) {
  std::vector<std::string> known;
  for (const MetricSet& set : catalogue.sets) {
    known.push_back(set.name);
    if (set.name != name) continue;
    std::vector<std::string> shown = set.metrics;
    std::erase_if(shown, [&](const std::string& metric) { return !is_shown(catalogue, metric); });
    return shown;
  }
  fail_usage("{} has no set '{}', only {}", catalogue.architecture->name, name, join(known, ", "));
}

}  // namespace waveprof::metrics
