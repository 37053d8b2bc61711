#include "binary/stacks/python_code.h"

#include <algorithm>

namespace waveprof::binary {
namespace {

size_t append_utf8(uint32_t letter, char* out) {
  const size_t trailing = letter < 0x80 ? 0 : letter < 0x800 ? 1 : letter < 0x10000 ? 2 : 3;
  constexpr uint8_t kLead[] = {0, 0xc0, 0xe0, 0xf0};
  out[0] = static_cast<char>(kLead[trailing] | letter >> 6 * trailing);
  for (size_t index = 1; index <= trailing; ++index) {
    out[index] = static_cast<char>(0x80 | (letter >> 6 * (trailing - index) & 0x3f));
  }
  return trailing + 1;
}

// The content of a bytes object, a piece at a time.
class ByteStream {
 public:
  ByteStream(ProcessMemory& memory, const PythonLayout& layout, uint64_t object)
      : memory_(memory),
        next_(object + layout.text.bytes),
        end_(next_ + std::min(memory.at(object + layout.text.length), kMaxBytes)) {}

  bool at_end() const { return next_ >= end_; }

  uint8_t take() {
    if (at_end()) return 0;
    if (position_ == piece_.size()) {
      position_ = 0;
      if (!memory_.read(next_, piece_.data(), std::min(piece_.size(), end_ - next_))) end_ = 0;
    }
    ++next_;
    return piece_[position_++];
  }

  uint32_t take_varint() {
    uint32_t value = 0;
    for (unsigned shift = 0; shift < 32; shift += 6) {
      const uint8_t byte = take();
      value |= (byte & 63U) << shift;
      if ((byte & 64) == 0) break;
    }
    return value;
  }

  int32_t take_signed_varint() {
    const uint32_t value = take_varint();
    const auto magnitude = static_cast<int32_t>(value >> 1);
    return (value & 1) != 0 ? -magnitude : magnitude;
  }

 private:
  static constexpr uint64_t kMaxBytes = 1 << 20;

  ProcessMemory& memory_;
  uint64_t next_;
  uint64_t end_;
  std::array<uint8_t, 128> piece_{};
  size_t position_ = piece_.size();
};

struct LineStep {
  uint32_t code_bytes;
  int32_t lines;
};

LineStep next_step_in_3_10(ByteStream& table) {
  const uint8_t code_bytes = table.take();
  const auto lines = static_cast<int8_t>(table.take());
  return {code_bytes, lines == INT8_MIN ? 0 : lines};
}

// Each entry has one of 16 forms; those with columns also say how many bytes to pass over.
LineStep next_step(ByteStream& table) {
  constexpr int kFirstOneLineForm = 10;
  constexpr int kNoColumnsForm = 13;
  constexpr int kLongForm = 14;
  const uint8_t head = table.take();
  const int form = head >> 3 & 15;
  LineStep step{((head & 7U) + 1) * 2, 0};
  if (form < kFirstOneLineForm) {
    table.take();
  } else if (form < kNoColumnsForm) {
    step.lines = form - kFirstOneLineForm;
    table.take();
    table.take();
  } else if (form <= kLongForm) {
    step.lines = table.take_signed_varint();
    for (int column = 0; form == kLongForm && column < 3; ++column) table.take_varint();
  }
  return step;
}

}  // namespace

std::string_view read_python_text(ProcessMemory& memory, const PythonLayout& layout,
                                  uint32_t minor_version, uint64_t address,
                                  std::span<char> buffer) {
  // The builds that copy instructions also keep a whole byte, not two bits, before these flags.
  const uint32_t state =
      memory.at<uint32_t>(address + layout.text.state) >> (layout.copies.list_in_code ? 8 : 2);
  const uint32_t width = state & 7;
  const bool is_compact = (state & 8) != 0;
  const bool is_ascii = (state & 16) != 0;
  const uint64_t length = memory.at(address + layout.text.length);
  if (!is_compact || (width != 1 && width != 2 && width != 4) || length > UINT16_MAX) return {};

  uint64_t letters = address + layout.text.ascii;
  if (is_ascii) {
    const size_t size = std::min(length, buffer.size());
    return {buffer.data(), memory.read(letters, buffer.data(), size) ? size : 0};
  }
  letters += minor_version < 12 ? 24 : 16;
  size_t size = 0;
  for (uint64_t index = 0; index < length && size + 4 <= buffer.size(); ++index) {
    uint32_t letter = 0;
    if (!memory.read(letters + index * width, &letter, width)) return {};
    size += append_utf8(letter, &buffer[size]);
  }
  return {buffer.data(), size};
}

uint32_t python_line(ProcessMemory& memory, const PythonLayout& layout, uint32_t minor_version,
                     uint64_t code, uint64_t offset) {
  const auto first_line = memory.at<uint32_t>(code + layout.code.first_line);
  ByteStream table(memory, layout, memory.at(code + layout.code.line_table));
  uint32_t line = first_line;
  for (uint64_t covered = 0; !table.at_end();) {
    const LineStep step = minor_version == 10 ? next_step_in_3_10(table) : next_step(table);
    line += step.lines;
    covered += step.code_bytes;
    if (offset < covered) return line;
  }
  return first_line;
}

}  // namespace waveprof::binary
