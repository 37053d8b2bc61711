// Reads catalogue files: first all definitions, then the tables and views that name them.
#include <algorithm>

#include "analysis/metrics/catalogue.h"
#include "analysis/metrics/definitions_reader.h"
#include "analysis/metrics/embedded_files.h"
#include "base/error.h"
#include "base/parallel.h"
#include "base/text.h"

namespace waveprof::metrics {
namespace {

constexpr std::pair<std::string_view, Style> kStyles[] = {
    {"range", Style::kRange},         {"average", Style::kAverage},   {"rounded", Style::kRounded},
    {"peak", Style::kPeak},           {"measured", Style::kMeasured}, {"spread", Style::kSpread},
    {"quartiles", Style::kQuartiles},
};

Style read_style(const YamlEntry& entry) {
  std::vector<std::string> known;
  for (const auto& [name, style] : kStyles) {
    if (name == entry.text()) return style;
    known.emplace_back(name);
  }
  entry.reject(fmt::format("expected one of {}", join(known, ", ")));
}

template <class Item>
Item& find_or_add(std::vector<Item>& items, int id) {
  const auto place =
      std::find_if(items.begin(), items.end(), [id](const Item& item) { return item.id >= id; });
  return place != items.end() && place->id == id ? *place : *items.insert(place, Item{.id = id});
}

class LayoutReader {
 public:
  LayoutReader(Catalogue& catalogue, const DefinitionsReader& definitions)
      : catalogue_(catalogue), definitions_(definitions) {}

  void read(const YamlEntry& file) {
    for (const YamlEntry& block : file["blocks"].list()) read_block(block);
    for (const YamlEntry& set : file["sets"].map()) {
      catalogue_.sets.push_back({set.key, set["title"].text(), set.required("metrics").texts()});
    }
    for (const YamlEntry& caution : file["cautions"].list()) {
      catalogue_.cautions.push_back({definitions_.resolved_formula(caution.required("when")),
                                     caution.required("say").text()});
    }
    const YamlEntry& overview = file["overview"];
    overview.allow_only({"compute", "memory", "occupancy_limits", "waits"});
    read_rows(overview["waits"], catalogue_.waits);
    read_rows(overview["compute"], catalogue_.compute_bars);
    read_rows(overview["memory"], catalogue_.memory_bars);
    read_rows(overview["occupancy_limits"], catalogue_.occupancy_limits);
    const YamlEntry& roofline = file["roofline"];
    roofline.allow_only({"rate", "compute", "memory"});
    if (roofline["rate"]) catalogue_.roofline_rate = known(roofline["rate"].text(), roofline);
    read_rows(roofline["compute"], catalogue_.compute_roofs);
    read_rows(roofline["memory"], catalogue_.memory_roofs);
    for (const YamlEntry& level : file["memory_chart"].list()) read_chart_level(level);
  }

 private:
  std::string known(std::string_view name, const YamlEntry& source) const {
    try {
      return catalogue_.at(to_lower(name)).name;
    } catch (const Error& error) {
      source.reject(error.what());
    }
  }

  bool applies(const YamlEntry& entry) const {
    const std::vector<std::string> chips = entry["only"].texts();
    return chips.empty() || std::any_of(chips.begin(), chips.end(), [&](const std::string& chip) {
             return catalogue_.architecture->answers_to(chip);
           });
  }

  void read_rows(const YamlEntry& entries, Rows& rows) const {
    constexpr std::string_view kOrZero = " or 0";
    for (const YamlEntry& entry : entries.map()) {
      std::string_view name = for_chip(entry, *catalogue_.architecture).text();
      if (name.empty()) continue;
      const bool or_zero = name.ends_with(kOrZero);
      if (or_zero) name.remove_suffix(kOrZero.size());
      rows.push_back({entry.key, known(name, entry), or_zero, static_cast<int>(rows.size())});
    }
  }

  void read_block(const YamlEntry& entry) {
    entry.allow_only({"id", "alias", "title", "only", "tables"});
    if (!applies(entry)) return;
    Block& block = find_or_add(catalogue_.blocks, entry.required("id").whole_number());
    if (block.title.empty()) block.title = entry.required("title").text();
    if (entry["alias"]) block.alias = entry["alias"].text();
    for (const YamlEntry& table : entry["tables"].list()) read_table(table, block);
  }

  void read_table(const YamlEntry& entry, Block& block) const {
    entry.allow_only({"id", "title", "only", "style", "rows", "channels"});
    if (!applies(entry)) return;
    Table& table = find_or_add(block.tables, entry.required("id").whole_number());
    if (table.title.empty()) table.title = entry.required("title").text();
    if (entry["style"]) table.style = read_style(entry["style"]);
    table.per_channel |= static_cast<bool>(entry["channels"]);
    read_rows(entry.required(table.per_channel ? "channels" : "rows"), table.rows);
  }

  void read_chart_level(const YamlEntry& level) {
    std::vector<ChartBox>& boxes = catalogue_.memory_chart.emplace_back();
    for (const YamlEntry& entry : level.list()) {
      entry.allow_only({"title", "above", "inside", "below"});
      const YamlEntry& title = for_chip(entry.required("title"), *catalogue_.architecture);
      ChartBox& box = boxes.emplace_back(ChartBox{title.text()});
      read_rows(entry["above"], box.above);
      read_rows(entry["inside"], box.inside);
      read_rows(entry["below"], box.below);
    }
  }

  Catalogue& catalogue_;
  const DefinitionsReader& definitions_;
};

std::vector<YamlEntry> parse_built_in(const Architecture& architecture) {
  std::vector<CatalogueFile> files;
  for (const CatalogueFile& file : embedded_files()) {
    if (file.path.starts_with(architecture.family + "/") && !file.path.ends_with("/chips.yaml")) {
      files.push_back(file);
    }
  }
  std::vector<YamlEntry> parsed(files.size());
  parallel_for(files.size(), [&](size_t i) {
    parsed[i] = formats::parse_own_yaml(files[i].text, files[i].path);
  });
  return parsed;
}

YamlEntry parse_user_file(const formats::MetricFile& given) {
  YamlEntry file = parse_yaml(given.text, given.path);
  if (file["Panel Config"]) {
    fail("{} is a panel of rocprof-compute's; docs/metrics.md gives the form to write it in",
         given.path);
  }
  return file;
}

// A user's metric that no table shows gets a row of its own.
void show_unplaced(Catalogue& catalogue, std::vector<std::string> names) {
  for (const Block& block : catalogue.blocks) {
    for (const Table& table : block.tables) {
      for (const Row& row : table.rows) std::erase(names, row.metric);
    }
  }
  if (names.empty()) return;
  Block& block = find_or_add(catalogue.blocks, kUserBlock);
  Table& table = find_or_add(block.tables, 1);
  block.alias = "user";
  block.title = table.title = "User Metrics";
  for (const std::string& name : names) {
    table.rows.push_back({name, name, false, static_cast<int>(table.rows.size())});
  }
}

}  // namespace

Catalogue load_catalogue(std::string_view architecture, const formats::MetricFiles& user_files) {
  Catalogue catalogue{.architecture = &find_architecture(architecture)};
  catalogue.blocks = blocks_without_metrics();
  std::vector<YamlEntry> files = parse_built_in(*catalogue.architecture);
  const size_t built_in_count = files.size();
  const std::vector<formats::MetricFile> own = user_files.for_chip(catalogue.architecture->name);
  for (const formats::MetricFile& file : own) files.push_back(parse_user_file(file));

  DefinitionsReader definitions(catalogue);
  std::vector<std::string> user_metrics;
  for (size_t i = 0; i < files.size(); ++i) {
    files[i].allow_only({"terms", "counts", "metrics", "blocks", "sets", "cautions", "overview",
                         "roofline", "memory_chart"});
    const std::vector<std::string> names = definitions.read(files[i]);
    if (i >= built_in_count) user_metrics.insert(user_metrics.end(), names.begin(), names.end());
  }
  definitions.resolve_all();
  LayoutReader layout(catalogue, definitions);
  for (const YamlEntry& file : files) layout.read(file);
  show_unplaced(catalogue, std::move(user_metrics));
  return catalogue;
}

}  // namespace waveprof::metrics
