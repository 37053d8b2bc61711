// The `.sqtt_funcmap` section of a code object, which names the markers that its waves write.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace waveprof::threadtrace {

struct Funcmap {
  struct Entry {
    char kind = 0;  // F for a function, U for a user's scope, P for a point, K for a kernel
    uint32_t id = 0;
    std::string name;
    std::string source;
  };

  std::vector<Entry> kernels;
  std::map<uint32_t, Entry> markers;
  // This many values after the marker are its data, and not markers.
  std::map<uint32_t, uint32_t> payload_counts;
  uint8_t wave_size = 0;
  // The top `clock_bits` of a marker hold the shader clock's bits from `clock_shift` up.
  uint8_t clock_bits = 0;
  uint8_t clock_shift = 0;

  void add(Entry entry);
  void set_clock_layout(uint64_t bit_count, uint64_t shift);  // ignores one that cannot be
};

// Lines that are malformed, or of a kind added later, are passed over.
Funcmap parse_funcmap(std::string_view section);

}  // namespace waveprof::threadtrace
