// A kernel's instructions with their cost, from a thread trace or from PC samples.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/metrics/hotspots.h"
#include "analysis/threadtrace/thread_trace.h"

namespace waveprof::analysis {

struct ListedInstruction {
  uint64_t code_object = 0;
  uint64_t address = 0;
  std::string text;
  std::string source;  // "file:line"
  uint64_t cost = 0;
  std::string remark;
};

struct Listing {
  std::string title;
  std::string unit;                                // of the costs
  std::vector<ListedInstruction> instructions;     // by address
  std::map<std::string, std::string> source_text;  // by "file:line"; the command adds it
};

Listing listing_of(const ThreadTraceSummary& dispatch);
Listing listing_of(const metrics::KernelHotspots& kernel);

}  // namespace waveprof::analysis
