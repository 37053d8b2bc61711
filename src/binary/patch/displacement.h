// Decides which instructions of a function move to its trampoline.
//
// A probe can only go before a moved instruction. Wherever control reaches moved code from code
// that stays, a "door" is written: a five-byte jump to the copy. The instructions under a door
// must move too, and so must the jumps to them, which needs doors of its own. Where only two
// bytes are free, a short jump leads to a "relay": five bytes nearby that nothing runs.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "binary/patch/body.h"

namespace waveprof::binary::patch {

// Code bytes that nothing runs any more, and that are not yet a door or a relay.
class SpareBytes {
 public:
  void add(uint64_t start, uint64_t end);
  void add_all(SpareBytes& other) { spans_.merge(other.spans_); }
  // Takes room for a relay that a short jump at `door` can reach.
  std::optional<uint64_t> take_near(uint64_t door);

 private:
  std::map<uint64_t, uint64_t> spans_;
};

struct Door {
  uint32_t step;
  std::optional<uint64_t> relay;
};

struct Displacement {
  std::vector<bool> moved;  // by step
  std::vector<Door> doors;
  SpareBytes left_over;
};

// Moves as many of `wanted` as it can. Relays may come out of `shared`, the module's spare bytes.
Displacement displace(const Body& body, std::vector<uint32_t> wanted, SpareBytes& shared);

}  // namespace waveprof::binary::patch
