#include "chip.h"

namespace waveprof::marker_pass {
namespace {

constexpr unsigned kHwId = 4;
constexpr unsigned kHwId1 = 23;
constexpr unsigned kHwId2 = 24;
constexpr unsigned kShaderCyclesLow = 29;

}  // namespace

llvm::StringRef chip_name(const llvm::Function& function) {
  return function.getFnAttribute("target-cpu").getValueAsString();
}

std::optional<Chip> chip_of(const llvm::Function& function) {
  const llvm::StringRef name = chip_name(function);
  Chip chip;
  if (name.starts_with("gfx9")) {
    chip.wave = {kHwId, 0, 4};
    chip.simd = {kHwId, 4, 2};
    chip.cu = {kHwId, 8, 4};
    chip.workgroup = {kHwId, 16, 4};
    return chip;
  }
  if (name.starts_with("gfx120") || name == "gfx12-generic") {
    chip.clock_register = kShaderCyclesLow;
  } else if (!name.starts_with("gfx10") && !name.starts_with("gfx11")) {
    return std::nullopt;
  }
  const llvm::StringRef features = function.getFnAttribute("target-features").getValueAsString();
  chip.wave_size = features.contains("+wavefrontsize64") ? 64 : 32;
  chip.has_short_markers = true;
  chip.has_branch_hazard = name.starts_with("gfx101") || name == "gfx10-1-generic";
  chip.wave = {kHwId1, 0, 5};
  chip.simd = {kHwId1, 8, 2};
  chip.cu = {kHwId1, 10, 4};
  chip.workgroup = {kHwId2, 16, 5};
  return chip;
}

}  // namespace waveprof::marker_pass
