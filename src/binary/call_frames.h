// The .eh_frame of an x86-64 module: where each function starts and ends, even in a stripped file,
// and how to find its caller from any of its instructions.
//
// libdw and libunwind allocate or take the loader's lock for this. Nothing here allocates, locks,
// throws or reads outside the bytes it is given, so it can run in a signal handler.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace waveprof::binary {

class ElfFile;

// DWARF's numbers for the registers.
enum Register : uint8_t {
  kRax,
  kRdx,
  kRcx,
  kRbx,
  kRsi,
  kRdi,
  kRbp,
  kRsp,
  kR8,
  kR9,
  kR10,
  kR11,
  kR12,
  kR13,
  kR14,
  kR15,
  kRip,
  kRegisterCount
};

// An FDE with what it needs from its CIE. It covers one function, or one part of a split one.
struct FrameEntry {
  uint64_t start = 0;
  uint64_t end = 0;
  uint64_t exception_table = 0;  // the LSDA's address, or 0
  bool is_signal_frame = false;

  uint64_t code_alignment = 1;
  int64_t data_alignment = 1;
  std::string_view common_instructions;
  std::string_view instructions;
};

// Where the caller's value of a register is. The CFA is the caller's stack pointer at the call.
struct RegisterRule {
  enum Kind : uint8_t {
    kUnchanged,
    kUndefined,
    kSavedAtOffset,  // in memory at CFA + operand
    kIsOffset,       // CFA + operand
    kInRegister,     // in register `operand`
    kSavedAtExpression,
    kIsExpression,
  };
  Kind kind = kUnchanged;
  int32_t operand = 0;  // for expressions, the argument of FrameRow::expression()
};

// The rules in force at one instruction. Small, because signal handlers run on small stacks.
struct FrameRow {
  static constexpr uint8_t kCfaIsExpression = 0xff;

  uint8_t cfa_register = kRsp;
  int32_t cfa_operand = 0;  // an offset from the register, or the argument of expression()
  std::array<RegisterRule, kRegisterCount> registers{};

  static std::string_view expression(const FrameEntry& entry, int32_t operand);
};

// Nothing when the instructions are damaged.
std::optional<FrameRow> row_at(const FrameEntry& entry, uint64_t address);

// As much of a FrameRow as says where the CFA is.
struct FrameAddress {
  uint64_t instruction;
  uint8_t cfa_register = kRegisterCount;  // stays so where the instructions are damaged
  int32_t cfa_operand = 0;
};
// Fills them in, in one pass. They are in order of address.
void find_frame_addresses(const FrameEntry& entry, std::span<FrameAddress> places);

class CallFrames {
 public:
  CallFrames() = default;
  // `bytes`, loaded at `address`, hold .eh_frame_hdr (at `index_address`) and .eh_frame.
  CallFrames(std::string_view bytes, uint64_t address, uint64_t index_address);
  // With link-time addresses. `file` must outlive the result, which is empty if it has no frames.
  static CallFrames of(const ElfFile& file);

  size_t index_size() const { return index_.size() / sizeof(StoredRow); }
  // Some linkers leave the index out, and find() then reads every entry. To mend that, pass room
  // for as many rows as are missing; it must last as long as this object.
  struct StoredRow {
    int32_t start;
    int32_t entry;
  };
  size_t missing_index_rows() const;
  void build_index(StoredRow* rows, size_t count);

  std::optional<FrameEntry> find(uint64_t address) const;

  // Calls `visit(const FrameEntry&)` for each entry, in no particular order.
  template <class Visit>
  void for_each(Visit visit) const {
    if (!index_.empty()) {
      for (size_t position = 0; position < index_size(); ++position) {
        if (const auto entry = entry_at(index_row(position).entry)) visit(*entry);
      }
      return;
    }
    for (uint64_t record = first_record_; record != 0; record = record_after(record)) {
      if (const auto entry = entry_at(record)) visit(*entry);
    }
  }

 private:
  struct IndexRow {
    uint64_t start;
    uint64_t entry;
  };

  IndexRow index_row(size_t position) const;
  std::string_view bytes_from(uint64_t address) const;
  std::optional<FrameEntry> entry_at(uint64_t record) const;
  uint64_t record_after(uint64_t record) const;  // 0 after the last

  std::string_view bytes_;
  uint64_t address_ = 0;
  uint64_t first_record_ = 0;
  uint64_t index_address_ = 0;
  std::string_view index_;  // sorted by address; static programs may have none
};

}  // namespace waveprof::binary
