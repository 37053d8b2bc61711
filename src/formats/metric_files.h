// The files in which users define metrics of their own. analysis/metrics parses them.
#pragma once

#include <string>
#include <vector>

namespace waveprof::formats {

struct MetricFile {
  std::string path;
  std::string text;
};

class MetricFiles {
 public:
  MetricFiles() = default;
  // A folder's .yaml files are for every chip, and those in its subfolder with the name of one of
  // `chips` for that chip only.
  MetricFiles(const std::vector<std::string>& folders, const std::vector<std::string>& files,
              const std::vector<std::string>& chips);

  // In the order in which they apply. A folder that has none for the chip is an Error.
  std::vector<MetricFile> for_chip(const std::string& chip) const;

 private:
  struct Folder {
    std::string path;
    std::vector<std::pair<std::string, MetricFile>> files;  // with their chip, or ""
  };

  std::vector<Folder> folders_;
  std::vector<MetricFile> files_;
};

}  // namespace waveprof::formats
