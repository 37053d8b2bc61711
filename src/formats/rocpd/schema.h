// The layout of a rocpd database, schema 3.
//
// Each process has its own tables, named <table><suffix>. A view named <table> joins those of all
// processes, and the data views (kernels, regions, ...) are built on these. Tables that start with
// waveprof_ hold what the schema has no place for; AMD's tools ignore them.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "formats/io/sqlite.h"
#include "formats/rocpd/views.h"

namespace waveprof::formats {

// The metadata has this tag if events were written with their ranges, callers and depths.
inline constexpr std::string_view kLinkedTag = "waveprof_linked";

// The suffixes of the processes' tables, in the order in which they were added.
std::vector<std::string> process_suffixes(const Database& database);

// Fails unless the process's tables are of a schema that can be read.
std::string checked_guid(const Database& database, const std::string& suffix);

// A process in a database, with whichever tables it has.
struct StoredProcess {
  struct Table {
    std::string name;  // without the suffix
    std::string definition;
  };

  std::string suffix;
  std::string guid;
  std::vector<Table> tables;
};
std::vector<StoredProcess> stored_processes(const Database& database);

// The data views for a database that gathers processes from others.
class DataViews {
 public:
  // Later schemas add columns and views, so the inputs' own definitions are kept too.
  void add_those_of(const Database& input);
  // Creates those that `database` lacks. `select_of` gives the statement of each of our own.
  void create(Database& database, const std::function<std::string(const DataView&)>& select_of =
                                      &DataView::select) const;

 private:
  // Definitions by name, from the newest schema version down.
  std::map<std::string, std::map<std::string, std::string>, std::greater<>> of_inputs_;
};

}  // namespace waveprof::formats
