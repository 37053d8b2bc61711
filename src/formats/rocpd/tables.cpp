#include "formats/rocpd/tables.h"

namespace waveprof::formats {

RocpdColumns guid_column() {
  const auto guid = [](ProcessRows& process, size_t) -> SqlValue {
    return std::string_view(process.guid);
  };
  return {{"guid", "TEXT", guid}};
}

RocpdColumns owner_columns() {
  const auto node = [](ProcessRows& process, size_t) -> SqlValue { return process.node; };
  const auto pid = [](ProcessRows& process, size_t) -> SqlValue {
    return process.trace.process().pid;
  };
  return {guid_column()[0], {"nid", "INTEGER", node}, {"pid", "INTEGER", pid}};
}

std::span<const RocpdTable> rocpd_tables() {
  static const std::vector<RocpdTable> tables = [] {
    std::vector<RocpdTable> all = description_tables();
    for (RocpdTable& table : event_tables()) all.push_back(std::move(table));
    for (RocpdTable& table : waveprof_tables()) all.push_back(std::move(table));
    return all;
  }();
  return tables;
}

}  // namespace waveprof::formats
