#include "binary/call_frames.h"

#include <dwarf.h>

#include <algorithm>

#include "binary/dwarf_cursor.h"

namespace waveprof::binary {
namespace {

uint64_t read_number(DwarfCursor& cursor, uint8_t encoding) {
  switch (encoding & 0x0f) {
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
      return cursor.fixed<uint64_t>();
    case DW_EH_PE_udata4:
      return cursor.fixed<uint32_t>();
    case DW_EH_PE_sdata4:
      return cursor.fixed<int32_t>();
    case DW_EH_PE_udata2:
      return cursor.fixed<uint16_t>();
    case DW_EH_PE_sdata2:
      return cursor.fixed<int16_t>();
    case DW_EH_PE_uleb128:
      return cursor.unsigned_leb();
    case DW_EH_PE_sleb128:
      return cursor.signed_leb();
    default:
      cursor.give_up();
      return 0;
  }
}

uint64_t read_pointer(DwarfCursor& cursor, uint8_t encoding) {
  if (encoding == DW_EH_PE_omit) return 0;
  const uint64_t base = (encoding & 0x70) == DW_EH_PE_pcrel ? cursor.address() : 0;
  const uint64_t value = read_number(cursor, encoding);
  return value == 0 ? 0 : base + value;
}

// What follows the length of a CIE or an FDE.
DwarfCursor record_body(std::string_view bytes, uint64_t address) {
  DwarfCursor cursor(bytes, address);
  uint64_t length = cursor.fixed<uint32_t>();
  if (length == UINT32_MAX) length = cursor.fixed<uint64_t>();
  return cursor.take_cursor(length);
}

// How the FDEs of one CIE are written.
struct Encodings {
  uint8_t address = DW_EH_PE_absptr;
  uint8_t exception_table = DW_EH_PE_omit;
  bool has_augmentation = false;
};

std::optional<Encodings> read_cie(DwarfCursor cie, FrameEntry& entry) {
  if (cie.fixed<uint32_t>() != 0) return std::nullopt;
  const auto version = cie.fixed<uint8_t>();
  const std::string_view letters = cie.take(cie.rest().find('\0'));
  cie.take(1);
  entry.code_alignment = cie.unsigned_leb();
  entry.data_alignment = cie.signed_leb();
  const uint64_t return_register = version == 1 ? cie.fixed<uint8_t>() : cie.unsigned_leb();

  Encodings encodings{.has_augmentation = letters.starts_with('z')};
  DwarfCursor data = cie.take_cursor(encodings.has_augmentation ? cie.unsigned_leb() : 0);
  for (const char letter : letters) {
    if (letter == 'R') encodings.address = data.fixed<uint8_t>();
    if (letter == 'L') encodings.exception_table = data.fixed<uint8_t>();
    if (letter == 'P') read_pointer(data, data.fixed<uint8_t>());
    if (letter == 'S') entry.is_signal_frame = true;
  }
  entry.common_instructions = cie.rest();
  if (cie.failed() || data.failed() || return_register != kRip) return std::nullopt;
  return encodings;
}

}  // namespace

CallFrames::CallFrames(std::string_view bytes, uint64_t address, uint64_t index_address)
    : bytes_(bytes), address_(address), index_address_(index_address) {
  DwarfCursor header(bytes_from(index_address), index_address);
  if (header.fixed<uint8_t>() != 1) return;
  const auto pointer_encoding = header.fixed<uint8_t>();
  const auto count_encoding = header.fixed<uint8_t>();
  const auto row_encoding = header.fixed<uint8_t>();
  first_record_ = read_pointer(header, pointer_encoding);
  const auto count = static_cast<uint32_t>(read_pointer(header, count_encoding));
  if (row_encoding == (DW_EH_PE_datarel | DW_EH_PE_sdata4)) {
    index_ = header.take(count * 2 * sizeof(int32_t));
  }
}

std::string_view CallFrames::bytes_from(uint64_t address) const {
  const uint64_t offset = address - address_;
  if (offset >= bytes_.size()) return {};
  return {bytes_.data() + offset, bytes_.size() - offset};
}

CallFrames::IndexRow CallFrames::index_row(size_t position) const {
  int32_t offsets[2];
  std::memcpy(offsets, index_.data() + position * sizeof offsets, sizeof offsets);
  return {index_address_ + offsets[0], index_address_ + offsets[1]};
}

uint64_t CallFrames::record_after(uint64_t record) const {
  const DwarfCursor body = record_body(bytes_from(record), record);
  return body.at_end() ? 0 : body.address() + body.rest().size();
}

std::optional<FrameEntry> CallFrames::entry_at(uint64_t record) const {
  DwarfCursor fde = record_body(bytes_from(record), record);
  const uint64_t here = fde.address();
  const uint64_t cie = here - fde.fixed<uint32_t>();
  if (fde.failed() || cie == here) return std::nullopt;

  FrameEntry entry;
  const std::optional<Encodings> encodings = read_cie(record_body(bytes_from(cie), cie), entry);
  if (!encodings) return std::nullopt;
  entry.start = read_pointer(fde, encodings->address);
  entry.end = entry.start + read_number(fde, encodings->address);
  if (encodings->has_augmentation) {
    DwarfCursor data = fde.take_cursor(fde.unsigned_leb());
    entry.exception_table = read_pointer(data, encodings->exception_table);
  }
  entry.instructions = fde.rest();
  if (fde.failed() || entry.start == 0) return std::nullopt;
  return entry;
}

size_t CallFrames::missing_index_rows() const {
  size_t count = 0;
  if (!index_.empty()) return count;
  for (uint64_t record = first_record_; record != 0; record = record_after(record)) ++count;
  return count;
}

void CallFrames::build_index(StoredRow* rows, size_t count) {
  if (!index_.empty()) return;
  index_address_ = first_record_;
  size_t used = 0;
  for (uint64_t record = first_record_; record != 0 && used < count;
       record = record_after(record)) {
    if (const auto entry = entry_at(record)) {
      rows[used++] = {static_cast<int32_t>(entry->start - index_address_),
                      static_cast<int32_t>(record - index_address_)};
    }
  }
  std::sort(rows, rows + used, [](StoredRow a, StoredRow b) { return a.start < b.start; });
  index_ = {reinterpret_cast<const char*>(rows), used * sizeof *rows};
}

std::optional<FrameEntry> CallFrames::find(uint64_t address) const {
  std::optional<FrameEntry> found;
  const auto consider = [&](const FrameEntry& entry) {
    if (entry.start <= address && address < entry.end) found = entry;
  };
  if (index_.empty()) {
    for_each(consider);
    return found;
  }
  size_t first = 0;
  for (size_t count = index_size(); count > 1; count -= count / 2) {
    if (index_row(first + count / 2).start <= address) first += count / 2;
  }
  if (const auto entry = entry_at(index_row(first).entry)) consider(*entry);
  return found;
}

}  // namespace waveprof::binary
