// A stream that is handed over in chunks, as a double-buffered trace is. Each chunk starts with a
// token and needs the registers that the chunks before it have set.
#pragma once

#include <string>
#include <string_view>

#include "threadtrace/registers.h"

namespace waveprof::threadtrace {

struct ChunkStart {
  StreamHeader header;
  Registers registers;
  bool has_header = false;
};

ChunkStart first_chunk(std::string_view chunk);

// Tells `listener` of everything but waves' instructions, and returns how the next chunk starts.
ChunkStart scan_chunk(const ChunkStart& start, std::string_view chunk, Listener& listener);

// The tokens that start in bytes [begin, end) of the chunk, as a stream that decodes alone.
std::string cut_stream(const ChunkStart& start, std::string_view chunk, uint64_t begin,
                       uint64_t end);

}  // namespace waveprof::threadtrace
