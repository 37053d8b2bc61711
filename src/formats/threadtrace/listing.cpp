#include "formats/threadtrace/listing.h"

#include <simdjson.h>

#include <algorithm>

#include "base/replacement.h"
#include "base/text.h"
#include "formats/io/csv_reader.h"
#include "formats/io/input_file.h"

namespace waveprof::formats {
namespace {

using threadtrace::CodeFunction;
using threadtrace::CodeLine;
using threadtrace::Funcmap;
using threadtrace::PcKey;

constexpr uint32_t kShortestInstruction = 4;
constexpr uint32_t kLongestInstruction = 20;

// Takes rows in any order: a spreadsheet's user may have sorted them by latency.
class ListingBuilder {
 public:
  void add(uint64_t code_object_id, CodeLine&& line) {
    const PcKey key{code_object_id, line.address};
    if (line.text.starts_with(';')) {
      const std::string_view name = trim(std::string_view(line.text).substr(1));
      if (!name.starts_with("label") && !name.starts_with(".L")) names_.try_emplace(key, name);
    } else if (!line.text.empty() && !line.text.starts_with("label")) {
      lines_.try_emplace(key, std::move(line));
    }
  }

  void add_to(threadtrace::Program& program) {
    CodeFunction function;
    for (auto& [key, line] : lines_) {
      const auto name = names_.find(key);
      const bool same_object = !function.lines.empty() && function.code_object_id == key.first;
      if (same_object) measure(function.lines.back(), key.second);
      if (!same_object || name != names_.end()) {
        finish(function, program);
        function = {key.first, name != names_.end() ? name->second : ""};
      }
      function.lines.push_back(std::move(line));
    }
    finish(function, program);
  }

 private:
  // A gap too long for one instruction is rows that are missing, which no wave may step over.
  static void measure(CodeLine& line, uint64_t next_address) {
    const uint64_t gap = next_address - line.address;
    if (line.size == 0) line.size = gap <= kLongestInstruction ? gap : kShortestInstruction;
  }

  static void finish(CodeFunction& function, threadtrace::Program& program) {
    if (function.lines.empty()) return;
    if (function.lines.back().size == 0) function.lines.back().size = kShortestInstruction;
    program.add_listed(std::move(function));
  }

  std::map<PcKey, CodeLine> lines_;
  std::map<PcKey, std::string> names_;
};

void read_csv(const std::string& path, ListingBuilder& builder) {
  constexpr std::string_view kKnown[] = {"Vaddr", "Instruction"};
  CsvFile file(path, kKnown);
  const int code_object = file.require("CodeObj");
  const int address = file.require("Vaddr");
  const int text = file.require("Instruction");
  const int size = file.find("Size");
  const int source = file.find("Source");
  file.for_each_row([&](const CsvRows& row) {
    const uint64_t bytes = row.integer_or(size, 0);
    if (bytes > kLongestInstruction) row.fail_expected(size, "an instruction's size in bytes");
    builder.add(row.integer(code_object),
                {row.integer(address), static_cast<uint32_t>(bytes),
                 std::string(trim(row.text(text))), std::string(row.text(source))});
  });
}

std::string text_at(simdjson::dom::element row, size_t index) {
  return std::string(row.at(index).get_string().value());
}

uint64_t number_at(simdjson::dom::element row, size_t index) {
  return row.at(index).get_uint64().value();
}

void read_code_json(const std::string& path, ListingBuilder& builder,
                    threadtrace::Program& program) {
  simdjson::dom::parser parser;
  const simdjson::dom::object document = parser.parse(read_input(path)).get_object().value();
  const auto for_each_row = [&](std::string_view table, const auto& visit) {
    const auto rows = document[table];
    if (rows.error() == simdjson::NO_SUCH_FIELD || rows.is_null()) return;
    const simdjson::dom::array array = rows.get_array().value();
    for (const simdjson::dom::element row : array) visit(row);
  };
  if (document["code"].error() != simdjson::SUCCESS)
    fail("{} is not a code.json: it has no \"code\"", path);
  for_each_row("code", [&](simdjson::dom::element row) {
    builder.add(number_at(row, 4), {number_at(row, 5), 0, text_at(row, 0), text_at(row, 3)});
  });
  std::map<uint64_t, Funcmap> funcmaps;
  for_each_row("sqtt_funcmap", [&](simdjson::dom::element row) {
    funcmaps[number_at(row, 0)].add({text_at(row, 2)[0], static_cast<uint32_t>(number_at(row, 1)),
                                     text_at(row, 3), text_at(row, 4)});
  });
  for_each_row("sqtt_funcmap_layout", [&](simdjson::dom::element row) {
    funcmaps[number_at(row, 0)].set_clock_layout(number_at(row, 1), number_at(row, 2));
  });
  for_each_row("sqtt_funcmap_payloads", [&](simdjson::dom::element row) {
    funcmaps[number_at(row, 0)].payload_counts[number_at(row, 1)] = number_at(row, 2);
  });
  for (auto& [id, funcmap] : funcmaps) program.add_funcmap(id, std::move(funcmap));
}

}  // namespace

void read_listing(const std::string& path, threadtrace::Program& program) {
  protect_input(path);
  ListingBuilder builder;
  if (trim(read_input_head(path, 256)).starts_with('{')) {
    try {
      read_code_json(path, builder, program);
    } catch (const simdjson::simdjson_error& error) {
      fail("{} is not a code.json: {}", path, error.what());
    }
  } else {
    read_csv(path, builder);
  }
  builder.add_to(program);
}

}  // namespace waveprof::formats
