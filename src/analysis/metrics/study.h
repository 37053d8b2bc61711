// A workload made ready for analysis: its dispatches, its chip's metrics and facts, and the
// user's choice among them. Tables, verdicts and explanations are all computed from one.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "analysis/metrics/catalogue.h"
#include "formats/workload/workload.h"
#include "trace/workload/open_workload.h"

namespace waveprof::metrics {

using RowList = std::vector<uint32_t>;  // rows of the dispatch table, ascending

enum class NormalUnit { kKernel, kWave, kCycle, kSecond };
enum class Averaging { kRatioOfSums, kPerDispatch };

// Empty lists select everything.
struct Selection {
  std::vector<std::string> kernels;     // places in the top kernels
  std::vector<std::string> dispatches;  // ids, "a:b" or ">n"
  std::vector<std::string> gpus;
  std::vector<std::string> operators;  // globs over an operator's name or path
};

struct StudyOptions {
  // Which counters are read: those for none of the metrics, the overview, `blocks` too, or all.
  enum class Depth { kDispatches, kOverview, kBlocks, kEverything };

  Depth depth = Depth::kOverview;
  std::vector<std::string> blocks;
  Selection selection;
  NormalUnit normal_unit = NormalUnit::kKernel;
  Averaging averaging = Averaging::kRatioOfSums;
  std::string time_unit = "ns";
  std::string corrections;  // "name:value,...", in place of what sysinfo.csv says
  formats::MetricFiles user_metrics;
  // PC samples are read for block 21, or whatever the blocks are.
  enum class Samples { kNone, kIfShown, kAlways } samples = Samples::kNone;
};

// Times are in nanoseconds.
struct TopKernel {
  std::string name;         // as people write it
  std::string stored_name;  // which the tables and the database keep, as rocprof-compute does
  RowList rows;
  double total = 0;
  double mean = 0;
  double median = 0;
  double share = 0;  // of all kernels' time; NaN if that is 0
  bool selected = true;
};

struct Study {
  StudyOptions options;
  formats::Workload workload;
  trace::SampledKernels samples;
  Catalogue catalogue;  // empty at Depth::kDispatches, and without counters
  Facts facts;
  Facts filled_facts;              // those of them that come from the table of chips
  std::vector<Block> blocks;       // those asked for
  std::vector<TopKernel> kernels;  // longest first; the place is the id that -k takes
  RowList rows;                    // the selected dispatches
  std::set<const formats::Column*> columns_with_gaps;
  std::vector<std::string> zero_counters;  // 0 in every dispatch
  std::vector<std::string> notes;          // facts that were filled in
  std::vector<std::string> warnings;       // why figures may mislead

  bool has_metrics() const { return catalogue.architecture != nullptr; }
  const TopKernel* find_kernel(std::string_view name) const;  // or null
  // The rows that metrics can use.
  RowList measured(const RowList& dispatch_rows) const;
  double nanoseconds_per_time_unit() const;
};

// It may have no dispatches.
Study make_study(trace::OpenWorkload opened, const StudyOptions& options = {});

}  // namespace waveprof::metrics
