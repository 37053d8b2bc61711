// The columns of a traced dispatch's tables.
#include <fmt/core.h>

#include "analysis/threadtrace/thread_trace.h"
#include "base/files.h"
#include "base/text.h"
#include "model/result_table.h"

namespace waveprof::analysis {
namespace {

using enum model::Unit;
using model::Columns;
using model::make_table;
using model::ResultTable;

constexpr size_t kOperationsListed = 4;

double share(uint64_t part, uint64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

std::string without_folders(std::string_view source) {
  const std::string chain = replace_all(source, " -> ", "\n");
  std::vector<std::string> places;
  for (const std::string_view place : split(chain, "\n")) places.push_back(file_name(place));
  return join(places, " -> ");
}

// The tables' rows differ, but share columns. So these functions add columns to any `Row`, and
// are told how to get from it to its cycles or its instruction.

template <class Row>
void add_cycles(Columns<Row>& columns, const ThreadTraceSummary& summary, auto cycles_of,
                bool in_detail) {
  const auto count = [=](auto member) {
    return [=](const Row& row) { return std::invoke(cycles_of, row).*member; };
  };
  const auto hidden = [=](auto member) {
    return [=](const Row& row) { return std::invoke(cycles_of, row).hidden.*member; };
  };
  const auto share_of_all = [=, all = summary.cycles.total()](const Row& row) {
    return share(std::invoke(cycles_of, row).total(), all);
  };
  const auto share_hidden = [=](const Row& row) {
    const WaveCycles& cycles = std::invoke(cycles_of, row);
    return share(cycles.hidden.total(), cycles.total());
  };
  const auto detail = [=](const char* heading) { return in_detail ? heading : ""; };
  columns.emplace_back("", "Share", kShare, share_of_all);
  columns.emplace_back("hits", "Hits", kCount, count(&WaveCycles::hits));
  columns.emplace_back("latency", detail("Latency"), kCount, count(&WaveCycles::latency));
  columns.emplace_back("stall", detail("Stall"), kCount, count(&WaveCycles::stall));
  columns.emplace_back("idle", detail("Idle"), kCount, count(&WaveCycles::idle));
  if (!summary.has_hidden_cycles) return;
  columns.emplace_back("", detail("Hidden"), kShare, share_hidden);
  columns.emplace_back("hidden_idle", "", kCount, hidden(&HiddenCycles::idle));
  columns.emplace_back("hidden_stall", "", kCount, hidden(&HiddenCycles::stall));
  columns.emplace_back("hidden_issue", "", kCount, hidden(&HiddenCycles::issue));
}

struct PlaceHeadings {
  const char* text = "";
  model::Unit unit_of_text = kName;
  const char* source = "";
};

template <class Row>
void add_place(Columns<Row>& columns, auto instruction_of, PlaceHeadings headings) {
  const auto field = [=](auto member) {
    return [=](const Row& row) { return instruction_of(row).*member; };
  };
  const auto source = [=](const Row& row) { return without_folders(instruction_of(row).source); };
  columns.emplace_back("code_object", "", kPlain, field(&TracedInstruction::code_object_id));
  columns.emplace_back("address", "Address", kAddress, field(&TracedInstruction::address));
  columns.emplace_back("text", headings.text, headings.unit_of_text,
                       field(&TracedInstruction::text));
  columns.emplace_back("source", headings.source, kName, field(&TracedInstruction::source), 0,
                       source);
}

ResultTable instruction_table(const ThreadTraceSummary& summary) {
  Columns<TracedInstruction> columns;
  add_cycles(columns, summary, &TracedInstruction::cycles, true);
  add_place(columns, std::identity(),
            {.text = "Instruction", .source = summary.source_lines.empty() ? "" : "Source"});
  return make_table<TracedInstruction>("instructions", "Hottest instructions", summary.instructions,
                                       columns);
}

ResultTable source_line_table(const ThreadTraceSummary& summary) {
  using Row = TracedSourceLine;
  const auto source = [](const Row& row) { return without_folders(row.source); };
  Columns<Row> columns{{"source", "Source", kName, &Row::source, 0, source}};
  add_cycles(columns, summary, &Row::cycles, true);
  return make_table<Row>("source_lines", "Hottest source lines", summary.source_lines, columns);
}

// A line for each operation. Many are told by kind, with the addresses of the first and the last.
std::string describe_operations(const ThreadTraceSummary& summary, const TracedWait& wait,
                                bool lists_every_operation) {
  std::vector<TracedOperations> groups;
  if (!lists_every_operation && wait.waited_for.size() > kOperationsListed) {
    groups = summary.by_mnemonic(wait);
  } else {
    for (const TracedWait::Operation& operation : wait.waited_for) {
      groups.push_back({&summary.instructions[operation.instruction]});
    }
  }
  std::vector<std::string> lines;
  for (const TracedOperations& group : groups) {
    const TracedInstruction& first = *group[0];
    const std::string source = first.source.empty() ? "" : "  " + without_folders(first.source);
    lines.push_back(
        printable(group.size() == 1
                      ? fmt::format("{:#x} {}{}", first.address, first.text, source)
                      : fmt::format("{:#x} to {:#x}: {} x {}", first.address, group.back()->address,
                                    group.size(), mnemonic_of(first.text))));
  }
  return join(lines, "\n");
}

ResultTable wait_table(const ThreadTraceSummary& summary, bool lists_every_operation) {
  const auto instruction_of = [&summary](const auto& row) -> const TracedInstruction& {
    return summary.instructions[row.instruction];
  };
  const auto cycles_of = [=](const TracedWait& wait) { return instruction_of(wait).cycles; };
  const auto cycles_each = [=](const TracedWait& wait) {
    return cycles_of(wait).latency / cycles_of(wait).hits;
  };

  using Operation = TracedWait::Operation;
  Columns<Operation> of_operation;
  add_place(of_operation, instruction_of, {});
  of_operation.emplace_back("count", "", kCount, &Operation::count);
  const auto operations = [of_operation](const TracedWait& wait) {
    return make_table<Operation>("", "", wait.waited_for, of_operation);
  };
  const auto description = [&summary, lists_every_operation](const TracedWait& wait) {
    return describe_operations(summary, wait, lists_every_operation);
  };

  Columns<TracedWait> columns;
  add_cycles(columns, summary, cycles_of, false);
  columns.emplace_back("", "Cycles each", kCount, cycles_each);
  add_place(columns, instruction_of, {"Wait", kWord});
  columns.emplace_back("waited_for", "Waited for", kName, operations, model::kSeveralLines,
                       description);
  return make_table<TracedWait>("waits", "Waits for memory", summary.waits, columns);
}

ResultTable marker_table(const ThreadTraceSummary& summary) {
  using Row = TracedMarker;
  return make_table<Row>("markers", "Markers", summary.markers,
                         {{"name", "Name", kKernelName, &Row::name},
                          {"count", "Count", kCount, &Row::count},
                          {"cycles", "Cycles", kCount, &Row::cycles},
                          {"self_cycles", "Self cycles", kCount, &Row::self_cycles}});
}

ResultTable address_table(const ThreadTraceSummary& summary) {
  using Row = TracedAccess;
  const auto each = [](uint64_t Row::* total) {
    return [=](const Row& row) {
      return row.*total == 0 ? "-" : fmt::format("{:.1f}", share(row.*total, row.count));
    };
  };
  const auto stride = [](const Row& row) { return row.stride ? std::to_string(*row.stride) : "-"; };
  const auto source = [](const Row& row) { return without_folders(row.source); };
  return make_table<Row>(
      "addresses", "Addresses", summary.addresses,
      {{"name", "Operation", kWord, &Row::name},
       {"count", "Count", kCount, &Row::count},
       {"lanes", "Lanes each", kCount, &Row::lanes, 0, each(&Row::lanes)},
       {"cache_lines", "Cache lines each", kCount, &Row::cache_lines, 0, each(&Row::cache_lines)},
       {"stride", "Stride", kCount, &Row::stride, 0, stride},
       {"source", "Source", kName, &Row::source, 0, source}});
}

}  // namespace

std::vector<ResultTable> ThreadTraceSummary::tables(bool lists_every_operation) const {
  return {instruction_table(*this), source_line_table(*this),
          wait_table(*this, lists_every_operation), marker_table(*this), address_table(*this)};
}

}  // namespace waveprof::analysis
