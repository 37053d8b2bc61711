#include "binary/amdgpu/chips.h"

namespace waveprof::binary::amdgpu {
namespace {

constexpr Chip kChips[] = {
    {0x2c, "gfx900", 9, 16},
    {0x2d, "gfx902", 9, 16},
    {0x2e, "gfx904", 9, 16},
    {0x2f, "gfx906", 9, 16},
    {0x30, "gfx908", 9, 16},
    {0x31, "gfx909", 9, 16},
    {0x32, "gfx90c", 9, 16},
    {0x3f, "gfx90a", 9, 16},
    // Early names of gfx942, which LLVM has dropped.
    {0x40, "gfx942", 9, 17},
    {0x4b, "gfx942", 9, 17},
    {0x4c, "gfx942", 9, 17},
    {0x4f, "gfx950", 9, 20},
    {0x51, "gfx9-generic", 9, 19},
    {0x5f, "gfx9-4-generic", 9, 20},
    {0x33, "gfx1010", 10, 16},
    {0x34, "gfx1011", 10, 16},
    {0x35, "gfx1012", 10, 16},
    {0x42, "gfx1013", 10, 16},
    {0x36, "gfx1030", 10, 16},
    {0x37, "gfx1031", 10, 16},
    {0x38, "gfx1032", 10, 16},
    {0x39, "gfx1033", 10, 16},
    {0x3e, "gfx1034", 10, 16},
    {0x3d, "gfx1035", 10, 16},
    {0x45, "gfx1036", 10, 16},
    {0x52, "gfx10-1-generic", 10, 19},
    {0x53, "gfx10-3-generic", 10, 19},
    {0x41, "gfx1100", 11, 16},
    {0x46, "gfx1101", 11, 16},
    {0x47, "gfx1102", 11, 16},
    {0x44, "gfx1103", 11, 16},
    {0x43, "gfx1150", 11, 17},
    {0x4a, "gfx1151", 11, 17},
    {0x55, "gfx1152", 11, 19},
    {0x58, "gfx1153", 11, 20},
    {0x54, "gfx11-generic", 11, 19},
    {0x48, "gfx1200", 12, 18},
    {0x4e, "gfx1201", 12, 18},
    {0x59, "gfx12-generic", 12, 19},
    {0x49, "gfx1250", 12, 22},
    {0x5a, "gfx1251", 12, 22},
};

}  // namespace

const Chip* find_chip(uint32_t elf_flags) {
  for (const Chip& chip : kChips) {
    if (chip.machine == (elf_flags & 0xff)) return &chip;
  }
  return nullptr;
}

}  // namespace waveprof::binary::amdgpu
