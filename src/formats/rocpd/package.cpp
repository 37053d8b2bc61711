#include "formats/rocpd/package.h"

#include <glob.h>
#include <yaml-cpp/yaml.h>

#include <filesystem>

#include "base/error.h"
#include "base/files.h"
#include "formats/io/input_file.h"
#include "formats/io/yaml_entry.h"

namespace waveprof::formats {

std::vector<std::string> expand_wildcards(const std::string& pattern) {
  if (exists(pattern)) return {pattern};
  glob_t found{};
  glob(pattern.c_str(), GLOB_NOCHECK, nullptr, &found);
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

std::vector<std::string> read_package_index(const std::string& path) {
  constexpr uint64_t kLargestIndexBytes = 16 << 20;
  const YamlEntry index = parse_yaml(read_input(path, kLargestIndexBytes), path);
  const YamlEntry& package = index["rocprofiler-sdk"]["rocpd"];
  const std::vector<std::string> names = package["files"].texts();
  // A package that was moved still has its old path.
  std::string folder = parent_folder(path);
  const std::string stated = join_path(folder, package["path"] ? package["path"].text() : ".");
  if (is_folder(stated) && !absolute_path(folder).ends_with(".rpdb")) folder = stated;
  if (names.empty()) fail("{}: expected databases under rocprofiler-sdk, rocpd, files", path);
  std::vector<std::string> databases;
  for (const std::string& name : names) {
    for (std::string& match : expand_wildcards(join_path(folder, name))) {
      databases.push_back(std::move(match));
    }
  }
  return databases;
}

void write_package_index(const std::vector<std::string>& databases, const std::string& path) {
  const std::string folder = absolute_path(parent_folder(path));
  YAML::Node index;
  YAML::Node package = index["rocprofiler-sdk"]["rocpd"];
  for (const std::string& database : databases) {
    package["files"].push_back(
        std::filesystem::path(absolute_path(database)).lexically_relative(folder).string());
  }
  package["path"] = ".";
  // AMD's tool compares the version as text, so it needs its quotes.
  write_file(path, YAML::Dump(index) + "\n    rocpd_package_version: '1.0'\n");
}

}  // namespace waveprof::formats
