#include <algorithm>

#include "analysis/metrics/chips.h"
#include "analysis/metrics/embedded_files.h"
#include "formats/io/yaml_entry.h"

namespace waveprof::metrics {

using formats::parse_own_yaml;
using formats::YamlEntry;

namespace {

void read_facts(const YamlEntry& entry, auto& chip) {
  for (const YamlEntry& fact : entry["facts"].map()) chip.facts[fact.key] = fact.number();
  for (const YamlEntry& fact : entry["constants"].map()) chip.constants[fact.key] = fact.number();
}

// The file's top level has the same keys as an architecture, for what all of them share.
void read_settings(const YamlEntry& entry, Architecture& architecture) {
  read_facts(entry, architecture);
  for (const YamlEntry& block : entry["slots"].map()) {
    architecture.slots[block.key] = block.whole_number();
  }
  for (const YamlEntry& prefix : entry["prefixes"].map()) {
    architecture.prefixes[prefix.key] = prefix.text();
  }
  for (std::string& tag : entry["tags"].texts()) architecture.tags.push_back(std::move(tag));
  for (std::string& glob : entry["uncollected"].texts()) {
    architecture.uncollected.push_back(std::move(glob));
  }
  architecture.cupti_chip = entry["cupti_chip"].text();
  if (entry["checked"]) architecture.checked = entry["checked"].text() == "true";
}

void read_models(const YamlEntry& file, Architecture& architecture) {
  for (const YamlEntry& entry : file["models"].map()) {
    const std::vector<std::string> names = entry.required("architectures").texts();
    if (std::count(names.begin(), names.end(), architecture.name) == 0) continue;
    ChipModel& model = architecture.models.emplace_back(ChipModel{entry.key});
    for (const YamlEntry& id : entry["chip_ids"].list())
      model.chip_ids.push_back(id.whole_number());
    read_facts(entry, model);
  }
}

std::vector<Architecture> read_architectures() {
  std::vector<Architecture> all;
  for (const auto& [path, text] : embedded_files()) {
    if (!path.ends_with("/chips.yaml")) continue;
    const YamlEntry file = parse_own_yaml(text, path);
    for (const YamlEntry& entry : file.required("architectures").map()) {
      Architecture architecture{entry.key, std::string(path.substr(0, path.find('/')))};
      read_settings(file, architecture);
      read_settings(entry, architecture);
      read_models(file, architecture);
      all.push_back(std::move(architecture));
    }
  }
  return all;
}

}  // namespace

const std::vector<Architecture>& architectures() {
  static const std::vector<Architecture> all = read_architectures();
  return all;
}

}  // namespace waveprof::metrics
