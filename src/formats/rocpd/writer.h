#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/files.h"
#include "formats/process_trace.h"
#include "formats/rocpd/schema.h"

namespace waveprof::formats {

// Gathers processes in one database. The tables of other databases are copied as they are, so
// nothing in them is lost, whichever 3.x schema they have.
class RocpdWriter {
 public:
  explicit RocpdWriter(const std::string& path);

  // `path` is where `input` can be opened again.
  void add_database(const Database& input, const std::string& path);
  void add(std::span<const ProcessTrace> traces);
  void commit();

 private:
  struct WrittenTable {
    std::string name;
    std::vector<std::string> columns;
  };

  void claim_guid(const std::string& guid, const std::string& input);
  void create_union_view(const std::string& name, const std::vector<WrittenTable>& tables);
  void set_schema_aside();
  void set_sequences_aside();
  void create_tables_of(std::span<const StoredProcess> processes);

  OutputFile file_;
  Database database_;
  std::map<std::string, std::string> inputs_;                // by guid
  std::map<std::string, std::vector<WrittenTable>> tables_;  // by their name without the suffix
  DataViews views_;
};

void write_rocpd(std::span<const ProcessTrace> traces, const std::string& path);

}  // namespace waveprof::formats
