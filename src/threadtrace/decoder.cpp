#include "threadtrace/decoder.h"

#include "threadtrace/shader_engine.h"
#include "threadtrace/tokens/readers.h"

namespace waveprof::threadtrace {

StreamSummary decode_stream(std::string_view stream, InstructionSource& source, Listener& listener,
                            const DecodeOptions& options) {
  ShaderEngine engine(read_header(stream), {}, source, listener, options);
  const TokenRange all{stream, kNibblesPerByte * StreamHeader::kSize,
                       kNibblesPerByte * stream.size()};
  const uint64_t stop = read_tokens(all, engine);
  // Even a sound stream may stop in the middle of a token.
  const bool looks_cut =
      !is_whole_writes(stream.size(), engine.header()) && (stop < all.end || !engine.saw_waves());
  return engine.finish(stream.size(), looks_cut);
}

}  // namespace waveprof::threadtrace
