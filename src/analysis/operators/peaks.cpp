#include "analysis/operators/peaks.h"

#include <algorithm>

#include "analysis/operators/data_files.h"
#include "base/text.h"

namespace waveprof::analysis {
namespace {

// A GPU with fewer of its model's compute units than this is a partition of one.
constexpr double kWholeShare = 0.6;

Peaks read_peaks(const formats::YamlEntry& entry, double share) {
  const auto rate = [&](std::string_view key) {
    return entry[key] ? entry[key].number() * 1000 * share : 0;
  };
  return {.float64 = rate("float64"),
          .float32 = rate("float32"),
          .tf32 = rate("tf32"),
          .float16 = rate("half"),
          .bfloat16 = rate(entry["bfloat16"] ? "bfloat16" : "half"),
          .byte = rate("byte"),
          .memory = entry["memory"].number() * share,
          .host_link = entry["link"].number()};
}

const std::vector<formats::YamlEntry>& all_entries() {
  static const formats::YamlEntry file = read_data_file("operators/peaks.yaml");
  return file.list();
}

auto entry_named(std::string_view gpu) {
  const std::string name = to_upper(gpu);
  const std::vector<std::string_view> words = split(name, " -_/");
  const auto is_in_name = [&](const std::string& word) { return std::ranges::count(words, word); };
  return std::ranges::find_if(all_entries(), [&](const formats::YamlEntry& entry) {
    return std::ranges::all_of(entry["words"].texts(), is_in_name);
  });
}

// Some systems call every chip "AMD Radeon Graphics".
bool is_chip(const formats::YamlEntry& entry, std::string_view architecture, uint32_t units) {
  return entry["architecture"] && architecture.starts_with(entry["architecture"].text()) &&
         entry["units"].number() == units;
}

}  // namespace

double Peaks::of_type(std::string_view type) const {
  if (type == "float64") return float64;
  if (type == "float32") return float32;
  if (type == "float16") return float16;
  if (type == "bfloat16") return bfloat16;
  return type == "int8" || type.starts_with("float8") ? byte : 0;
}

std::optional<Peaks> peaks_of(const model::Catalog& catalog, model::DeviceId id) {
  const model::Device& device = catalog[id];
  const std::vector<formats::YamlEntry>& entries = all_entries();
  auto found = entry_named(catalog[device.name]);
  if (found == entries.end()) {
    found = std::ranges::find_if(entries, [&](const formats::YamlEntry& entry) {
      return is_chip(entry, catalog[device.architecture], device.compute_units);
    });
  }
  if (found == entries.end()) return std::nullopt;
  const double share = device.compute_units / (*found)["units"].number();
  return read_peaks(*found, share > 0 && share < kWholeShare ? share : 1);
}

std::optional<Peaks> peaks_of(std::string_view gpu) {
  const auto found = entry_named(gpu);
  return found == all_entries().end() ? std::nullopt : std::optional(read_peaks(*found, 1));
}

std::vector<std::string> gpus_with_peaks() {
  std::vector<std::string> names;
  for (const formats::YamlEntry& entry : all_entries()) {
    names.push_back(join(entry["words"].texts(), "-"));
  }
  return names;
}

}  // namespace waveprof::analysis
