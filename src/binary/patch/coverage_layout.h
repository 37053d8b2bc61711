// A coverage file holds one module's counters for one process and its forked children. The
// process maps it, so the counts survive a kill.
#pragma once

#include <cstdint>

namespace waveprof::binary::patch {

inline constexpr char kCoverageSuffix[] = ".coverage";
inline constexpr uint64_t kCoverageMagic = 0x31564f4345564157;  // "WAVECOV1"

// 64-bit counters follow from the second page on. Then comes a line for each counter, with its
// address, module, function, source file and line, parted by tabs.
struct CoverageHeader {
  uint64_t magic;
  uint64_t labels_offset;
};

}  // namespace waveprof::binary::patch
