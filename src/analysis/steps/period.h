// Finds what repeats in a sequence of numbers.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace waveprof::analysis {

// Positions in the sequence.
using Positions = std::vector<uint32_t>;

struct Period {
  Positions ends;       // of each repeat: one after its last element
  uint32_t start = 0;   // of the first repeat
  uint32_t length = 0;  // of a typical one

  // One of that length.
  uint32_t typical_end() const;
};

// The best for each of the lengths at which something repeats; the longest-lasting few. `weights`
// has for each position the sum of the weights before it, and then their total. Repeats are
// made to end where the sequence stops following them, unless its end `is_cut`.
std::vector<Period> find_periods(std::span<const uint32_t> sequence,
                                 std::span<const uint64_t> weights, bool is_cut);

// Of positions that may occur several times in each repeat, every so many, up to the last.
Positions one_for_each_repeat(std::span<const uint32_t> positions);

// The weight of the repeats that have about the typical length.
uint64_t regular_weight(const Period& period, std::span<const uint64_t> weights);

}  // namespace waveprof::analysis
