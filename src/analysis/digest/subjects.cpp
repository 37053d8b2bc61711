#include "analysis/digest/subjects.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/summary/model_rows.h"
#include "analysis/user_code.h"
#include "base/files.h"

namespace waveprof::analysis {
namespace {

using model::ResultColumn;

std::string text_in(const ResultColumn& column, size_t row) {
  const model::Cell cell = column.cell(row);
  const auto* text = std::get_if<std::string>(&cell);
  return text != nullptr ? *text : "";
}

std::string subject_of_process(uint64_t pid, std::string_view host) {
  return fmt::format("process {}\t{}", pid, host);
}

std::string subject_of_rank(uint64_t rank) {
  return fmt::format("rank {}", rank);
}

}  // namespace

std::string subject_of_row(const model::ResultTable& table, size_t row) {
  const auto column = [&](std::string_view key) {
    return std::ranges::find(table.columns, key, &ResultColumn::key);
  };
  const auto number = [&](std::string_view key) {
    return std::get<uint64_t>(column(key)->cell(row));
  };
  if (table.name == "ranks") return subject_of_rank(number("rank"));
  if (table.name == "by_process") {
    return subject_of_process(number("pid"), text_in(*column("host"), row));
  }
  auto names = column("name");
  if (names == table.columns.end()) {
    names = std::ranges::find_if(table.columns, &ResultColumn::is_name);
  }
  if (names == table.columns.end()) return "";
  std::string subject = text_in(*names, row);
  if (table.name == "operators") {
    subject += "\t" + text_in(*column("shapes"), row) + "\t" + text_in(*column("dtypes"), row);
  } else if (table.name == "functions") {
    // A native function's row names only a library, and stands for its copies in others too.
    const std::string module = text_in(*column("module"), row);
    if (module.find('/') != std::string::npos) subject += "\t" + module;
  } else if (table.name == "memory_owners") {
    // An owner's name is a description, which nothing else has.
    for (const std::string_view key : {"module", "line"}) {
      if (std::string place = text_in(*column(key), row); !place.empty()) return place;
    }
  }
  return subject;
}

std::string subject_of_operator(std::string_view name, const trace::Arguments& arguments) {
  const WorkRow row = operator_row(name, arguments);
  return fmt::format("{}\t{}\t{}", row.name, row.shapes, row.dtypes);
}

std::string subject_of_function(const model::Catalog& catalog, const model::Frame& frame) {
  const bool has_file = is_managed(frame) && is_set(frame.file);
  return fmt::format(
      "{}\t{}", catalog[frame.function],
      has_file ? std::string(catalog[frame.file]) : file_name(catalog[frame.module]));
}

std::vector<std::string> subjects_of_process(const model::Catalog& catalog, model::ProcessId id) {
  const model::Process& process = catalog[id];
  std::vector<std::string> subjects{subject_of_process(process.pid, catalog[process.host])};
  if ((process.flags & model::Process::kRanked) != 0) {
    subjects.push_back(subject_of_rank(process.rank));
  }
  return subjects;
}

}  // namespace waveprof::analysis
