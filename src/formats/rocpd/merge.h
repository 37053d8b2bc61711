#pragma once

#include <map>
#include <string>

#include "base/files.h"
#include "formats/io/sqlite.h"
#include "formats/process_trace.h"

namespace waveprof::formats {

// Gathers processes in one database. The tables of other databases are copied as they are, so
// nothing in them is lost, whichever 3.x schema they have.
class RocpdMerger {
 public:
  explicit RocpdMerger(const std::string& path);

  // `path` is where the database can be opened, and `name` what the user calls it.
  void add_database(const std::string& path, const std::string& name);
  void add(std::span<const ProcessTrace> traces);
  void commit();

 private:
  void claim_guid(const std::string& guid, const std::string& input);

  OutputFile file_;
  Database database_;
  std::map<std::string, std::string> inputs_;  // by guid
  // The data views of the inputs, from the newest schema down.
  std::multimap<std::string, std::pair<std::string, std::string>, std::greater<>> views_;
};

}  // namespace waveprof::formats
