#include "threadtrace/records.h"

namespace waveprof::threadtrace {

const char* name_of(Category category) {
  constexpr const char* kNames[] = {
      "unknown", "SMEM", "SALU",  "VMEM",    "FLAT",    "LDS", "VALU",
      "JUMP",    "NEXT", "IMMED", "CONTEXT", "MESSAGE", "BVH",
  };
  const auto index = static_cast<size_t>(category);
  return kNames[index < std::size(kNames) ? index : 0];
}

}  // namespace waveprof::threadtrace
