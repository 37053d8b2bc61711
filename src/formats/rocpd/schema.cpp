#include "formats/rocpd/schema.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <set>
#include <unordered_map>

#include "base/error.h"
#include "base/text.h"

namespace waveprof::formats {
namespace {

std::string metadata(const Database& database, const std::string& suffix, std::string_view tag,
                     std::string_view otherwise) {
  Statement value(database, fmt::format("SELECT value FROM {} WHERE tag = ?",
                                        sql_name("rocpd_metadata" + suffix)));
  return std::string(value.with(tag).next() ? value.text(0) : otherwise);
}

}  // namespace

std::vector<std::string> process_suffixes(const Database& database) {
  std::vector<std::string> suffixes;
  Statement rows(database,
                 "SELECT substr(name, length('rocpd_info_process') + 1) FROM sqlite_master "
                 "WHERE type = 'table' AND name GLOB 'rocpd_info_process*' ORDER BY rowid");
  while (rows.next()) suffixes.emplace_back(rows.text(0));
  return suffixes;
}

std::string checked_guid(const Database& database, const std::string& suffix) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_';
  };
  if (!std::all_of(suffix.begin(), suffix.end(), is_plain)) {
    fail("{}: expected a guid after rocpd_info_process, found '{}'", database.name(),
         printable(suffix));
  }
  const std::string version = metadata(database, suffix, "schema_version", "unknown");
  if (version != "3" && !version.starts_with("3.")) {
    fail("{}: its rocpd schema is version {}; only 3.x is read", database.name(),
         printable(version));
  }
  return metadata(database, suffix, "guid", suffix);
}

std::vector<StoredProcess> stored_processes(const Database& database) {
  std::vector<StoredProcess> processes;
  std::unordered_map<std::string, size_t> by_suffix;
  std::set<size_t, std::greater<>> suffix_lengths;
  for (const std::string& suffix : process_suffixes(database)) {
    by_suffix[suffix] = processes.size();
    suffix_lengths.insert(suffix.size());
    processes.push_back({suffix, checked_guid(database, suffix)});
  }
  Statement tables(database,
                   "SELECT name, sql FROM sqlite_master WHERE type = 'table' "
                   "AND sql LIKE 'CREATE TABLE %' AND name NOT GLOB 'sqlite_*' ORDER BY rowid");
  while (tables.next()) {
    const std::string name(tables.text(0));
    for (const size_t length : suffix_lengths) {
      if (length >= name.size()) continue;
      const auto owner = by_suffix.find(name.substr(name.size() - length));
      if (owner == by_suffix.end()) continue;
      processes[owner->second].tables.push_back(
          {name.substr(0, name.size() - length), std::string(tables.text(1))});
      break;
    }
  }
  return processes;
}

void DataViews::add_those_of(const Database& input) {
  std::string newest;
  for (const std::string& suffix : process_suffixes(input)) {
    newest = std::max(newest, metadata(input, suffix, "schema_version", ""));
  }
  Statement views(input,
                  "SELECT name, sql FROM sqlite_master "
                  "WHERE type = 'view' AND sql LIKE 'CREATE VIEW %'");
  while (views.next()) of_inputs_[newest].emplace(views.text(0), views.text(1));
}

void DataViews::create(Database& database,
                       const std::function<std::string(const DataView&)>& select_of) const {
  const auto create_missing = [&](const std::map<std::string, std::string>& views) {
    for (const auto& [name, definition] : views) {
      if (!database.has_table(name)) Statement(database, definition).run();
    }
  };
  // Ours are those of schema 3.0.0.
  for (const auto& [version, views] : of_inputs_) {
    if (version != "3" && version != "3.0.0") create_missing(views);
  }
  for (const DataView& view : data_views()) {
    database.execute(fmt::format("CREATE VIEW IF NOT EXISTS {} AS {}", view.name, select_of(view)));
  }
  for (const auto& [version, views] : of_inputs_) create_missing(views);
}

}  // namespace waveprof::formats
