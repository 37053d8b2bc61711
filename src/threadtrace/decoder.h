// Decodes the SQTT stream of one shader engine. Memory does not grow with the stream, unless whole
// waves are asked for. Streams share nothing but their InstructionSource, so each can have a
// thread.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "threadtrace/instruction_table.h"
#include "threadtrace/records.h"
#include "threadtrace/stream_header.h"
#include "threadtrace/walker.h"

namespace waveprof::threadtrace {

struct DecodeOptions {
  enum class Waves { kNone, kInPieces, kWhole };

  Waves waves = Waves::kWhole;
  Convention convention = Convention::kWholeInstructions;
  // Called now and then: the bytes before this offset will not be read again.
  std::function<void(uint64_t)> on_progress;
};

struct StreamSummary {
  StreamHeader header;
  uint64_t realtime_hertz = 0;  // 0 when the stream does not say
  bool cut_traced_wave = false;
  std::vector<Problem> problems;
};

// Throws only for a header that cannot be read, and what `source` and `listener` throw.
StreamSummary decode_stream(std::string_view stream, InstructionSource& source, Listener& listener,
                            const DecodeOptions& options);

}  // namespace waveprof::threadtrace
