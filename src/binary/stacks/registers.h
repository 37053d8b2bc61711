#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "binary/call_frames.h"
#include "binary/stacks/process_memory.h"

namespace waveprof::binary {

// The registers of one frame, as far as they are known.
class Registers {
 public:
  static constexpr std::array<Register, 6> kCalleeSaved = {kRbx, kRbp, kR12, kR13, kR14, kR15};

  std::optional<uint64_t> get(uint64_t number) const {
    if (number >= kRegisterCount || (known_ >> number & 1) == 0) return std::nullopt;
    return values_[number];
  }

  void set(unsigned number, std::optional<uint64_t> value) {
    values_[number] = value.value_or(0);
    known_ = value ? known_ | 1U << number : known_ & ~(1U << number);
  }

  uint64_t pc() const { return values_[kRip]; }
  uint64_t sp() const { return values_[kRsp]; }

 private:
  std::array<uint64_t, kRegisterCount> values_{};
  uint32_t known_ = 0;
};

// Runs a DWARF expression of a call frame rule, with `initial` on its stack.
std::optional<uint64_t> evaluate(std::string_view expression, uint64_t initial,
                                 const Registers& registers, ProcessMemory& memory);

}  // namespace waveprof::binary
