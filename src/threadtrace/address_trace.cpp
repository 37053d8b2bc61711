#include "threadtrace/address_trace.h"

#include <algorithm>
#include <span>

#include "threadtrace/markers.h"
#include "threadtrace/stream_header.h"

namespace waveprof::threadtrace {
namespace {

constexpr std::string_view kPrefix = "addr_trace_";
constexpr uint64_t kCacheLine = 128;
constexpr size_t kExecWords = 2;
constexpr size_t kBufferWords = 3;  // the first two words of its resource, and the scalar offset

uint64_t pair_at(std::span<const uint32_t> words, size_t index) {
  return words[index] | uint64_t{words[index + 1]} << 32;
}

}  // namespace

// After the mask of active lanes come each lane's address, or for a buffer its own words, each
// lane's offset, and for a structured one each lane's index.
std::optional<AddressTrace> read_address_trace(const Marker& marker) {
  if (marker.payload.empty() || marker.lacks_payload) return std::nullopt;
  const Funcmap::Entry* entry = marker.entry();
  if (entry == nullptr || !entry->name.starts_with(kPrefix)) return std::nullopt;
  const std::string_view operation = std::string_view(entry->name).substr(kPrefix.size());
  const bool is_structured = operation.starts_with("struct_buffer_");
  const bool is_buffer = is_structured || operation.starts_with("buffer_");
  AddressTrace trace{operation, operation.starts_with("lds_") || operation.starts_with("ds_")};

  // The wave's size follows from the length, since a code.json does not keep it.
  const std::span<const uint32_t> words = marker.payload;
  const size_t head = kExecWords + (is_buffer ? kBufferWords : 0);
  const size_t per_lane = trace.is_in_lds || (is_buffer && !is_structured) ? 1 : 2;
  const unsigned wave_size = words.size() == head + 32 * per_lane ? 32 : 64;
  if (words.size() != head + wave_size * per_lane) return std::nullopt;
  const uint64_t resource = is_buffer ? pair_at(words, kExecWords) : 0;
  // Bit 62 of an unstructured one only tells CDNA how to spread it over the cache.
  const bool is_swizzled = bits(resource, 63, 1) != 0 || (is_structured && bits(resource, 62, 1));
  if (is_swizzled) return std::nullopt;

  const auto address_of = [&](unsigned lane) -> uint64_t {
    if (trace.is_in_lds) return words[head + lane];
    if (!is_buffer) return pair_at(words, head + 2 * lane);
    const uint64_t index = is_structured ? words[head + wave_size + lane] : 0;
    const uint64_t base = bits(resource, 0, 48) + words[head - 1];
    return base + index * bits(resource, 48, 14) + words[head + lane];
  };
  for (unsigned lane = 0; lane < wave_size; ++lane) {
    if (bits(pair_at(words, 0), lane, 1) != 0) trace.lanes.push_back({lane, address_of(lane)});
  }
  return trace;
}

void AddressPattern::add(const AddressTrace& trace) {
  ++count;
  lanes += trace.lanes.size();
  std::vector<uint64_t> lines;
  const AddressTrace::Lane* previous = nullptr;
  for (const AddressTrace::Lane& lane : trace.lanes) {
    if (!trace.is_in_lds) lines.push_back(lane.address / kCacheLine);
    if (previous != nullptr && previous->index + 1 == lane.index) {
      const auto step = static_cast<int64_t>(lane.address - previous->address);
      least_step = std::min(least_step, step);
      greatest_step = std::max(greatest_step, step);
    }
    previous = &lane;
  }
  std::sort(lines.begin(), lines.end());
  cache_lines += std::unique(lines.begin(), lines.end()) - lines.begin();
}

AddressPattern& AddressPattern::operator+=(const AddressPattern& other) {
  count += other.count;
  lanes += other.lanes;
  cache_lines += other.cache_lines;
  least_step = std::min(least_step, other.least_step);
  greatest_step = std::max(greatest_step, other.greatest_step);
  return *this;
}

std::optional<int64_t> AddressPattern::stride() const {
  return least_step == greatest_step ? std::optional(least_step) : std::nullopt;
}

}  // namespace waveprof::threadtrace
