// Where the traced waves of a dispatch spent their cycles. All figures are sums over those waves.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace waveprof::formats {
struct DecodedDispatch;
struct DecodedTraces;
}  // namespace waveprof::formats

namespace waveprof::model {
struct ResultTable;
}

namespace waveprof::analysis {

// Cycles during which the SIMD was busy with other work.
struct HiddenCycles {
  uint64_t idle = 0;
  uint64_t stall = 0;
  uint64_t issue = 0;

  uint64_t total() const { return idle + stall + issue; }
  HiddenCycles& operator+=(const HiddenCycles& more) {
    return *this = {idle + more.idle, stall + more.stall, issue + more.issue};
  }
};

struct WaveCycles {
  uint64_t hits = 0;
  uint64_t latency = 0;  // includes the stall, and the time that a wait lasts
  uint64_t stall = 0;
  uint64_t idle = 0;    // before the instruction, since the one before it
  HiddenCycles hidden;  // zero unless asked for

  uint64_t total() const { return latency + idle; }
};

struct TracedInstruction {
  uint64_t code_object_id = 0;
  uint64_t address = 0;
  std::string text;
  std::string source;  // "file:line", then " -> file:line" for each inlined call; or ""
  WaveCycles cycles;
};

using TracedOperations = std::vector<const TracedInstruction*>;

inline std::string_view mnemonic_of(std::string_view instruction) {
  // NVIDIA writes a predicate, such as @!P0, in front.
  if (instruction.starts_with('@')) instruction.remove_prefix(instruction.find(' ') + 1);
  return instruction.substr(0, instruction.find(' '));
}

struct TracedSourceLine {
  std::string source;
  WaveCycles cycles;
};

// Indices are into ThreadTraceSummary::instructions.
struct TracedWait {
  struct Operation {
    size_t instruction = 0;
    uint64_t count = 0;
  };

  size_t instruction = 0;
  std::vector<Operation> waited_for;  // in order of address
};

// A scope or point that the kernel marks. These are from all waves, traced or not.
struct TracedMarker {
  std::string name;
  uint64_t count = 0;
  uint64_t cycles = 0;
  uint64_t self_cycles = 0;
};

// A memory operation whose lanes' addresses were traced.
struct TracedAccess {
  std::string name;
  std::string source;
  uint64_t count = 0;
  // Summed over the times that it ran.
  uint64_t lanes = 0;
  uint64_t cache_lines = 0;
  std::optional<int64_t> stride;  // in bytes from lane to lane, if that is always the same
};

struct ThreadTraceSummary {
  std::string name;  // of its output files
  uint64_t dispatch = 0;
  std::vector<std::string> kernels;  // with the most waves first
  int generation = 0;                // 9 for gfx9, and so on
  uint64_t shader_engines = 0;
  uint64_t waves = 0;
  uint64_t traced_waves = 0;
  uint64_t duration = 0;  // in cycles, from the first wave's start to the last one's end
  uint64_t unplaced = 0;  // executions that could not be tied to an instruction
  WaveCycles cycles;
  bool has_hidden_cycles = false;
  std::string why_empty;  // when no wave was traced: the reason, and what to change
  // Each with the most cycles first.
  std::vector<TracedInstruction> instructions;  // those that ran
  std::vector<TracedSourceLine> source_lines;
  std::vector<TracedWait> waits;
  std::vector<TracedMarker> markers;
  std::vector<TracedAccess> addresses;  // with the most cache lines first

  // What `wait` waited for, in groups of one mnemonic.
  std::vector<TracedOperations> by_mnemonic(const TracedWait& wait) const;
  // They refer to this summary. Without `lists_every_operation`, people see the operations of a
  // long wait in groups.
  std::vector<model::ResultTable> tables(bool lists_every_operation) const;
};

struct ThreadTraceAnalysis {
  std::vector<ThreadTraceSummary> dispatches;
  std::vector<std::string> warnings;
};

// Hidden latency decodes the streams again, and keeps all steps of one in memory.
ThreadTraceSummary summarize(const formats::DecodedDispatch& dispatch, bool with_hidden_latency);
ThreadTraceAnalysis analyze_thread_traces(const formats::DecodedTraces& traces,
                                          bool with_hidden_latency = false);

}  // namespace waveprof::analysis
