// The functions of an x86-64 ELF module, and every way in which control can reach their code.
//
// Extents come from .eh_frame, which stripped files keep, and from symbols. Where the file leaves
// doubt whether an address is jumped to, the map says that it is: that can cost a probe, but
// cannot break the program.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "binary/call_frames.h"
#include "binary/elf_file.h"
#include "binary/patch/instruction.h"

namespace waveprof::binary::patch {

// Why a function must be left alone.
enum class Hazard : uint8_t {
  kNone,
  kNotCalled,
  kUndecodable,
  kReadsReturnAddress,
  kPassesReturnAddress,
};

// One stretch of code: a function, or the cold part that the compiler split from one.
struct Piece {
  static constexpr uint32_t kNoOwner = ~uint32_t{0};

  uint64_t start = 0;
  uint64_t end = 0;
  uint64_t padding_end = 0;
  std::string_view bytes;  // up to padding_end
  const FrameEntry* frame = nullptr;
  const Symbol* symbol = nullptr;
  Scan scan;
  Hazard hazard = Hazard::kNone;
  bool starts_inside_frame = false;  // the top of the stack is not a return address
  bool calls_inner_address = false;  // one that starts no piece
  uint32_t owner = kNoOwner;         // an index into functions()
};

struct IndirectEdge {
  uint64_t jump;  // 0 when it could be any
  uint64_t target;
};

struct Function {
  std::vector<const Piece*> pieces;     // the first has the entry
  std::vector<uint64_t> other_entries;  // reached by the unwinder or from other functions
  std::vector<IndirectEdge> indirect_edges;
  Hazard hazard = Hazard::kNone;
  bool has_indirect_jump = false;
  bool is_overlapping = false;  // other functions share its code

  uint64_t start() const { return pieces[0]->start; }
  const Symbol* symbol() const { return pieces[0]->symbol; }
  uint64_t byte_count() const;
  uint64_t instruction_count() const;
  bool has_indirect_call() const;
  // How many bytes from its entry on are reached in no other way.
  uint64_t private_bytes() const;
};

class CodeMap {
 public:
  // `symbols` adds to those of `file`, which must outlive the map.
  explicit CodeMap(const ElfFile& file, std::vector<Symbol> symbols = {});
  CodeMap(const CodeMap&) = delete;

  const ElfFile& file() const { return file_; }
  const std::vector<Function>& functions() const { return functions_; }  // by address

  // The symbol of what a call or a jump reaches, in this module or through its PLT or GOT.
  std::string_view callee_name(uint64_t target) const;
  // The other way round.
  std::vector<uint64_t> call_targets_of(std::span<const std::string_view> names) const;

 private:
  static constexpr uint64_t kBlockBytes = 128;
  static constexpr uint32_t kNoPiece = ~uint32_t{0};

  struct Extent {
    uint64_t start;
    uint64_t end;
  };

  // Of a piece's start, by other pieces.
  struct Uses {
    bool is_called = false;
    bool is_value = false;
  };

  // In code_map.cpp.
  std::vector<FrameEntry> find_frames() const;
  void read_symbols();
  void find_pieces();
  void index_pieces();
  void scan_pieces();
  void scan_piece(size_t index, std::vector<StackLoad>& loads);
  void note_uses_by(size_t user);
  void read_imports();
  uint32_t piece_index(uint64_t address) const;
  const Piece* piece_at(uint64_t address) const {
    const uint32_t index = piece_index(address);
    return index == kNoPiece ? nullptr : &pieces_[index];
  }

  // In code_map_links.cpp.
  void find_stored_addresses();
  void group_pieces();
  void link_direct_entries();
  void link_tables();
  void link_stored_addresses();
  void spread_hazards();
  Function* function_at(uint64_t address);

  const ElfFile& file_;
  std::vector<Symbol> symbols_;
  std::vector<FrameEntry> frames_;
  std::vector<Piece> pieces_;
  std::vector<Extent> extents_;           // of pieces_, apart so that searching stays in the cache
  std::vector<uint32_t> first_in_block_;  // for each kBlockBytes of code
  std::vector<uint64_t> inner_symbols_;   // addresses that have a name, but start no piece
  std::vector<Uses> uses_;
  std::vector<uint64_t> stored_addresses_;  // of code, that the module's data holds
  std::vector<Function> functions_;
  std::unordered_map<uint64_t, std::string_view> imports_;  // by GOT slot, and by PLT entry
};

}  // namespace waveprof::binary::patch
