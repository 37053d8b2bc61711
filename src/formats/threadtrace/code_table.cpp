#include "formats/threadtrace/code_table.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "formats/io/csv_writer.h"
#include "formats/threadtrace/json_file.h"

namespace waveprof::formats {
namespace {

using threadtrace::Funcmap;
using Row = CodeTable::Row;

constexpr int64_t kLargestSource = 16 << 20;

void write_funcmaps(JsonWriter& json, const CodeTable& table, threadtrace::Program& program) {
  std::map<uint64_t, const Funcmap*> funcmaps;
  for (const Row& row : table.rows()) {
    const uint64_t id = row.pc.code_object_id;
    if (const Funcmap* funcmap = program.funcmap(id)) funcmaps[id] = funcmap;
  }
  // A table is left out when it would be empty.
  const auto write_table = [&](std::string_view name, auto has_rows, auto write_rows) {
    const auto applies = [&](const auto& entry) { return has_rows(*entry.second); };
    if (std::none_of(funcmaps.begin(), funcmaps.end(), applies)) return;
    json.key(name).array(funcmaps, [&](const auto& entry) {
      if (applies(entry)) write_rows(entry.first, *entry.second);
    });
  };
  write_table(
      "sqtt_funcmap", [](const Funcmap& f) { return !f.markers.empty() || !f.kernels.empty(); },
      [&](uint64_t id, const Funcmap& funcmap) {
        const auto write = [&](const Funcmap::Entry& entry) {
          const auto named =
              std::find_if(table.rows().begin(), table.rows().end(), [&](const Row& row) {
                return row.line == nullptr && row.pc.code_object_id == id &&
                       row.function->name == entry.name;
              });
          write_json_row(json, id, entry.id, std::string_view(&entry.kind, 1), entry.name,
                         entry.source, named != table.rows().end() ? named->pc.address : 0);
        };
        for (const auto& [marker, entry] : funcmap.markers) write(entry);
        for (const Funcmap::Entry& entry : funcmap.kernels) write(entry);
      });
  write_table(
      "sqtt_funcmap_layout", [](const Funcmap& f) { return f.clock_bits > 0; },
      [&](uint64_t id, const Funcmap& f) {
        write_json_row(json, id, f.clock_bits, f.clock_shift);
      });
  write_table(
      "sqtt_funcmap_payloads", [](const Funcmap& f) { return !f.payload_counts.empty(); },
      [&](uint64_t id, const Funcmap& funcmap) {
        for (const auto& [marker, count] : funcmap.payload_counts)
          write_json_row(json, id, marker, count);
      });
}

// The names come from the input, so they may be devices or anything else.
bool is_source_file(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0 &&
         status.st_size <= kLargestSource && access(path.c_str(), R_OK) == 0;
}

std::set<std::string> source_files(const CodeTable& table) {
  std::set<std::string> paths;
  for (const Row& row : table.rows()) {
    if (row.line == nullptr) continue;
    const std::string chain = replace_all(row.line->source, " -> ", "\n");
    for (const std::string_view place : split(chain, "\n")) {
      paths.emplace(place.substr(0, place.rfind(':')));
    }
  }
  std::erase_if(paths, [](const std::string& path) { return !is_source_file(path); });
  return paths;
}

// snapshots.json is a tree of folders whose leaves name the copies.
void write_snapshots(const std::set<std::string>& paths, const std::string& folder) {
  write_json_object(join_path(folder, "snapshots.json"), [&](JsonWriter& json) {
    std::vector<std::string_view> open;
    size_t number = 0;
    for (const std::string& path : paths) {
      std::vector<std::string_view> parts = split(path, "/");
      if (path.starts_with('/')) parts.insert(parts.begin(), "/");
      const std::string_view name = parts.back();
      parts.pop_back();
      const size_t shared =
          std::mismatch(open.begin(), open.end(), parts.begin(), parts.end()).first - open.begin();
      for (; open.size() > shared; open.pop_back()) json.end_object();
      while (open.size() < parts.size())
        json.key(open.emplace_back(parts[open.size()])).begin_object();
      const std::string copy = fmt::format("source_{}_{}", number++, name);
      write_file(join_path(folder, copy), read_file(path));
      json.field(name, copy);
    }
    for (; !open.empty(); open.pop_back()) json.end_object();
  });
}

}  // namespace

std::string CodeTable::Row::text() const {
  return line != nullptr ? line->text : "; " + function->name;
}

std::string CodeTable::Row::source() const {
  if (line != nullptr) return line->source;
  const std::string readable = demangle(function->name);
  return readable != function->name ? readable : "";
}

CodeTable::CodeTable(const std::vector<const threadtrace::CodeFunction*>& functions,
                     const threadtrace::Totals& totals) {
  for (const threadtrace::CodeFunction* function : functions) {
    const uint64_t id = function->code_object_id;
    if (!function->name.empty())
      rows_.push_back({{function->lines[0].address, id}, function, nullptr});
    for (const threadtrace::CodeLine& line : function->lines) {
      Row& row = rows_.emplace_back(Row{{line.address, id}, function, &line});
      const auto cost = totals.costs.find({id, line.address});
      if (cost != totals.costs.end()) row.cost = cost->second;
    }
  }
}

void CodeTable::add_row_for_unplaced() {
  static const threadtrace::CodeFunction nowhere{0, "not placed: trap handler or unknown code"};
  rows_.push_back({{}, &nowhere, nullptr});
}

std::optional<size_t> CodeTable::row_of(threadtrace::PcKey pc) const {
  const auto after = std::partition_point(rows_.begin(), rows_.end(), [&](const Row& row) {
    return threadtrace::key_of(row.pc) <= pc;
  });
  if (after == rows_.begin() || threadtrace::key_of(after[-1].pc) != pc) return std::nullopt;
  return after - rows_.begin() - 1;
}

std::string kernel_name(threadtrace::Program& program, threadtrace::Pc entry) {
  const std::string name = program.function_name(entry);
  return name.empty() ? fmt::format("{} / {:#x}", entry.code_object_id, entry.address)
                      : demangle(name);
}

void write_stats_csv(const CodeTable& table, const std::string& path) {
  OutputFile file(path);
  CsvWriter csv([&file](std::string_view row) { file.write(row); }, CsvWriter::Quoting::kAllText);
  csv.row("CodeObj", "Vaddr", "Instruction", "Hitcount", "Latency", "Stall", "Idle", "Source");
  for (const Row& row : table.rows()) {
    const auto& [hits, latency, stall, idle] = row.cost;
    csv.row(row.pc.code_object_id, row.pc.address, row.text(), hits, latency, stall, idle,
            row.source());
  }
  file.commit();
}

void write_code_json(const CodeTable& table, threadtrace::Program& program,
                     const std::string& folder) {
  const std::set<std::string> sources = source_files(table);
  write_json_object(join_path(folder, "code.json"), [&](JsonWriter& json) {
    size_t number = 0;
    json.key("code");
    if (table.rows().empty()) {
      json.null();
    } else {
      json.array(table.rows(), [&](const Row& row) {
        const auto& [hits, latency, stall, idle] = row.cost;
        write_json_row(json, row.text(), 0, number++, row.source(), row.pc.code_object_id,
                       row.pc.address, hits, latency, stall, idle);
      });
    }
    json.field("header", "ISA, _, LineNumber, Source, Codeobj, Vaddr, Hit, Latency, Stall, Idle");
    json.field("version", kViewerVersion);
    write_funcmaps(json, table, program);
  });
  if (!sources.empty()) write_snapshots(sources, folder);
}

}  // namespace waveprof::formats
