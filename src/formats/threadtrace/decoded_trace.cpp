#include "formats/threadtrace/decoded_trace.h"

#include <algorithm>
#include <set>

#include "base/files.h"
#include "base/parallel.h"
#include "formats/io/input_file.h"
#include "formats/threadtrace/viewer_folder.h"
#include "formats/threadtrace/wave_perfetto.h"

namespace waveprof::formats {
namespace {

using namespace threadtrace;

// A compressed stream is held in memory; a plain one has no limit.
constexpr uint64_t kLargestUnpackedStream = 4'000'000'000;

// One stream's share of the first pass.
struct Job {
  const DispatchFiles* dispatch;
  const StreamFile* file;
  uint64_t size = 0;
  std::string error;
  StreamSummary summary;
  Totals totals;
};

StreamSummary decode_file(const std::string& path, const StreamDecoder& decoder, Program& program,
                          Listener& listener, DecodeOptions::Waves waves) {
  DecodeOptions options{waves, decoder.convention};
  if (without_compression_suffix(path) != path) {
    return decoder.decode(read_input(path, kLargestUnpackedStream), program, listener, options);
  }
  const MappedFile file(path);
  options.on_progress = [&file](uint64_t offset) { file.release_before(offset); };
  return decoder.decode(file.bytes(), program, listener, options);
}

void run(Job& job, const StreamDecoder& decoder) {
  Program& program = *job.dispatch->program;
  Tally tally(program);
  try {
    job.summary =
        decode_file(job.file->path, decoder, program, tally, DecodeOptions::Waves::kInPieces);
  } catch (const binary::amdgpu::NoDisassembler& error) {
    fail("{}; or give a listing with --isa", error.what());
  } catch (const Error& error) {
    job.error = fmt::format("{}: {}", job.file->path, error.what());
    return;
  }
  job.totals = tally.finish(job.summary.problems);
}

// The largest go first, so that none is left to run alone at the end.
void run_all(std::vector<Job>& jobs, const StreamDecoder& decoder) {
  std::vector<Job*> order;
  order.reserve(jobs.size());
  for (Job& job : jobs) order.push_back(&job);
  std::stable_sort(order.begin(), order.end(), [](Job* a, Job* b) { return a->size > b->size; });
  parallel_for(order.size(), [&](size_t i) { run(*order[i], decoder); });
}

std::string describe(const std::string& path, const Problem& problem) {
  const std::string place = problem.offset > 0 ? fmt::format("byte {}: ", problem.offset) : "";
  const std::string repeats =
      problem.count > 1 ? fmt::format(" ({} more like it)", problem.count - 1) : "";
  return fmt::format("{}: {}{}{}", path, place, problem.cause, repeats);
}

CodeTable tabulate(const DecodedDispatch& dispatch) {
  std::set<PcKey> reached;
  for (const auto& [pc, cost] : dispatch.totals.costs) reached.insert(reached.end(), pc);
  // The viewer needs the names of markers even where no wave was traced.
  for (const auto& [kernel, waves] : dispatch.totals.waves_by_kernel) {
    if (!dispatch.totals.scopes.empty()) reached.insert(kernel);
  }
  return {dispatch.program->functions_holding(reached), dispatch.totals};
}

}  // namespace

void DecodedDispatch::replay(const DecodedStream& stream, Listener& listener) const {
  decode_file(stream.file.path, decoder, *program, listener, DecodeOptions::Waves::kWhole);
}

DecodedTraces decode_dispatches(const std::vector<DispatchFiles>& dispatches,
                                const StreamDecoder& decoder) {
  std::vector<Job> jobs;
  for (const DispatchFiles& dispatch : dispatches) {
    for (const StreamFile& file : dispatch.streams)
      jobs.push_back({&dispatch, &file, file_size(file.path)});
  }
  run_all(jobs, decoder);

  DecodedTraces traces;
  auto job = jobs.begin();
  for (const DispatchFiles& files : dispatches) {
    DecodedDispatch dispatch{files.name, files.dispatch, files.program, decoder};
    for (; job != jobs.end() && job->dispatch == &files; ++job) {
      if (!job->error.empty()) {
        traces.warnings.push_back(job->error);
        continue;
      }
      for (const Problem& problem : job->summary.problems) {
        traces.warnings.push_back(describe(job->file->path, problem));
      }
      dispatch.totals += std::exchange(job->totals, {});
      dispatch.streams.push_back({*job->file, std::move(job->summary)});
    }
    if (dispatch.streams.empty()) continue;
    dispatch.code = tabulate(dispatch);
    traces.dispatches.push_back(std::move(dispatch));
  }
  if (traces.dispatches.empty() && !traces.warnings.empty()) throw Error(traces.warnings[0]);
  return traces;
}

std::vector<std::string> write_outputs(const DecodedDispatch& dispatch,
                                       const ThreadTraceOutputs& outputs) {
  std::vector<std::string> paths;
  const auto add_path = [&](const std::string& name) -> const std::string& {
    return paths.emplace_back(join_path(outputs.folder, name));
  };
  if (outputs.stats_csv)
    write_stats_csv(dispatch.code, add_path("stats_" + dispatch.name + ".csv"));
  if (outputs.viewer_folder) write_viewer_folder(dispatch, outputs, add_path(dispatch.name));
  if (outputs.perfetto)
    write_wave_perfetto(dispatch, outputs.counter_names, add_path(dispatch.name + ".pftrace"));
  return paths;
}

}  // namespace waveprof::formats
