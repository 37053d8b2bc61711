#pragma once

#include <string>
#include <vector>

#include "formats/importer.h"
#include "formats/io/csv_reader.h"

namespace waveprof::formats {

// What a CSV file of AMD's holds. Those of one run are read in this order.
enum class CsvKind {
  kAgents,
  kThreads,  // only waveprof writes this one
  kApiCalls,
  kKernels,
  kCounters,  // gives the dispatches that the kernel trace lacks
  kCopies,
  kScratch,
  kAllocations,
  kPcSamples,
  kLegacy,  // rocprof v1 and v2
  // These are not read.
  kStatistics,
  kPivoted,
  kStreamedCounters,
  kUnknown,
};

// The columns by which the header of any of these kinds is found.
std::span<const std::string_view> telling_columns();
CsvKind kind_of(const CsvFile& file);

// An attribute of a device: what the counter file calls it, such as "Agent 2" or "4".
inline constexpr std::string_view kAgentLabel = "agent_label";

struct CsvInput {
  CsvKind kind;
  std::string path;
};

// Reads the files that one rocprofv3 process wrote. Their paths start with `prefix`.
void read_rocprof_csv(std::vector<CsvInput> files, const std::string& prefix, Importer& importer);

}  // namespace waveprof::formats
