#include "binary/stacks/python_layout.h"

#include <array>
#include <bit>

namespace waveprof::binary {
namespace {

constexpr uint32_t kFirstSelfDescribing = 13;

// From 3.13 on the runtime starts with a table of its own offsets, which differ between builds.
// The rows for those versions give positions in that table.
constexpr PythonLayout kLayouts[] = {
    /* 3.10 */ {{32, 0, 8, 8}, {24, 48, 8}, {24, 32, 96, 0}, {104, 112, 120, 40}, {16, 32, 32, 48}},
    /* 3.11 */
    {{40, 0, 16, 8}, {8, 56, 16}, {48, 32, 56, 68}, {112, 128, 136, 72, 184}, {16, 32, 32, 48}},
    /* 3.12 */
    {{40, 0, 72, 8}, {0, 56, 8}, {8, 0, 56, 70}, {112, 128, 136, 68, 192}, {16, 32, 32, 40}},
    /* 3.13 */ {{5, 8, 9, 21}, {23}, {29, 30, 31, 33}, {35, 37, 38, 39, 43}, {69, 66, 68, 70}},
    /* 3.14 */
    {{5, 8, 9, 24}, {26}, {32, 33, 34, 36}, {40, 42, 43, 44, 48}, {79, 76, 78, 80}, {38, 49}},
    /* 3.15 */
    {{5, 8, 9, 24}, {26}, {40, 41, 42, 44}, {48, 50, 51, 52, 56}, {91, 88, 90, 92}, {46, 57}},
};
static_assert(std::size(kLayouts) ==
              PythonLayout::kNewestVersion - PythonLayout::kOldestVersion + 1);

}  // namespace

std::optional<PythonLayout> PythonLayout::of(const PythonRuntime& runtime, ProcessMemory& memory) {
  const uint32_t version = runtime.minor_version;
  if (version < kOldestVersion || version > kNewestVersion) return std::nullopt;
  const PythonLayout& layout = kLayouts[version - kOldestVersion];
  if (version < kFirstSelfDescribing) return layout;

  auto fields = std::bit_cast<std::array<uint32_t, sizeof layout / sizeof(uint32_t)>>(layout);
  for (uint32_t& field : fields) {
    if (field != 0) field = memory.at(runtime.address + field * sizeof(uint64_t));
  }
  return std::bit_cast<PythonLayout>(fields);
}

}  // namespace waveprof::binary
