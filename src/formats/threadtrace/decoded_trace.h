// Decodes the files of traced dispatches.
//
// The first pass only sums, in memory that does not grow with the streams, and so finds out which
// code ran. Outputs that list every wave decode again, which costs far less than writing them.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "formats/threadtrace/code_table.h"
#include "formats/threadtrace/trace_files.h"
#include "threadtrace/decoder.h"

namespace waveprof::formats {

struct StreamDecoder {
  threadtrace::Convention convention = threadtrace::Convention::kWholeInstructions;
  // Can be replaced by another library's.
  std::function<decltype(threadtrace::decode_stream)> decode = threadtrace::decode_stream;
};

struct DecodedStream {
  StreamFile file;
  threadtrace::StreamSummary summary;
};

struct DecodedDispatch {
  std::string name;
  uint64_t dispatch = 0;
  std::shared_ptr<threadtrace::Program> program;
  StreamDecoder decoder;
  std::vector<DecodedStream> streams;  // those that could be read; at least one
  threadtrace::Totals totals;
  CodeTable code;

  int generation() const { return streams[0].summary.header.generation; }
  // Decodes a stream again, giving whole waves.
  void replay(const DecodedStream& stream, threadtrace::Listener& listener) const;
};

struct DecodedTraces {
  std::vector<DecodedDispatch> dispatches;
  std::vector<std::string> warnings;  // each with its file, byte offset and cause
};

// Throws when no stream at all can be read.
DecodedTraces decode_dispatches(const std::vector<DispatchFiles>& dispatches,
                                const StreamDecoder& decoder = {});

struct ThreadTraceOutputs {
  std::string folder;
  bool stats_csv = true;
  bool viewer_folder = true;
  bool perfetto = false;
  bool raw_markers = false;  // leaves shader data as it arrived
  std::vector<std::string> counter_names;
};

// Returns the paths written.
std::vector<std::string> write_outputs(const DecodedDispatch& dispatch,
                                       const ThreadTraceOutputs& outputs);

}  // namespace waveprof::formats
