#include "analysis/threadtrace/thread_trace.h"

#include <algorithm>

#include "analysis/threadtrace/hidden_latency.h"
#include "base/text.h"
#include "formats/threadtrace/decoded_trace.h"

namespace waveprof::analysis {
namespace {

using formats::DecodedDispatch;
using threadtrace::PcKey;

void add(WaveCycles& sum, const WaveCycles& more) {
  sum.hits += more.hits;
  sum.latency += more.latency;
  sum.stall += more.stall;
  sum.idle += more.idle;
  sum.hidden += more.hidden;
}

template <class Item, class Key>
void sort_largest_first(std::vector<Item>& items, Key key) {
  std::stable_sort(items.begin(), items.end(),
                   [&](const Item& a, const Item& b) { return key(a) > key(b); });
}

std::vector<TracedInstruction> list_instructions(const DecodedDispatch& dispatch,
                                                 std::map<PcKey, HiddenCycles> hidden) {
  std::vector<TracedInstruction> instructions;
  for (const formats::CodeTable::Row& row : dispatch.code.rows()) {
    const auto& [hits, latency, stall, idle] = row.cost;
    if (hits == 0) continue;
    instructions.push_back({row.pc.code_object_id,
                            row.pc.address,
                            row.text(),
                            row.source(),
                            {hits, latency, stall, idle, hidden[threadtrace::key_of(row.pc)]}});
  }
  sort_largest_first(instructions, [](const TracedInstruction& i) { return i.cycles.total(); });
  return instructions;
}

std::vector<TracedSourceLine> list_source_lines(
    const std::vector<TracedInstruction>& instructions) {
  std::map<std::string_view, WaveCycles> by_source;
  for (const TracedInstruction& instruction : instructions) {
    if (!instruction.source.empty()) add(by_source[instruction.source], instruction.cycles);
  }
  std::vector<TracedSourceLine> lines;
  lines.reserve(by_source.size());
  for (const auto& [source, cycles] : by_source) lines.push_back({std::string(source), cycles});
  sort_largest_first(lines, [](const TracedSourceLine& line) { return line.cycles.total(); });
  return lines;
}

std::vector<TracedWait> list_waits(const threadtrace::Totals& totals,
                                   const std::vector<TracedInstruction>& instructions) {
  std::map<PcKey, size_t> indices;
  for (size_t i = 0; i < instructions.size(); ++i) {
    indices[{instructions[i].code_object_id, instructions[i].address}] = i;
  }
  std::vector<TracedWait> waits;
  for (const auto& [pc, operations] : totals.waited_for) {
    TracedWait& wait = waits.emplace_back(TracedWait{indices.at(pc)});
    for (const auto& [operation, count] : operations)
      wait.waited_for.push_back({indices.at(operation), count});
  }
  std::sort(waits.begin(), waits.end(),
            [](const auto& a, const auto& b) { return a.instruction < b.instruction; });
  return waits;
}

std::vector<TracedAccess> list_addresses(const threadtrace::Totals& totals) {
  std::vector<TracedAccess> accesses;
  accesses.reserve(totals.addresses.size());
  for (const auto& [operation, pattern] : totals.addresses) {
    accesses.push_back({operation.first, operation.second, pattern.count, pattern.lanes,
                        pattern.cache_lines, pattern.stride()});
  }
  sort_largest_first(accesses, [](const TracedAccess& access) {
    return std::pair(access.cache_lines, access.count);
  });
  return accesses;
}

std::vector<std::string> list_kernels(const DecodedDispatch& dispatch) {
  const auto& counts = dispatch.totals.waves_by_kernel;
  std::vector<std::pair<PcKey, uint64_t>> kernels(counts.begin(), counts.end());
  sort_largest_first(kernels, [](const auto& kernel) { return kernel.second; });
  std::vector<std::string> names;
  for (const auto& [entry, waves] : kernels) {
    if (entry == PcKey{}) continue;
    const threadtrace::Pc pc{entry.second, entry.first};
    const std::string name = dispatch.program->function_name(pc);
    names.push_back(name.empty() ? "the kernel at " + threadtrace::describe(pc) : demangle(name));
  }
  return names;
}

std::string explain_empty(const DecodedDispatch& dispatch, uint64_t waves) {
  if (waves == 0) {
    return "No wave ran on the traced shader engines. A small dispatch uses only a few of them: "
           "trace more with --att-shader-engine-mask, or launch more workgroups.";
  }
  const threadtrace::StreamHeader& header = dispatch.streams[0].summary.header;
  const bool is_cdna = header.generation == 9;
  const char* unit = is_cdna ? "CU" : "WGP";
  if (dispatch.totals.busy_cus.contains(header.target_cu)) {
    return fmt::format(
        "Waves ran on the target {} {}, but the trace has none of their instructions: they ran on "
        "other SIMDs (see --att-simd-select), or instruction tokens were turned off.",
        unit, header.target_cu);
  }
  std::vector<std::string> busy;
  for (const uint8_t cu : dispatch.totals.busy_cus) {
    if (is_cdna || cu < ROCPROFILER_TRACE_DECODER_CU_SA_MASK) busy.push_back(std::to_string(cu));
  }
  return fmt::format(
      "No wave ran on the target {0} {1}, which is the only one whose instructions are traced. The "
      "dispatch is too small to reach it, or it is fused off on this chip. {2}",
      unit, header.target_cu,
      busy.empty()
          ? "Launch more workgroups."
          : fmt::format(
                "Waves ran on {} {}: choose one with --att-target-cu, or launch more workgroups.",
                unit, join(busy, ", ")));
}

}  // namespace

std::vector<TracedOperations> ThreadTraceSummary::by_mnemonic(const TracedWait& wait) const {
  std::vector<TracedOperations> groups;
  for (const TracedWait::Operation& operation : wait.waited_for) {
    const TracedInstruction& instruction = instructions[operation.instruction];
    auto group = std::find_if(groups.begin(), groups.end(), [&](const TracedOperations& members) {
      return mnemonic_of(members[0]->text) == mnemonic_of(instruction.text);
    });
    if (group == groups.end()) group = groups.emplace(group);
    group->push_back(&instruction);
  }
  return groups;
}

ThreadTraceSummary summarize(const DecodedDispatch& dispatch, bool with_hidden_latency) {
  const threadtrace::Totals& totals = dispatch.totals;
  ThreadTraceSummary summary{
      .name = dispatch.name,
      .dispatch = dispatch.dispatch,
      .kernels = list_kernels(dispatch),
      .generation = dispatch.generation(),
      .shader_engines = dispatch.streams.size(),
      .traced_waves = totals.traced_waves,
      .duration = static_cast<uint64_t>(std::max<int64_t>(totals.last_time - totals.first_time, 0)),
      .unplaced = totals.unplaced_steps,
      .has_hidden_cycles = with_hidden_latency};
  for (const auto& [kernel, waves] : totals.waves_by_kernel) summary.waves += waves;
  if (totals.traced_waves == 0) summary.why_empty = explain_empty(dispatch, summary.waves);

  summary.instructions =
      list_instructions(dispatch, with_hidden_latency ? find_hidden_latency(dispatch)
                                                      : std::map<PcKey, HiddenCycles>());
  for (const TracedInstruction& instruction : summary.instructions)
    add(summary.cycles, instruction.cycles);
  summary.source_lines = list_source_lines(summary.instructions);
  summary.waits = list_waits(totals, summary.instructions);
  for (const auto& [name, cost] : totals.scopes) {
    summary.markers.push_back({name, cost.count, cost.cycles, cost.self_cycles});
  }
  sort_largest_first(summary.markers, [](const TracedMarker& marker) {
    return std::pair(marker.cycles, marker.count);
  });
  summary.addresses = list_addresses(totals);
  return summary;
}

ThreadTraceAnalysis analyze_thread_traces(const formats::DecodedTraces& traces,
                                          bool with_hidden_latency) {
  ThreadTraceAnalysis result{.warnings = traces.warnings};
  for (const DecodedDispatch& dispatch : traces.dispatches) {
    result.dispatches.push_back(summarize(dispatch, with_hidden_latency));
  }
  return result;
}

}  // namespace waveprof::analysis
