// The markers named addr_trace_*, whose data are the addresses of one memory operation's lanes.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace waveprof::threadtrace {

struct Marker;

struct AddressTrace {
  struct Lane {
    unsigned index;
    uint64_t address;
  };

  std::string_view operation;  // such as "load" or "lds_store"
  bool is_in_lds = false;
  std::vector<Lane> lanes;  // the active ones
};

// Nothing for another kind of marker, for one that was cut short, and for a swizzled buffer.
std::optional<AddressTrace> read_address_trace(const Marker& marker);

// Sums over the times that an operation ran.
struct AddressPattern {
  uint64_t count = 0;
  uint64_t lanes = 0;
  uint64_t cache_lines = 0;  // of 128 bytes; 0 in LDS
  // Of the distances in bytes from one lane to the next.
  int64_t least_step = INT64_MAX;
  int64_t greatest_step = INT64_MIN;

  void add(const AddressTrace& trace);
  AddressPattern& operator+=(const AddressPattern& other);
  std::optional<int64_t> stride() const;  // if all those distances are the same
};

}  // namespace waveprof::threadtrace
