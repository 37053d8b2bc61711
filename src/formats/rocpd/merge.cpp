#include "formats/rocpd/merge.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "formats/rocpd/reader.h"
#include "formats/rocpd/schema.h"
#include "formats/rocpd/writer.h"

namespace waveprof::formats {

RocpdMerger::RocpdMerger(const std::string& path)
    : file_(path), database_(file_.staging_path(), Database::Mode::kWrite, path) {}

void RocpdMerger::claim_guid(const std::string& guid, const std::string& input) {
  const auto [entry, is_new] = inputs_.emplace(guid, input);
  if (!is_new)
    fail("{} and {} hold the same process (guid {})", entry->second, input, printable(guid));
}

void RocpdMerger::add_database(const std::string& path, const std::string& name) {
  const Database input(path, Database::Mode::kRead, name);
  database_.attach_read_only(path, "input");
  database_.execute("BEGIN");
  std::string newest;
  for (const std::string& suffix : process_suffixes(input)) {
    claim_guid(checked_guid(input, suffix), name);
    if (suffix.empty())
      fail("{}: its tables have no guid in their names, so it cannot be merged", name);
    Statement tables(input,
                     "SELECT name, sql FROM sqlite_master WHERE type = 'table' "
                     "AND substr(name, -length(?1)) = ?1 AND sql LIKE 'CREATE TABLE %'");
    for (tables.with(suffix); tables.next();) {
      Statement(database_, tables.text(1)).run();
      database_.execute(
          fmt::format("INSERT INTO main.{0} SELECT * FROM input.{0}", sql_name(tables.text(0))));
    }
    Statement version(
        input,
        fmt::format("SELECT value FROM rocpd_metadata{} WHERE tag = 'schema_version'", suffix));
    if (version.next()) newest = std::max(newest, std::string(version.text(0)));
  }
  database_.execute("COMMIT; DETACH input");
  for (Statement views(input, "SELECT name, sql FROM sqlite_master WHERE type = 'view'");
       views.next();) {
    views_.emplace(newest, std::pair(views.text(0), views.text(1)));
  }
}

void RocpdMerger::add(std::span<const ProcessTrace> traces) {
  for (const ProcessTrace& trace : traces) {
    if (inputs_.contains(trace.guid())) claim_guid(trace.guid(), "another input");
  }
  add_processes(database_, traces);
}

void RocpdMerger::commit() {
  database_.execute("BEGIN");
  create_union_views(database_);
  // Schema 3.0.0's views are those that come next; later ones add columns and views.
  for (const auto& [version, view] : views_) {
    if (version == "3" || version == "3.0.0" || database_.has_table(view.first)) continue;
    Statement(database_, view.second).run();
  }
  create_data_views(database_);
  for (const auto& [version, view] : views_) {
    if (!database_.has_table(view.first)) Statement(database_, view.second).run();
  }
  database_.execute("COMMIT");
  file_.commit();
}

}  // namespace waveprof::formats
