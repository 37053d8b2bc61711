// Reads the terms and metrics of catalogue files, and checks the names in their formulas.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/metrics/catalogue.h"
#include "formats/io/yaml_entry.h"

namespace waveprof::metrics {

using formats::parse_yaml;
using formats::YamlEntry;

// A map from chip names or tags gives its first entry that fits, "default" fitting all; a null
// entry if none does. Anything else is the same on every chip.
const YamlEntry& for_chip(const YamlEntry& entry, const Architecture& architecture);
const YamlEntry& for_chip(YamlEntry&& entry, const Architecture& architecture) = delete;

class DefinitionsReader {
 public:
  explicit DefinitionsReader(Catalogue& catalogue) : catalogue_(catalogue) {}

  // Returns the names of the file's metrics, without its terms. The file must outlive the reader.
  std::vector<std::string> read(const YamlEntry& file);
  // After the last file: tells counters from definitions, and refuses unknown names and circles.
  void resolve_all();
  Formula resolved_formula(const YamlEntry& entry) const;

 private:
  void read_definition(const YamlEntry& entry, std::vector<std::string>& metric_names);
  void add(Metric metric, const YamlEntry& source);
  void resolve(Formula& formula, const YamlEntry& source) const;
  void check_for_circles(const Formula& formula, std::vector<std::string>& trail);

  Catalogue& catalogue_;
  std::map<std::string, const YamlEntry*> sources_;
  std::set<std::string> free_of_circles_;
};

}  // namespace waveprof::metrics
