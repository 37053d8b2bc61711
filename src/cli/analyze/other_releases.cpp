#include "cli/analyze/other_releases.h"

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace waveprof::cli {
namespace {

bool is_workload(const std::string& folder) {
  return exists(join_path(folder, "sysinfo.csv"));
}

bool is_link(const std::string& path) {
  std::error_code unused;
  return std::filesystem::is_symlink(path, unused);
}

bool can_stand_for(const std::string& asked, const std::string& found) {
  if (parse_unsigned(found)) return false;  // one rank's, of several
  const auto model_of = [](const std::string& name) { return name.substr(0, name.find("_A")); };
  return asked == "0" || model_of(asked) == model_of(found) || asked == found.substr(0, 3) + "00";
}

}  // namespace

std::string find_workload(const std::string& path) {
  if (exists(path)) return path;
  const std::string folder = path.substr(0, path.find_last_not_of('/') + 1);
  std::string parent = parent_folder(folder);
  if (file_name(folder) == "0" && is_workload(parent)) return parent;
  std::vector<std::string> beside;
  if (is_folder(parent)) beside = list_folder(parent);
  std::erase_if(beside, [](const std::string& each) { return !is_workload(each); });
  drop_repeating_links(beside);
  if (beside.size() != 1) fail("{} does not exist", path);
  if (!can_stand_for(file_name(folder), file_name(beside[0])))
    fail("{} does not exist; did you mean {}?", path, beside[0]);
  return beside[0];
}

void drop_repeating_links(std::vector<std::string>& paths) {
  std::vector<std::string> folders;
  for (const std::string& path : paths) {
    if (!is_link(path)) folders.push_back(absolute_path(path));
  }
  std::erase_if(paths, [&folders](const std::string& path) {
    return is_link(path) && std::ranges::count(folders, absolute_path(path)) > 0;
  });
}

std::vector<std::string> rows_meant_elsewhere(const std::vector<std::string>& filters,
                                              const std::string& architecture) {
  constexpr std::string_view kTable = "2.1.";
  constexpr uint64_t kFirstMoved = 2;
  constexpr uint64_t kLastMoved = 30;
  std::vector<std::string> rows;
  if (!architecture.starts_with("gfx94")) return rows;
  for (const std::string& filter : filters) {
    if (!filter.starts_with(kTable)) continue;
    const uint64_t row = parse_unsigned(filter.substr(kTable.size())).value_or(0);
    const std::string next = fmt::format("{}{}", kTable, row + 1);
    if (row >= kFirstMoved && row <= kLastMoved && std::ranges::count(filters, next) == 0)
      rows.push_back(next);
  }
  return rows;
}

}  // namespace waveprof::cli
