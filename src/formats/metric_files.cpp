#include "formats/metric_files.h"

#include "base/error.h"
#include "base/files.h"
#include "formats/io/input_file.h"

namespace waveprof::formats {
namespace {

MetricFile read_metric_file(const std::string& path) {
  constexpr size_t kLargestBytes = 1 << 20;
  return {path, read_input(path, kLargestBytes)};
}

}  // namespace

MetricFiles::MetricFiles(const std::vector<std::string>& folders,
                         const std::vector<std::string>& files,
                         const std::vector<std::string>& chips) {
  for (const std::string& path : folders) {
    Folder& folder = folders_.emplace_back(Folder{path});
    const auto add = [&folder](const std::string& place, const std::string& chip) {
      for (const std::string& file : list_folder(place)) {
        if (file.ends_with(".yaml")) folder.files.emplace_back(chip, read_metric_file(file));
      }
    };
    add(path, "");
    for (const std::string& chip : chips) {
      if (const std::string own = join_path(path, chip); is_folder(own)) add(own, chip);
    }
  }
  for (const std::string& path : files) files_.push_back(read_metric_file(path));
}

std::vector<MetricFile> MetricFiles::for_chip(const std::string& chip) const {
  std::vector<MetricFile> chosen;
  for (const Folder& folder : folders_) {
    const size_t before = chosen.size();
    for (const auto& [own_chip, file] : folder.files) {
      if (own_chip.empty() || own_chip == chip) chosen.push_back(file);
    }
    if (chosen.size() == before) fail("{} has no .yaml file for {}", folder.path, chip);
  }
  chosen.insert(chosen.end(), files_.begin(), files_.end());
  return chosen;
}

}  // namespace waveprof::formats
