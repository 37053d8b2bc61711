#include "threadtrace/chunks.h"

#include <algorithm>

#include "threadtrace/tokens/readers.h"

namespace waveprof::threadtrace {
namespace {

class NoCode : public InstructionSource {
  std::optional<InstructionText> fetch(Pc /*pc*/) override { return std::nullopt; }
};

// Reads on to byte `end`, keeping `registers` up to date. Positions are in nibbles.
uint64_t scan(const StreamHeader& header, Registers& registers, std::string_view chunk,
              uint64_t position, uint64_t end, Listener& listener) {
  NoCode no_code;
  ShaderEngine engine(header, std::move(registers), no_code, listener,
                      {DecodeOptions::Waves::kNone});
  position = read_tokens({chunk, position, kNibblesPerByte * end}, engine);
  registers = std::move(engine.registers());
  return std::min(position, kNibblesPerByte * chunk.size());
}

uint64_t first_token(const ChunkStart& start) {
  return start.has_header ? kNibblesPerByte * StreamHeader::kSize : 0;
}

void append(std::string& stream, uint64_t token, size_t size) {
  stream.append(reinterpret_cast<const char*>(&token), size);
}

void append_write(std::string& stream, const RegisterWrite& write, int generation) {
  const uint64_t address = write.address;
  const uint64_t value = write.value;
  const bool is_compute = address < Registers::kComputeCount;
  if (generation > 9) {
    const uint64_t queue = write.queue.index() << 7 | (is_compute ? 1 << 15 : 0);
    return append(stream, 0x9 | queue | address << 16 | value << 32, 8);
  }
  const uint64_t queue = (write.queue.index() ^ 4) << 5;
  if (is_compute) return append(stream, 0x5 | queue | address << 9 | value << 16, 6);
  append(stream, 0x2 | queue | 1 << 15 | address << 16 | value << 32, 8);
}

}  // namespace

ChunkStart first_chunk(std::string_view chunk) {
  return {read_header(chunk), {}, true};
}

ChunkStart scan_chunk(const ChunkStart& start, std::string_view chunk, Listener& listener) {
  ChunkStart next{start.header, start.registers};
  scan(next.header, next.registers, chunk, first_token(start), chunk.size(), listener);
  return next;
}

std::string cut_stream(const ChunkStart& start, std::string_view chunk, uint64_t begin,
                       uint64_t end) {
  Listener nobody;
  Registers registers = start.registers;
  const uint64_t first = scan(start.header, registers, chunk, first_token(start), begin, nobody);
  std::string stream;
  append(stream, start.header.word, StreamHeader::kSize);
  for (const RegisterWrite& write : registers.replay()) {
    append_write(stream, write, start.header.generation);
  }
  const uint64_t last = scan(start.header, registers, chunk, first, end, nobody);
  if (first < last) {
    // Half a byte of a neighbouring token becomes a padding token.
    const size_t head = stream.size();
    stream += chunk.substr(first / kNibblesPerByte,
                           (last + 1) / kNibblesPerByte - first / kNibblesPerByte);
    if (first % 2 != 0) stream[head] &= '\xf0';
    if (last % 2 != 0) stream.back() &= '\x0f';
  }
  while (!is_whole_writes(stream.size(), start.header)) stream += '\0';
  return stream;
}

}  // namespace waveprof::threadtrace
