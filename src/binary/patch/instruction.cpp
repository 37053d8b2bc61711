#include "binary/patch/instruction.h"

#include <algorithm>
#include <cstring>

#include "binary/patch/shape.h"

namespace waveprof::binary::patch {
namespace {

thread_local ShapeDecoder decoder_of_thread;

class Scanner {
 public:
  Scanner(std::string_view bytes, uint64_t start, bool fixed_addresses, Scan& scan)
      : bytes_(bytes),
        start_(start),
        address_(start),
        fixed_addresses_(fixed_addresses),
        scan_(scan) {}

  void run() {
    ShapeDecoder& decoder = decoder_of_thread;
    for (std::string_view rest = bytes_; !rest.empty();) {
      const Shape* shape = decoder.decode(rest);
      if (shape == nullptr) {
        scan_.is_complete = false;
        return;
      }
      const Instruction instruction = shape->instruction;
      scan_.instructions.push_back(instruction);
      if (shape->traits != 0) note_traits(*shape, rest.begin());
      if (instruction.flow != Flow::kNext) {
        note_flow(instruction, rest.begin());
      } else if (fixed_addresses_ && shape->immediate.size >= 4) {
        note_value(shape->immediate.read(rest.begin()));
      }
      address_ += instruction.length;
      rest.remove_prefix(instruction.length);
    }
  }

 private:
  static constexpr uint64_t kTableJumpReach = 24;  // bytes from a table's use to its jump
  static constexpr int64_t kLowestAddress = 1 << 16;

  void note_value(int64_t value) {
    if (value >= kLowestAddress)
      scan_.references.push_back({static_cast<uint64_t>(value), Reference::kValue});
  }

  void note_flow(const Instruction& instruction, const char* bytes) {
    const Flow flow = instruction.flow;
    if (flow == Flow::kIndirectJump && last_table_use_.table != 0 &&
        address_ - last_table_use_.jump <= kTableJumpReach) {
      scan_.tables.push_back({address_, last_table_use_.table, last_table_use_.is_absolute});
    }
    if (!instruction.goes_on()) last_table_use_ = {};
    if (instruction.relative_at == 0) {
      scan_.has_indirect_jump |= flow == Flow::kIndirectJump;
      scan_.has_indirect_call |= flow == Flow::kIndirectCall;
      return;
    }
    const uint64_t target = instruction.target(bytes, address_);
    if (instruction.is_jump() && target - start_ < bytes_.size()) {
      scan_.lowest_jump_target = std::min(scan_.lowest_jump_target, target);
      return;
    }
    const Reference::Kind kind = flow == Flow::kCall           ? Reference::kCall
                                 : flow == Flow::kJump         ? Reference::kJump
                                 : flow == Flow::kBranch       ? Reference::kBranch
                                 : flow == Flow::kIndirectCall ? Reference::kCallThroughSlot
                                                               : Reference::kJumpThroughSlot;
    scan_.references.push_back({target, kind});
  }

  void note_traits(const Shape& shape, const char* bytes) {
    const auto has = [&shape](uint8_t traits) { return (shape.traits & traits) != 0; };
    if (has(Shape::kLoadsAddress)) {
      loaded_addresses_[shape.operand] = shape.instruction.target(bytes, address_);
      scan_.references.push_back({loaded_addresses_[shape.operand], Reference::kValue});
    }
    // Compilers either index a table of addresses, or add an entry to the address of its table.
    if (has(Shape::kIndexesTable) && fixed_addresses_) {
      last_table_use_ = {address_, static_cast<uint64_t>(shape.displacement.read(bytes)), true};
    }
    if (has(Shape::kAddsRegister))
      last_table_use_ = {address_, loaded_addresses_[shape.operand], false};
    if (has(Shape::kReadsStack | Shape::kReadsFrame)) {
      note_load(static_cast<int32_t>(shape.displacement.read(bytes)), has(Shape::kReadsFrame));
    }
    if (has(Shape::kPops) && address_ == start_) note_load(0, false);
    if (has(Shape::kPushes)) pushed_bytes_ += 8;
    if (has(Shape::kReservesStack)) pushed_bytes_ += shape.immediate.read(bytes);
  }

  void note_load(int32_t offset, bool from_frame_pointer) {
    if (from_frame_pointer && offset != 8) return;
    if (offset < 0 && address_ == start_) scan_.reads_red_zone_first = true;
    if (offset >= 0)
      scan_.stack_loads.push_back({address_, offset, pushed_bytes_, from_frame_pointer});
  }

  std::string_view bytes_;
  uint64_t start_;
  uint64_t address_;
  bool fixed_addresses_;
  Scan& scan_;
  uint64_t loaded_addresses_[16] = {};
  TableJump last_table_use_{};
  int32_t pushed_bytes_ = 0;
};

}  // namespace

uint64_t Instruction::target(const char* bytes, uint64_t address) const {
  if (is_direct() && length - relative_at < 4) {
    return address + length + static_cast<int8_t>(bytes[relative_at]);
  }
  int32_t distance = 0;
  std::memcpy(&distance, bytes + relative_at, sizeof distance);
  return address + length + distance;
}

Scan scan_code(std::string_view bytes, uint64_t address, bool fixed_addresses) {
  // The lists grow here and are then copied, so that each is allocated once and to size.
  thread_local Scan scratch;
  const Scan empty;
  scratch = empty;
  Scanner(bytes, address, fixed_addresses, scratch).run();
  return scratch;
}

size_t padding_length(std::string_view bytes) {
  const Shape* shape = decoder_of_thread.decode(bytes);
  return shape != nullptr && shape->instruction.is_padding ? shape->instruction.length : 0;
}

}  // namespace waveprof::binary::patch
