#include "binary/patch/instruction.h"

#include <algorithm>

#include "binary/patch/shape.h"

namespace waveprof::binary::patch {
namespace {

thread_local ShapeDecoder decoder_of_thread;

class Scanner {
 public:
  Scanner(std::string_view bytes, uint64_t start, bool fixed_addresses, Scan& scan,
          std::vector<StackLoad>& stack_loads)
      : bytes_(bytes),
        start_(start),
        fixed_addresses_(fixed_addresses),
        scan_(scan),
        stack_loads_(stack_loads) {}

  void run() {
    ShapeDecoder& decoder = decoder_of_thread;
    uint32_t count = 0;
    bool goes_on = true;
    for (std::string_view rest = bytes_; !rest.empty(); ++count) {
      const ShapeDecoder::Match match = decoder.decode(rest);
      if (match.length == 0) {
        scan_.is_complete = false;
        break;
      }
      const Instruction& instruction = match.shape->instruction;
      goes_on = instruction.is_padding ? goes_on : instruction.goes_on();
      if (match.is_notable) note(*match.shape, rest.begin());
      rest.remove_prefix(match.length);
    }
    scan_.instruction_count = count;
    scan_.goes_on = goes_on;
  }

 private:
  static constexpr uint64_t kTableJumpReach = 24;  // bytes from a table's use to its jump
  static constexpr int64_t kLowestAddress = 1 << 16;

  void note(const Shape& shape, const char* bytes) {
    address_ = start_ + (bytes - bytes_.begin());
    if (shape.traits != 0) note_traits(shape, bytes);
    if (shape.instruction.flow != Flow::kNext) {
      note_flow(shape.instruction, bytes);
    } else if (fixed_addresses_ && shape.immediate.size >= 4) {
      const int64_t value = shape.immediate.read(bytes);
      if (value >= kLowestAddress) scan_.values.push_back(value);
    }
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
    if (instruction.is_call()) {
      scan_.calls.push_back(target);
    } else if (flow == Flow::kIndirectJump) {
      scan_.jumps.push_back({target, Jump::kThroughSlot});
    } else if (target - start_ < bytes_.size()) {
      scan_.lowest_jump_target = std::min(scan_.lowest_jump_target, target);
    } else {
      scan_.jumps.push_back({target, flow == Flow::kJump ? Jump::kAlways : Jump::kBranch});
    }
  }

  void note_traits(const Shape& shape, const char* bytes) {
    const auto has = [&shape](uint8_t traits) { return (shape.traits & traits) != 0; };
    if (has(Shape::kLoadsAddress)) {
      loaded_addresses_[shape.operand] = shape.instruction.target(bytes, address_);
      scan_.values.push_back(loaded_addresses_[shape.operand]);
    }
    // Compilers either index a table of addresses, or add an entry to the address of its table.
    if (has(Shape::kIndexesTable) && fixed_addresses_) {
      last_table_use_ = {address_, static_cast<uint64_t>(shape.displacement.read(bytes)), true};
    }
    if (has(Shape::kAddsRegister)) {
      last_table_use_ = {address_, loaded_addresses_[shape.operand], false};
    }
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
    if (offset >= 0) stack_loads_.push_back({address_, offset, pushed_bytes_, from_frame_pointer});
  }

  std::string_view bytes_;
  uint64_t start_;
  uint64_t address_ = 0;
  bool fixed_addresses_;
  Scan& scan_;
  std::vector<StackLoad>& stack_loads_;
  uint64_t loaded_addresses_[16] = {};
  TableJump last_table_use_{};
  int32_t pushed_bytes_ = 0;
};

}  // namespace

Scan scan_code(std::string_view bytes, uint64_t address, bool fixed_addresses,
               std::vector<StackLoad>& stack_loads) {
  // The lists grow here and are then copied, so that each is allocated once and to size.
  thread_local Scan scratch;
  const Scan empty;
  scratch = empty;
  stack_loads.clear();
  Scanner(bytes, address, fixed_addresses, scratch, stack_loads).run();
  return scratch;
}

Instruction decode_instruction(std::string_view bytes) {
  const ShapeDecoder::Match match = decoder_of_thread.decode(bytes);
  return match.length == 0 ? Instruction() : match.shape->instruction;
}

}  // namespace waveprof::binary::patch
