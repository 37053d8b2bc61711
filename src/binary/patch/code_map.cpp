#include "binary/patch/code_map.h"

#include <elf.h>

#include <algorithm>
#include <atomic>
#include <span>

#include "base/error.h"
#include "base/parallel.h"
#include "binary/patch/image.h"

namespace waveprof::binary::patch {
namespace {

// The end of the section or segment of code that holds `address`; 0 for data and the PLT.
uint64_t code_limit(const ElfFile& file, uint64_t address) {
  const Segment* segment = file.segment_at(address);
  if (segment == nullptr || (segment->flags & PF_X) == 0) return 0;
  const uint64_t segment_end = segment->address + segment->bytes.size();
  for (const Section& section : file.sections()) {
    if ((section.flags & SHF_EXECINSTR) == 0 || address - section.address >= section.size) continue;
    const bool is_plt = section.name.starts_with(".plt") || section.name == ".iplt";
    const uint64_t left_in_section = section.size - (address - section.address);
    return is_plt ? 0 : address + std::min(segment_end - address, left_in_section);
  }
  return segment_end;
}

// Of several names for one address, people know the global one with the fewest underscores.
auto name_rank(const Symbol& symbol) {
  return std::tuple(symbol.address, symbol.size == 0, symbol.type == STT_GNU_IFUNC,
                    symbol.binding == STB_LOCAL, symbol.name.find_first_not_of('_'), symbol.name);
}

bool is_return_address(const FrameAddress& frame, const StackLoad& load) {
  // A function that realigns its stack keeps a copy in the usual place.
  if (frame.cfa_register == FrameRow::kCfaIsExpression) return load.from_frame_pointer;
  return frame.cfa_register == (load.from_frame_pointer ? kRbp : kRsp) &&
         frame.cfa_operand == int64_t{load.offset} + 8;
}

bool reads_return_address(const Piece& piece, const std::vector<StackLoad>& loads) {
  if (piece.frame == nullptr || loads.empty()) {
    return std::any_of(loads.begin(), loads.end(), [](const StackLoad& load) {
      return load.from_frame_pointer || load.offset == load.pushed_bytes;
    });
  }
  thread_local std::vector<FrameAddress> frames;
  frames.clear();
  for (const StackLoad& load : loads) frames.push_back({load.address});
  find_frame_addresses(*piece.frame, frames);
  for (size_t index = 0; index < loads.size(); ++index) {
    if (is_return_address(frames[index], loads[index])) return true;
  }
  return false;
}

Hazard find_hazard(Piece& piece, const std::vector<StackLoad>& loads, const ElfFile& file) {
  if (piece.start == file.header().entry && file.find_segment(PT_INTERP) != nullptr) {
    return Hazard::kNotCalled;
  }
  // A cold part that starts with a landing pad has a no-op first, and its rules begin after that.
  const uint64_t first = piece.start + (piece.bytes.starts_with('\x90') ? 1 : 0);
  if (const auto row = piece.frame != nullptr ? row_at(*piece.frame, first) : std::nullopt) {
    if (piece.frame->is_signal_frame || row->registers[kRip].kind == RegisterRule::kUndefined) {
      return Hazard::kNotCalled;
    }
    piece.starts_inside_frame = row->cfa_register != kRsp || row->cfa_operand != 8;
  }
  if (!piece.scan.is_complete) return Hazard::kUndecodable;
  return reads_return_address(piece, loads) ? Hazard::kReadsReturnAddress : Hazard::kNone;
}

// Counts the bytes after a piece that only align the next one, and that nothing runs.
uint64_t padding_after(const Piece& piece, std::string_view gap) {
  if (!piece.scan.is_complete || piece.scan.goes_on) return 0;
  uint64_t bytes = 0;
  for (Instruction next; (next = decode_instruction(gap.substr(bytes))).is_padding;) {
    bytes += next.length;
  }
  // What follows is unknown code, which may itself start with no-ops.
  return bytes == gap.size() ? bytes : std::min(bytes, align_up(piece.end, 16) - piece.end);
}

}  // namespace

uint64_t Function::byte_count() const {
  uint64_t count = 0;
  for (const Piece* piece : pieces) count += piece->end - piece->start;
  return count;
}

uint64_t Function::instruction_count() const {
  uint64_t count = 0;
  for (const Piece* piece : pieces) count += piece->scan.instruction_count;
  return count;
}

bool Function::has_indirect_call() const {
  return std::any_of(pieces.begin(), pieces.end(),
                     [](const Piece* piece) { return piece->scan.has_indirect_call; });
}

uint64_t Function::private_bytes() const {
  uint64_t end = std::min(pieces[0]->end, pieces[0]->scan.lowest_jump_target);
  const auto arrive = [&](uint64_t address) {
    if (address >= start()) end = std::min(end, address);
  };
  for (const uint64_t address : other_entries) arrive(address);
  for (const IndirectEdge& edge : indirect_edges) arrive(edge.target);
  for (const Piece* piece : std::span(pieces).subspan(1)) {
    for (const Jump& jump : piece->scan.jumps) arrive(jump.target);
  }
  return end - start();
}

CodeMap::CodeMap(const ElfFile& file, std::vector<Symbol> symbols)
    : file_(file), symbols_(std::move(symbols)), frames_(find_frames()) {
  read_symbols();
  find_pieces();
  index_pieces();
  scan_pieces();
  read_imports();
  group_pieces();
  link_direct_entries();
  link_tables();
  link_stored_addresses();
  spread_hazards();
}

std::vector<FrameEntry> CodeMap::find_frames() const {
  std::vector<FrameEntry> frames;
  const CallFrames all = CallFrames::of(file_);
  frames.reserve(all.index_size());
  all.for_each([&](const FrameEntry& entry) {
    if (entry.start < entry.end && entry.end <= code_limit(file_, entry.start)) {
      frames.push_back(entry);
    }
  });
  const auto by_start = [](const FrameEntry& a, const FrameEntry& b) { return a.start < b.start; };
  if (!std::is_sorted(frames.begin(), frames.end(), by_start)) {
    std::sort(frames.begin(), frames.end(), by_start);
  }
  // Linkers that fold identical functions leave an entry for each.
  const auto overlap = [](const FrameEntry& a, const FrameEntry& b) { return b.start < a.end; };
  frames.erase(std::unique(frames.begin(), frames.end(), overlap), frames.end());
  return frames;
}

void CodeMap::read_symbols() {
  for (const auto table : {ElfFile::Table::kFull, ElfFile::Table::kDynamic}) {
    const std::vector<Symbol> more = file_.symbols(table);
    symbols_.insert(symbols_.end(), more.begin(), more.end());
  }
  std::erase_if(symbols_, [this](const Symbol& symbol) {
    return (symbol.type != STT_FUNC && symbol.type != STT_GNU_IFUNC) ||
           symbol.section == SHN_UNDEF || code_limit(file_, symbol.address) == 0;
  });
  std::sort(symbols_.begin(), symbols_.end(),
            [](const Symbol& a, const Symbol& b) { return name_rank(a) < name_rank(b); });
  const auto same = [](const Symbol& a, const Symbol& b) { return a.address == b.address; };
  symbols_.erase(std::unique(symbols_.begin(), symbols_.end(), same), symbols_.end());
}

// Each frame is a piece, and so is each symbol outside them.
void CodeMap::find_pieces() {
  pieces_.reserve(frames_.size() + symbols_.size());
  auto next = frames_.begin();
  const auto add_frames_up_to = [&](uint64_t address) {
    for (; next != frames_.end() && next->start <= address; ++next) {
      pieces_.push_back({.start = next->start, .end = next->end, .frame = &*next});
    }
  };
  for (const Symbol& symbol : symbols_) {
    add_frames_up_to(symbol.address);
    if (!pieces_.empty() && pieces_.back().start == symbol.address) {
      pieces_.back().symbol = &symbol;
    } else if (!pieces_.empty() && symbol.address < pieces_.back().end) {
      inner_symbols_.push_back(symbol.address);
    } else {
      uint64_t end = code_limit(file_, symbol.address);
      if (next != frames_.end()) end = std::min(end, next->start);
      if (symbol.size != 0) end = symbol.address + std::min(end - symbol.address, symbol.size);
      if (symbol.size == 0 && &symbol != &symbols_.back()) {
        end = std::min(end, (&symbol)[1].address);
      }
      pieces_.push_back({.start = symbol.address, .end = end, .symbol = &symbol});
    }
  }
  add_frames_up_to(~uint64_t{0});
}

void CodeMap::index_pieces() {
  if (!pieces_.empty() && pieces_.back().end - pieces_[0].start > INT32_MAX) {
    fail("the code of {} spans more than 2 GB, which is out of a jump's reach", file_.name());
  }
  for (const Piece& piece : pieces_) {
    extents_.push_back({piece.start, piece.end});
    first_in_block_.resize((piece.end - 1 - extents_[0].start) / kBlockBytes + 1,
                           extents_.size() - 1);
  }
}

void CodeMap::scan_pieces() {
  constexpr size_t kBatchPieces = 32;
  uses_.resize(pieces_.size());
  const size_t batches = (pieces_.size() + kBatchPieces - 1) / kBatchPieces;
  parallel_for(batches + 1, [&](size_t batch) {
    if (batch == 0) return find_stored_addresses();
    std::vector<StackLoad> loads;
    const size_t end = std::min(batch * kBatchPieces, pieces_.size());
    for (size_t index = (batch - 1) * kBatchPieces; index < end; ++index) {
      scan_piece(index, loads);
      note_uses_by(index);
    }
  });
}

void CodeMap::scan_piece(size_t index, std::vector<StackLoad>& loads) {
  Piece& piece = pieces_[index];
  uint64_t limit = code_limit(file_, piece.start);
  if (index + 1 < extents_.size()) limit = std::min(limit, extents_[index + 1].start);
  const std::string_view bytes = file_.bytes_at(piece.start).substr(0, limit - piece.start);
  const uint64_t size = piece.end - piece.start;
  piece.scan = scan_code(bytes.substr(0, size), piece.start, file_.header().type == ET_EXEC, loads);
  piece.padding_end = piece.end + padding_after(piece, bytes.substr(size));
  piece.bytes = bytes.substr(0, piece.padding_end - piece.start);
  piece.hazard = find_hazard(piece, loads, file_);
}

void CodeMap::note_uses_by(size_t user) {
  const auto set = [](bool& flag) {
    const std::atomic_ref shared(flag);
    if (!shared.load(std::memory_order_relaxed)) shared.store(true, std::memory_order_relaxed);
  };
  Piece& piece = pieces_[user];
  for (Jump& jump : piece.scan.jumps) jump.piece = piece_index(jump.target);
  for (const uint64_t target : piece.scan.calls) {
    const uint32_t used = piece_index(target);
    if (used == kNoPiece) continue;
    if (target != extents_[used].start) {
      piece.calls_inner_address = true;
    } else if (used != user) {
      set(uses_[used].is_called);
    }
  }
  for (const uint64_t value : piece.scan.values) {
    const uint32_t used = piece_index(value);
    if (used != kNoPiece && used != user && value == extents_[used].start) {
      set(uses_[used].is_value);
    }
  }
}

void CodeMap::read_imports() {
  for (const Section& section : file_.sections()) {
    if (section.type != SHT_RELA || (section.flags & SHF_ALLOC) == 0) continue;
    for (const Relocation& relocation : file_.relocations(section)) {
      if (relocation.type == R_X86_64_JUMP_SLOT || relocation.type == R_X86_64_GLOB_DAT) {
        imports_[relocation.address] = relocation.symbol;
      }
    }
  }
  // A PLT entry is a jump through its slot, perhaps after endbr64, a bnd prefix or mold's mov.
  constexpr Instruction kThroughSlot{.length = 6, .flow = Flow::kIndirectJump, .relative_at = 2};
  for (const Section& section : file_.sections()) {
    if (!section.name.starts_with(".plt")) continue;
    for (size_t offset = 0; offset < section.bytes.size(); offset += 8) {
      const std::string_view entry = section.bytes.substr(offset, 16);
      const size_t jump = entry.find("\xff\x25");
      if (jump == std::string_view::npos || jump + kThroughSlot.length > entry.size()) continue;
      const uint64_t address = section.address + offset;
      const std::string_view name = callee_name(kThroughSlot.target(&entry[jump], address + jump));
      if (!name.empty()) imports_[address] = name;
    }
  }
}

uint32_t CodeMap::piece_index(uint64_t address) const {
  if (extents_.empty() || address < extents_[0].start || address >= extents_.back().end) {
    return kNoPiece;
  }
  uint32_t index = first_in_block_[(address - extents_[0].start) / kBlockBytes];
  while (extents_[index].end <= address) ++index;
  return address >= extents_[index].start ? index : kNoPiece;
}

std::string_view CodeMap::callee_name(uint64_t target) const {
  if (const Piece* piece = piece_at(target)) {
    return piece->symbol != nullptr && piece->start == target ? piece->symbol->name : "";
  }
  const auto import = imports_.find(target);
  return import == imports_.end() ? "" : import->second;
}

std::vector<uint64_t> CodeMap::call_targets_of(std::span<const std::string_view> names) const {
  std::vector<uint64_t> targets;
  const auto consider = [&](uint64_t target, std::string_view name) {
    if (std::find(names.begin(), names.end(), name) != names.end()) targets.push_back(target);
  };
  for (const Symbol& symbol : symbols_) consider(symbol.address, symbol.name);
  for (const auto& [target, name] : imports_) consider(target, name);
  return targets;
}

}  // namespace waveprof::binary::patch
