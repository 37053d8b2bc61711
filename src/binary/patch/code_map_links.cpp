// The half of CodeMap that follows references between pieces.
#include <dwarf.h>
#include <elf.h>

#include <algorithm>
#include <cstring>

#include "binary/dwarf_cursor.h"
#include "binary/patch/code_map.h"

namespace waveprof::binary::patch {
namespace {

// What the other pieces do with one piece, and it with them.
struct Relations {
  const Piece* jumps_into = nullptr;  // it goes on in the middle of this one
  const Piece* jumped_from = nullptr;
  bool is_called = false;
  bool is_branched_to = false;
  bool is_value = false;
};

bool is_cold_part(const Piece& piece, const Relations& relations) {
  if (piece.starts_inside_frame) return true;
  if (piece.symbol != nullptr) return piece.symbol->name.find(".cold") != std::string_view::npos;
  if (relations.is_called) return false;
  return relations.jumps_into != nullptr || piece.scan.reads_red_zone_first ||
         (relations.is_branched_to && !relations.is_value);
}

void add_piece(Function& function, const Piece& piece) {
  function.pieces.push_back(&piece);
  function.has_indirect_jump |= piece.scan.has_indirect_jump;
  if (function.hazard == Hazard::kNone) function.hazard = piece.hazard;
}

uint64_t read_call_site_field(DwarfCursor& table, uint8_t encoding) {
  if (encoding == DW_EH_PE_uleb128) return table.unsigned_leb();
  return (encoding & 7) == DW_EH_PE_udata8 ? table.fixed<uint64_t>() : table.fixed<uint32_t>();
}

// Where the unwinder resumes a function, from its language-specific data area.
std::vector<uint64_t> landing_pads(const ElfFile& file, const FrameEntry& frame) {
  DwarfCursor header(file.bytes_at(frame.exception_table), frame.exception_table);
  uint64_t base = frame.start;
  if (const auto encoding = header.fixed<uint8_t>(); encoding != DW_EH_PE_omit) {
    base = (encoding & 0x70) == DW_EH_PE_pcrel ? header.address() : 0;
    base += (encoding & 7) == DW_EH_PE_udata4 ? header.fixed<int32_t>() : header.fixed<int64_t>();
  }
  if (header.fixed<uint8_t>() != DW_EH_PE_omit) header.unsigned_leb();
  const auto encoding = header.fixed<uint8_t>();
  std::vector<uint64_t> pads;
  for (DwarfCursor table = header.take_cursor(header.unsigned_leb()); !table.at_end();) {
    read_call_site_field(table, encoding);
    read_call_site_field(table, encoding);
    if (const uint64_t pad = read_call_site_field(table, encoding)) pads.push_back(base + pad);
    table.unsigned_leb();
  }
  return pads;
}

// The bytes that can hold the address of a label: computed gotos and absolute jump tables.
std::vector<std::string_view> address_holders(const ElfFile& file) {
  const bool is_fixed = file.header().type == ET_EXEC;
  std::vector<std::string_view> holders;
  const auto add = [&](std::string_view bytes, uint64_t address) {
    holders.push_back(bytes.substr(std::min<size_t>(-address % 8, bytes.size())));
  };
  for (const Section& section : file.sections()) {
    if ((section.flags & (SHF_ALLOC | SHF_EXECINSTR)) != SHF_ALLOC) continue;
    if (is_fixed || section.type == SHT_RELA || (section.flags & SHF_WRITE) != 0) {
      add(section.bytes, section.address);
    }
  }
  for (const Segment& segment : file.segments()) {
    if (file.sections().empty() && segment.type == PT_LOAD) add(segment.bytes, segment.address);
  }
  return holders;
}

// These find out who called them from the return address, which a tail call hands on.
bool depends_on_caller(std::string_view name) {
  constexpr std::string_view kNames[] = {"dlopen", "dlmopen", "dlsym", "dlvsym"};
  return std::find(std::begin(kNames), std::end(kNames), name) != std::end(kNames);
}

}  // namespace

Function* CodeMap::function_at(uint64_t address) {
  const Piece* piece = piece_at(address);
  return piece == nullptr || piece->owner == Piece::kNoOwner ? nullptr : &functions_[piece->owner];
}

// Makes a function of each piece, except that cold parts join the function that uses them.
void CodeMap::group_pieces() {
  std::vector<Relations> relations(pieces_.size());
  for (const Piece& from : pieces_) {
    for (const Jump& jump : from.scan.jumps) {
      if (jump.piece == kNoPiece || jump.kind == Jump::kThroughSlot) continue;
      const Piece* to = &pieces_[jump.piece];
      Relations& of_target = relations[jump.piece];
      if (of_target.jumped_from == nullptr) of_target.jumped_from = &from;
      if (jump.target == extents_[jump.piece].start) {
        of_target.is_branched_to |= jump.kind == Jump::kBranch;
      } else if (to > &from && !to->starts_inside_frame) {
        // Cold parts lie before hot ones, and each may jump into the middle of the other.
        relations[&from - pieces_.data()].jumps_into = to;
      }
    }
  }
  functions_.reserve(pieces_.size());
  std::vector<size_t> cold_parts;
  for (size_t index = 0; index < pieces_.size(); ++index) {
    relations[index].is_called = uses_[index].is_called;
    relations[index].is_value = uses_[index].is_value;
    if (is_cold_part(pieces_[index], relations[index])) {
      cold_parts.push_back(index);
      continue;
    }
    pieces_[index].owner = functions_.size();
    add_piece(functions_.emplace_back(), pieces_[index]);
  }
  for (const size_t index : cold_parts) {
    const Relations& known = relations[index];
    const Piece* user = known.jumped_from != nullptr ? known.jumped_from : known.jumps_into;
    if (user == nullptr || user->owner == Piece::kNoOwner) continue;
    pieces_[index].owner = user->owner;
    add_piece(functions_[user->owner], pieces_[index]);
  }
}

void CodeMap::link_direct_entries() {
  const auto enter = [this](uint64_t address, bool shares_code) {
    Function* function = function_at(address);
    if (function == nullptr || address == function->start()) return;
    function->other_entries.push_back(address);
    function->is_overlapping |= shares_code;
  };
  for (const uint64_t address : inner_symbols_) enter(address, true);
  for (const Piece& from : pieces_) {
    for (const Jump& jump : from.scan.jumps) {
      if (jump.piece == kNoPiece || jump.kind == Jump::kThroughSlot) continue;
      if (pieces_[jump.piece].owner != from.owner)
        enter(jump.target, from.owner != Piece::kNoOwner);
    }
    if (from.calls_inner_address) {
      for (const uint64_t target : from.scan.calls) {
        const Piece* callee = piece_at(target);
        if (callee != nullptr && target != callee->start) enter(target, true);
      }
    }
    if (from.frame != nullptr && from.frame->exception_table != 0) {
      for (const uint64_t pad : landing_pads(file_, *from.frame)) enter(pad, false);
    }
  }
}

// Any address that a function with an indirect jump computes is read as a table, up to the first
// entry that leaves the function, or to the next address that any code mentions.
void CodeMap::link_tables() {
  std::vector<uint64_t> mentioned;
  for (const Piece& piece : pieces_) {
    if (!piece.scan.has_indirect_jump) continue;
    for (const TableJump& table : piece.scan.tables) mentioned.push_back(table.table);
    mentioned.insert(mentioned.end(), piece.scan.values.begin(), piece.scan.values.end());
  }
  std::sort(mentioned.begin(), mentioned.end());
  const auto read_table = [&](Function& function, const TableJump& table, uint64_t base) {
    const auto next = std::upper_bound(mentioned.begin(), mentioned.end(), table.table);
    const uint64_t limit = next == mentioned.end() ? ~uint64_t{0} : *next - table.table;
    for (DwarfCursor cursor(file_.bytes_at(table.table).substr(0, limit)); !cursor.at_end();) {
      const uint64_t target =
          table.is_absolute ? cursor.fixed<uint64_t>() : base + cursor.fixed<int32_t>();
      // Clang points the cases that cannot happen just past the function.
      if (target == function.pieces[0]->end) continue;
      const Piece* piece = piece_at(target);
      if (piece == nullptr || cursor.failed()) break;
      if (function_at(target) == &function) {
        function.indirect_edges.push_back({table.jump, target});
      } else if (piece->owner != Piece::kNoOwner && piece->start != target) {
        break;
      }
    }
  };
  for (Function& function : functions_) {
    if (!function.has_indirect_jump) continue;
    std::vector<uint64_t> values;
    for (const Piece* piece : function.pieces) {
      for (const TableJump& table : piece->scan.tables) read_table(function, table, table.table);
      values.insert(values.end(), piece->scan.values.begin(), piece->scan.values.end());
    }
    std::sort(values.begin(), values.end());
    values.erase(std::unique(values.begin(), values.end()), values.end());
    for (const uint64_t value : values) {
      if (function_at(value) != &function) {
        read_table(function, {0, value, false}, value);
      } else if (value != function.start()) {
        // A label, which a table may also count from.
        function.indirect_edges.push_back({0, value});
        for (const uint64_t table : values) read_table(function, {0, table, false}, value);
      }
    }
  }
}

void CodeMap::find_stored_addresses() {
  if (pieces_.empty()) return;
  const uint64_t code_start = extents_.front().start;
  const uint64_t code_bytes = extents_.back().end - code_start;
  for (const std::string_view bytes : address_holders(file_)) {
    for (size_t offset = 0; offset + 8 <= bytes.size(); offset += 8) {
      uint64_t word = 0;
      std::memcpy(&word, &bytes[offset], sizeof word);
      if (word - code_start < code_bytes) stored_addresses_.push_back(word);
    }
  }
}

void CodeMap::link_stored_addresses() {
  for (const uint64_t address : stored_addresses_) {
    Function* function = function_at(address);
    if (function != nullptr && function->has_indirect_jump && address != function->start()) {
      function->indirect_edges.push_back({0, address});
    }
  }
}

void CodeMap::spread_hazards() {
  std::vector<std::pair<Function*, const Function*>> tail_calls;
  for (Function& function : functions_) {
    if (function.hazard != Hazard::kNone) continue;
    for (const Piece* piece : function.pieces) {
      for (const Jump& jump : piece->scan.jumps) {
        if (jump.piece == kNoPiece) {
          if (depends_on_caller(callee_name(jump.target))) {
            function.hazard = Hazard::kPassesReturnAddress;
          }
          continue;
        }
        const uint32_t callee = pieces_[jump.piece].owner;
        if (callee != piece->owner && callee != Piece::kNoOwner) {
          tail_calls.emplace_back(&function, &functions_[callee]);
        }
      }
    }
  }
  for (bool changed = true; changed;) {
    changed = false;
    for (const auto& [caller, callee] : tail_calls) {
      if (caller->hazard != Hazard::kNone || callee->hazard < Hazard::kReadsReturnAddress) continue;
      caller->hazard = Hazard::kPassesReturnAddress;
      changed = true;
    }
  }
}

}  // namespace waveprof::binary::patch
