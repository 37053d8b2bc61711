#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/files.h"
#include "base/text.h"
#include "formats/io/csv_writer.h"

namespace waveprof::formats {

// CSV files that are made when their first row comes, and appear together on commit().
class CsvFileSet {
 public:
  explicit CsvFileSet(std::string prefix) : prefix_(std::move(prefix)) {}

  // `columns` gives the header, as names with blanks between them.
  CsvWriter& open(std::string_view name, const auto& columns) {
    auto entry = files_.find(name);
    if (entry == files_.end()) {
      entry = files_.try_emplace(std::string(name), path_of(name)).first;
      const std::string header = columns();
      for (const std::string_view column : split(header, " ")) entry->second.csv.cell(column);
      entry->second.csv.end_row();
    }
    return entry->second.csv;
  }

  std::vector<std::string> commit() {
    std::vector<std::string> paths;
    for (auto& [name, file] : files_) file.output.flush();
    for (auto& [name, file] : files_) {
      file.output.commit();
      paths.push_back(path_of(name));
    }
    return paths;
  }

 private:
  struct File {
    explicit File(const std::string& path) : output(path) {}

    OutputFile output;
    CsvWriter csv{[this](std::string_view row) { output.write(row); },
                  CsvWriter::Quoting::kAllText};
  };

  std::string path_of(std::string_view name) const {
    return prefix_ + "_" + std::string(name) + ".csv";
  }

  std::string prefix_;
  std::map<std::string, File, std::less<>> files_;
};

}  // namespace waveprof::formats
