// The small files beside a workload's counters.
#include <yaml-cpp/yaml.h>

#include "base/error.h"
#include "base/text.h"
#include "formats/io/csv_reader.h"
#include "formats/workload/folder.h"

namespace waveprof::formats {
namespace {

constexpr size_t kLargestConfigBytes = 1 << 20;

constexpr std::pair<std::string_view, std::string_view> kFormerNames[] = {
    {"gpu_soc", "gpu_arch"},
    {"name", "gpu_model"},
    {"chip_id", "gpu_chip_id"},
    {"numse", "se_per_gpu"},
    {"numcu", "cu_per_gpu"},
    {"numsimd", "simd_per_cu"},
    {"numsqc", "sqc_per_gpu"},
    {"numpipes", "pipes_per_gpu"},
    {"wavesize", "wave_size"},
    {"maxwavespercu", "max_waves_per_cu"},
    {"maxworkgroupsize", "workgroup_max_size"},
    {"l1", "gpu_l1"},
    {"l2", "gpu_l2"},
    {"sclk", "max_sclk"},
    {"mclk", "max_mclk"},
    {"l2banks", "l2_banks"},
    {"totall2banks", "total_l2_chan"},
    {"ldsbanks", "lds_banks_per_cu"},
    {"hbmbw", "hbm_bw"},
    {"num_hbm_channels", "num_memory_channels"},
};

bool is_ceiling(std::string_view column) {
  const std::string name = to_lower(column);
  return name.ends_with("bw") || name.ends_with("ops") || name.ends_with("low") ||
         name.ends_with("high");
}

}  // namespace

std::string SystemInfo::get(std::string_view name) const {
  for (const auto& [known_name, value] : entries) {
    if (known_name == name) return value;
  }
  return "";
}

void SystemInfo::set(const std::string& name, const std::string& value) {
  for (auto& [known_name, known_value] : entries) {
    if (known_name != name) continue;
    known_value = value;
    return;
  }
  entries.emplace_back(name, value);
}

std::string system_info_name(std::string_view stored_name) {
  std::string name = to_lower(trim(stored_name));
  for (const auto& [former, current] : kFormerNames) {
    if (name == former) return std::string(current);
  }
  return name;
}

SystemInfo read_system_info(const std::string& path) {
  constexpr std::string_view kKnownColumns[] = {"gpu_arch", "gpu_soc", "gpu_model"};
  CsvFile file(path, kKnownColumns);
  SystemInfo system;
  file.for_each_row([&](const CsvRows& row) {
    if (!system.entries.empty()) return;
    for (size_t i = 0; i < file.columns().size(); ++i) {
      const std::string name = system_info_name(file.columns()[i]);
      if (!name.empty()) system.set(name, std::string(trim(row.text(static_cast<int>(i)))));
    }
  });
  if (system.entries.empty()) fail("{} has no row below its header", path);
  return system;
}

ProfileOptions read_profile_options(const std::string& path) try {
  const YAML::Node file = YAML::Load(read_input(path, kLargestConfigBytes));
  ProfileOptions options;
  if (!file.IsMap()) return options;
  if (const YAML::Node blocks = file["filter_blocks"]) {
    for (const auto& block : blocks) {
      // The older map also held hardware blocks, which name no table.
      if (blocks.IsMap() && block.second.Scalar() != "metric_id") continue;
      options.blocks.push_back(blocks.IsMap() ? block.first.Scalar() : block.Scalar());
    }
  }
  if (const YAML::Node policy = file["iteration_multiplexing"]; policy && policy.IsScalar()) {
    if (policy.Scalar() != "false") options.multiplexing = policy.Scalar();
  }
  if (const YAML::Node join = file["join_type"]) options.join_by_grid = join.Scalar() != "kernel";
  return options;
} catch (const YAML::Exception& error) {
  fail("{}:{}: {}", path, error.mark.line + 1, error.msg);
}

std::vector<std::string> read_counter_list(const std::string& path) try {
  const YAML::Node file = YAML::Load(read_input(path, kLargestConfigBytes));
  std::vector<std::string> names;
  for (const YAML::Node& job : file["jobs"]) {
    for (const YAML::Node& name : job["pmc"]) names.push_back(name.Scalar());
  }
  return names;
} catch (const YAML::Exception& error) {
  fail("{}:{}: {}", path, error.mark.line + 1, error.msg);
}

// Older files have a row for each of a machine's GPUs, which are alike.
std::map<std::string, double> read_ceilings(const std::string& path) {
  constexpr std::string_view kKnownColumns[] = {"device", "HBMBw"};
  CsvFile file(path, kKnownColumns);
  std::map<std::string, double> ceilings;
  file.for_each_row([&](const CsvRows& row) {
    if (!ceilings.empty()) return;
    for (int i = 0; i < static_cast<int>(file.columns().size()); ++i) {
      // An unsupported type is stored as 0.
      if (is_ceiling(file.columns()[i]) && row.real(i) > 0)
        ceilings[file.columns()[i]] = row.real(i);
    }
  });
  return ceilings;
}

}  // namespace waveprof::formats
