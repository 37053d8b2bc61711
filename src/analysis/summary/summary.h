// Where the time of a trace went. Every figure can be merged with another summary's, so that
// summarizing a job's parts separately gives the same result as summarizing them together.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/memory/memory_rows.h"
#include "analysis/summary/gpu_rows.h"
#include "model/sink.h"
#include "model/tally.h"

namespace waveprof::model {
struct ResultTable;
}

namespace waveprof::analysis {

// The durations of everything with one name.
struct Timing {
  std::string name;
  model::Durations durations;
  model::Domain domain{};    // of a span
  uint64_t bytes = 0;        // of copies
  uint64_t gpu_ns = 0;       // of ranges: the kernels launched inside; of calls, copies too
  uint64_t self_ns = 0;      // of calls: without the calls that they made
  uint64_t repeated_ns = 0;  // of ranges and calls: inside another of their name

  // The total, in which recursion counts once.
  uint64_t outermost_ns() const { return durations.total - repeated_ns; }
};

struct SampledLine {
  std::string name;  // "file:line"
  uint64_t samples = 0;
};

struct SampledFunction {
  std::string name;
  std::string module;  // or the source file of a function that is Python's or generated
  bool is_python = false;
  bool is_generated = false;       // by a JIT compiler
  std::vector<SampledLine> lines;  // of its own samples, hottest first
  uint64_t self_samples = 0;
  uint64_t total_samples = 0;

  std::string hottest_line() const { return lines.empty() ? "" : lines[0].name; }
};

// The time that threads were blocked at one place, for one cause.
struct WaitingRow {
  // These tell it from others.
  std::string function;  // the user's, if the stack has one
  std::string place;     // "file:line", or else its module
  std::string cause;
  std::string call;      // what the function called there
  bool is_idle = false;  // the threads had nothing to do

  uint64_t ns = 0;
  uint64_t main_thread_ns = 0;
  uint64_t longest_ns = 0;
  uint64_t threads = 0;
};

struct GpuUse {
  std::string name;
  uint32_t index = 0;
  uint32_t pid = 0;
  int rank = -1;
  uint64_t busy_ns = 0;    // while a kernel or a copy ran
  uint64_t window_ns = 0;  // from the first of them to the last, without pauses of the collection
  BusySplit split;
  // From the counters that were sampled over time.
  uint64_t counter_samples = 0;
  uint32_t clock_mhz = 0;
  bool is_shared = false;
};

struct RankUse {
  uint32_t rank = 0;
  std::string host;
  model::Time start = 0;
  model::Time end = 0;
  uint64_t gpu_busy_ns = 0;
  uint64_t mpi_ns = 0;         // in MPI calls, apart from starting and ending MPI
  uint64_t collective_ns = 0;  // in NCCL and RCCL kernels
  bool complete = true;

  uint64_t duration_ns() const { return end > start ? end - start : 0; }
  uint64_t waiting_ns() const { return mpi_ns + collective_ns; }
};

struct Imbalance {
  RankUse straggler;  // the rank that waits least
  uint64_t mean_waiting_ns = 0;
  uint64_t cost_ns = 0;  // what even work would save: the mean wait beyond the straggler's
  double share = 0;      // of the longest rank's duration
};

// What a thread, a GPU or a process did.
struct Work {
  model::Time before_first = ~model::Time{0};  // 1 before its first event's start
  model::Time last = 0;                        // its last event's end
  uint64_t samples = 0;                        // of CPU time
  uint64_t cpu_ns = 0;                         // that those stand for
  uint64_t kernels = 0;
  uint64_t kernel_ns = 0;
  uint64_t copy_ns = 0;
  uint64_t peak_bytes = 0;  // of the host's memory that was resident

  void add_event(model::Time start, model::Time end) {
    before_first = std::min(before_first, start - 1);  // an unknown start, 0, wraps around
    last = std::max(last, end);
  }
  model::Time first() const { return before_first + 1; }
  Work& operator+=(const Work& more);
};

struct ProcessUse {
  // These tell it from others. Several parts can name one process, as a launcher's does.
  std::string host;
  std::string guid;
  uint32_t pid = 0;
  uint32_t pass = 0;

  std::optional<uint32_t> rank;
  std::string command;
  model::Time start = 0;  // 0 if the recording does not say
  model::Time end = 0;
  std::vector<uint32_t> tids;
  Work work;
  bool complete = true;

  // Its life, or else the time that its events cover.
  std::optional<uint64_t> duration_ns() const;
};

// The order of sampled functions and instrumented calls. Usually the former are by their own time,
// and the latter by their total.
enum class FunctionOrder { kUsual, kSelf, kTotal };

struct Summary {
  std::string command;
  std::string shell_command;  // the same with its quotes, if a launcher started it
  model::Time start = 0;
  uint64_t duration_ns = 0;
  uint64_t paused_ns = 0;  // of that, while the collection was paused
  uint64_t recorded_ns() const { return duration_ns - paused_ns; }
  int killed_by = 0;     // a signal
  int exit_status = -1;  // if it is not known

  // Largest first.
  std::vector<Timing> kernels;
  std::vector<Timing> api;
  std::vector<Timing> copies;
  std::vector<Timing> ranges;
  std::vector<Timing> calls;
  std::vector<SampledFunction> functions;
  std::vector<WaitingRow> waiting;  // the idle ones last
  std::vector<GpuUse> gpus;
  std::vector<GpuMemory> memory;      // by rank, pid and GPU
  std::vector<RankUse> ranks;         // by rank
  std::vector<ProcessUse> processes;  // by rank, host and pid
  ModelRows model;
  std::optional<Imbalance> imbalance;
  FunctionOrder order = FunctionOrder::kUsual;

  std::string sample_event;  // "" for CPU time
  uint64_t samples = 0;
  uint64_t sampled_ns = 0;
  uint64_t blocked_ns = 0;  // added up over threads
  uint64_t preempted_ns = 0;
  uint64_t allocations = 0;
  uint64_t allocated_bytes = 0;

  std::vector<model::Loss> loss;
  std::vector<std::string> notes;
  bool complete = true;

  size_t thread_count() const;
  uint64_t host_peak_bytes() const;  // of the largest process; 0 if it is not known
  // All of its tables, in the order in which they are shown. They refer to this summary.
  std::vector<model::ResultTable> tables() const;
};

class Predictor;
class WorkLog;

// Memory grows with the number of names and stacks, not of events.
class SummarySink : public model::Sink {
 public:
  virtual Summary finish() = 0;

  // After finish(), if a GPU has steps. It lasts no longer than the log.
  std::shared_ptr<Predictor> step_predictor;
};

// It fills and finishes `log`, if it is given one.
std::unique_ptr<SummarySink> make_summary_sink(model::Catalog& catalog, WorkLog* log = nullptr);
Summary summarize(model::Source& source);

// Each process's own parts must be in one piece.
Summary merge_summaries(std::vector<Summary> pieces);
void sort_functions(Summary& summary, FunctionOrder order);

}  // namespace waveprof::analysis
