// Where the time of a trace went. Every figure can be merged with another summary's, so that
// summarizing a job's parts separately gives the same result as summarizing them together.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "model/sink.h"

namespace waveprof::analysis {

// The durations of everything with one name.
struct Timing {
  std::string name;
  uint64_t calls = 0;
  uint64_t total_ns = 0;
  uint64_t min_ns = 0;
  uint64_t max_ns = 0;
  double deviation_ns = 0;           // of a sample: divided by calls - 1
  model::Domain domain{};            // of a span
  uint64_t bytes = 0;                // of copies
  uint64_t gpu_ns = 0;               // of ranges and calls: the kernels launched inside them
  uint64_t self_ns = 0;              // of calls: without the calls that they made
  uint64_t repeated_ns = 0;          // of ranges and calls: inside another of their name
  unsigned __int128 squared_ns = 0;  // exact, so that a small deviation is not lost in rounding

  // The total, in which recursion counts once.
  uint64_t outermost_ns() const { return total_ns - repeated_ns; }
};

struct SampledLine {
  std::string name;  // "file:line"
  uint64_t samples = 0;
};

struct SampledFunction {
  std::string name;
  std::string module;  // or a Python function's file
  bool is_python = false;
  std::vector<SampledLine> lines;  // of its own samples, hottest first
  uint64_t self_samples = 0;
  uint64_t total_samples = 0;

  std::string hottest_line() const { return lines.empty() ? "" : lines[0].name; }
};

struct GpuUse {
  std::string name;
  uint32_t index = 0;
  uint32_t pid = 0;
  int rank = -1;
  uint64_t busy_ns = 0;    // while a kernel or a copy ran
  uint64_t window_ns = 0;  // from the first of them to the last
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

struct Summary {
  std::string command;
  // Hashes that tell them apart, since a launcher's part names those of other parts.
  std::vector<uint64_t> processes;
  std::vector<uint64_t> threads;
  model::Time start = 0;
  uint64_t duration_ns = 0;
  int killed_by = 0;  // a signal

  // Largest first.
  std::vector<Timing> kernels;
  std::vector<Timing> api;
  std::vector<Timing> copies;
  std::vector<Timing> ranges;
  std::vector<Timing> calls;
  std::vector<SampledFunction> functions;
  std::vector<GpuUse> gpus;
  std::vector<RankUse> ranks;  // by rank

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
};

// Memory grows with the number of names and stacks, not of events.
class SummarySink : public model::Sink {
 public:
  virtual Summary finish() = 0;
};

std::unique_ptr<SummarySink> make_summary_sink(model::Catalog& catalog);
Summary summarize(model::Source& source);

// Each process's own parts must be in one piece.
Summary merge_summaries(const std::vector<Summary>& pieces);

}  // namespace waveprof::analysis
