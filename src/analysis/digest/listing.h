// A kernel's instructions with their cost, from a thread trace or from PC samples.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/metrics/hotspots.h"
#include "analysis/threadtrace/thread_trace.h"
#include "formats/source_lines.h"

namespace waveprof::analysis {

struct ListedInstruction {
  uint64_t code_object = 0;
  uint64_t address = 0;
  std::string text;
  std::string source;  // "file:line"
  uint64_t cost = 0;
  std::string remark;
  std::vector<size_t> waits_for;  // places among the listing's instructions
};

struct Listing {
  std::string title;
  std::string kernel;
  std::string unit;            // of the costs
  std::string remark_heading;  // what the instructions' remarks are
  std::string about_links;     // how those from waits were inferred, or why there are none
  // These three include the instructions that were left out for want of room.
  size_t instruction_count = 0;
  uint64_t cost = 0;
  std::map<std::string, uint64_t> cost_of_line;  // by "file:line"

  std::vector<ListedInstruction> instructions;  // by address
  formats::SourceLines source;                  // the command adds it
};

Listing listing_of(const ThreadTraceSummary& dispatch);
Listing listing_of(const metrics::KernelHotspots& kernel);

}  // namespace waveprof::analysis
