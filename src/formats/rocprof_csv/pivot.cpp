#include "formats/rocprof_csv/pivot.h"

#include <string.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "formats/io/csv_writer.h"
#include "formats/io/progress.h"
#include "formats/rocprof_csv/reader.h"

namespace waveprof::formats {
namespace {

// What makes a dispatch the same in each pass. Rows are sorted by it.
struct Key {
  uint64_t dispatch;
  uint64_t agent_number;  // if the file has no "Agent " in front
  std::string_view agent;
  uint64_t grid;
  std::string_view kernel;
  uint64_t shared;
  uint64_t queue;
  uint64_t scalar;
  uint64_t scratch;
  uint64_t vector;
  uint64_t workgroup;

  auto operator<=>(const Key&) const = default;
};

using Values = std::map<StringId, double>;  // by counter name

// What one process measured for a key.
struct Reading {
  size_t file;
  uint64_t pid;
  StringId guid;
  Values values;
};

class Pivot {
 public:
  void read(const std::string& path) {
    CsvFile file(path, telling_columns());
    std::vector<int> at;
    for (const std::string_view name : split(kKeyColumns, " ")) at.push_back(file.require(name));
    const int name = file.require("Counter_Name");
    const int value = file.require("Counter_Value");
    const int pid = file.find("Process_Id");
    const int guid = file.find("Guid");
    Progress progress("reading " + file_name(path));
    passes_.push_back(pass_of(path));
    file.for_each_row([&](const CsvRows& row) {
      const std::string_view agent = trim(row.text(at[1]));
      const bool is_number = !agent.empty() && agent.find(' ') == std::string_view::npos;
      const Key key{.dispatch = row.integer(at[0]),
                    .agent_number = is_number ? row.integer(at[1]) : 0,
                    .agent = is_number ? kept(std::to_string(row.integer(at[1]))) : kept(agent),
                    .grid = row.integer(at[2]),
                    .kernel = kept(row.text(at[3])),
                    .shared = row.integer(at[4]),
                    .queue = row.integer(at[5]),
                    .scalar = row.integer(at[6]),
                    .scratch = row.integer(at[7]),
                    .vector = row.integer(at[8]),
                    .workgroup = row.integer(at[9])};
      Reading& reading = reading_of(key, row.integer_or(pid, 0), texts_.intern(row.text(guid)));
      const StringId counter = texts_.intern(row.text(name));
      reading.values.emplace(counter, row.real(value));
      counters_.emplace(texts_[counter], counter);
      progress.tick([&] { return file.share_read(); });
    });
  }

  void write(const std::string& path, bool keep_agent_prefix) {
    bool has_ranks = false;
    for (auto& [key, readings] : dispatches_) {
      readings = join_passes(std::move(readings));
      has_ranks = has_ranks || readings.size() > 1;
    }
    if (has_ranks)
      inform("some dispatches are alike in several processes; Process_Id tells them apart");
    OutputFile file(path);
    CsvWriter csv([&](std::string_view row) { file.write(row); });
    for (const std::string_view name : split(kKeyColumns, " ")) csv.cell(name);
    for (const auto& [name, id] : counters_) csv.cell(name);
    has_ranks ? csv.row("Process_Id") : csv.end_row();
    for (const auto& [key, readings] : dispatches_) {
      for (const Reading& reading : readings) {
        csv.cell(key.dispatch);
        csv.cell(keep_agent_prefix ? key.agent : key.agent.substr(key.agent.rfind(' ') + 1));
        csv.cell(key.grid).cell(key.kernel).cell(key.shared).cell(key.queue).cell(key.scalar);
        csv.cell(key.scratch).cell(key.vector).cell(key.workgroup);
        for (const auto& [name, id] : counters_) {
          const auto found = reading.values.find(id);
          csv.cell(found == reading.values.end() ? std::nan("") : found->second);
        }
        has_ranks ? csv.row(reading.pid) : csv.end_row();
      }
    }
    file.commit();
  }

 private:
  static constexpr std::string_view kKeyColumns =
      "Dispatch_Id Agent_Id Grid_Size Kernel_Name LDS_Block_Size Queue_Id SGPR_Count Scratch_Size "
      "VGPR_Count Workgroup_Size";

  std::string_view kept(std::string_view text) { return texts_[texts_.intern(text)]; }

  Reading& reading_of(const Key& key, uint64_t pid, StringId guid) {
    if (last_ == dispatches_.end() || last_->first != key)
      last_ = dispatches_.try_emplace(key).first;
    const size_t file = passes_.size() - 1;
    for (Reading& reading : last_->second) {
      if (reading.file == file && reading.pid == pid && reading.guid == guid) return reading;
    }
    return last_->second.emplace_back(Reading{file, pid, guid});
  }

  // Processes that read the same counters in the same pass are ranks. The nth of each pass, in the
  // order of files and pids, make the nth row. A counter that is in two passes keeps its first
  // value.
  std::vector<Reading> join_passes(std::vector<Reading> readings) const {
    if (readings.size() == 1) return readings;
    std::sort(readings.begin(), readings.end(), [](const Reading& a, const Reading& b) {
      return std::tie(a.file, a.pid, a.guid) < std::tie(b.file, b.pid, b.guid);
    });
    std::vector<Reading> rows;
    std::map<std::pair<uint32_t, std::vector<StringId>>, size_t> ranks_seen;
    for (Reading& reading : readings) {
      std::vector<StringId> counters;
      for (const auto& [counter, value] : reading.values) counters.push_back(counter);
      const size_t rank = ranks_seen[{passes_[reading.file], counters}]++;
      if (rank == rows.size()) {
        rows.push_back(std::move(reading));
      } else {
        rows[rank].values.merge(reading.values);
      }
    }
    return rows;
  }

  Catalog texts_;
  std::vector<uint32_t> passes_;  // of each file
  std::map<std::string_view, StringId> counters_;
  std::map<Key, std::vector<Reading>> dispatches_;
  decltype(dispatches_)::iterator last_ = dispatches_.end();
};

std::vector<std::string> counter_files_under(const std::string& folder) {
  std::vector<std::string> all;
  std::vector<std::string> of_passes;
  for (const std::string& path : list_files_under(folder)) {
    const std::string_view name = without_compression_suffix(path);
    if (file_name(path).starts_with('.') || !name.ends_with("counter_collection.csv")) continue;
    all.push_back(path);
    const bool in_pass =
        parent_folder(path).find("pmc_") != std::string::npos || pass_of(path) != 0;
    if (in_pass) of_passes.push_back(path);
  }
  if (!of_passes.empty() && of_passes.size() < all.size()) {
    warn("{} counter files in {} are in no pmc_N or pass_N folder, and are left out",
         all.size() - of_passes.size(), folder);
  }
  std::vector<std::string>& chosen = of_passes.empty() ? all : of_passes;
  std::sort(chosen.begin(), chosen.end(), [](const std::string& a, const std::string& b) {
    return strverscmp(a.c_str(), b.c_str()) < 0;
  });
  return chosen;
}

}  // namespace

std::vector<std::string> find_counter_files(const std::vector<std::string>& paths) {
  std::vector<std::string> files;
  std::set<std::string> seen;
  for (const std::string& path : paths) {
    for (const std::string& file :
         is_folder(path) ? counter_files_under(path) : std::vector{path}) {
      if (seen.emplace(without_compression_suffix(absolute_path(file))).second)
        files.push_back(file);
    }
  }
  return files;
}

void pivot_counters(const std::vector<std::string>& files, const std::string& output,
                    bool keep_agent_prefix) {
  Pivot pivot;
  for (const std::string& file : files) pivot.read(file);
  pivot.write(output, keep_agent_prefix);
}

}  // namespace waveprof::formats
