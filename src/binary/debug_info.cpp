#include "binary/debug_info.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <algorithm>
#include <optional>

#include "base/text.h"
#include "binary/demangle.h"

namespace waveprof::binary {
namespace {

// Deeper nesting than this is taken for a damaged file.
constexpr int kMaxNesting = 256;

// Finds the owner of an address, which is known by its index in some list.
class RangeIndex {
 public:
  void add(Dwarf_Die& die, size_t owner) {
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(&die, next, &base, &start, &end)) > 0;) {
      // Linkers move the code that they discard to address 0.
      if (start != 0 && start < end) ranges_.push_back({start, end, owner});
    }
  }

  void sort() {
    std::stable_sort(ranges_.begin(), ranges_.end(),
                     [](const Range& a, const Range& b) { return a.start < b.start; });
  }

  std::optional<size_t> find(uint64_t address) const {
    const auto after = std::partition_point(
        ranges_.begin(), ranges_.end(), [&](const Range& range) { return range.start <= address; });
    if (after == ranges_.begin() || address >= after[-1].end) return std::nullopt;
    return after[-1].owner;
  }

 private:
  struct Range {
    uint64_t start;
    uint64_t end;
    size_t owner;
  };
  std::vector<Range> ranges_;
};

struct Unit {
  Dwarf_Die lines;    // has the line table
  Dwarf_Die entries;  // has the functions; in a .dwo file with -gsplit-dwarf
  bool indexed = false;
  std::vector<Dwarf_Die> functions;
  RangeIndex function_ranges;
};

template <class Visit>
void for_each_child(Dwarf_Die& parent, Visit visit) {
  Dwarf_Die child;
  if (dwarf_child(&parent, &child) != 0) return;
  do {
    visit(child);
  } while (dwarf_siblingof(&child, &child) == 0);
}

// Lambdas and OpenMP regions are described inside the function that they are written in.
void index_functions(Dwarf_Die& scope, Unit& unit, int depth) {
  if (depth > kMaxNesting) return;
  for_each_child(scope, [&](Dwarf_Die& child) {
    switch (dwarf_tag(&child)) {
      case DW_TAG_subprogram:
        if (dwarf_hasattr(&child, DW_AT_low_pc) || dwarf_hasattr(&child, DW_AT_ranges)) {
          unit.function_ranges.add(child, unit.functions.size());
          unit.functions.push_back(child);
        }
        [[fallthrough]];
      case DW_TAG_namespace:
      case DW_TAG_module:
      case DW_TAG_class_type:
      case DW_TAG_structure_type:
      case DW_TAG_lexical_block:
        index_functions(child, unit, depth + 1);
        break;
      default:
        break;
    }
  });
}

// The function and the inlined calls that hold `address`, outermost first.
std::vector<Dwarf_Die> call_chain(Dwarf_Die scope, uint64_t address) {
  std::vector<Dwarf_Die> chain{scope};
  for (int depth = 0; depth < kMaxNesting; ++depth) {
    std::optional<Dwarf_Die> inner;
    for_each_child(scope, [&](Dwarf_Die& child) {
      const int tag = dwarf_tag(&child);
      const bool holds_code = tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block;
      if (!inner && holds_code && dwarf_haspc(&child, address) > 0) inner = child;
    });
    if (!inner) break;
    scope = *inner;
    if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine) chain.push_back(scope);
  }
  return chain;
}

const char* text_attribute(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  return dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute));
}

std::optional<Dwarf_Word> number_attribute(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  if (dwarf_formudata(dwarf_attr(&die, name, &attribute), &value) != 0) return std::nullopt;
  return value;
}

std::string function_name(Dwarf_Die& function) {
  for (const unsigned attribute : {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name}) {
    if (const char* name = text_attribute(function, attribute)) return demangle_host_symbol(name);
  }
  return "";
}

std::string full_path(Unit& unit, const char* file) {
  if (file == nullptr) return "";
  const char* folder = text_attribute(unit.lines, DW_AT_comp_dir);
  // A build with remapped paths has a relative folder, which `file` then starts with already.
  if (file[0] == '/' || folder == nullptr || folder[0] != '/') return file;
  return std::string(folder) + "/" + file;
}

SourceLine line_in(Unit& unit, uint64_t address) {
  Dwarf_Line* row = dwarf_getsrc_die(&unit.lines, address);
  int line = 0;
  if (dwarf_lineno(row, &line) != 0) return {};
  return {full_path(unit, dwarf_linesrc(row, nullptr, nullptr)),
          static_cast<uint32_t>(std::max(line, 0))};
}

SourceLine call_site(Unit& unit, Dwarf_Die& call) {
  const std::optional<Dwarf_Word> file = number_attribute(call, DW_AT_call_file);
  Dwarf_Files* files = nullptr;
  if (!file || dwarf_getsrcfiles(&unit.lines, &files, nullptr) != 0) return {};
  return {full_path(unit, dwarf_filesrc(files, *file, nullptr, nullptr)),
          static_cast<uint32_t>(number_attribute(call, DW_AT_call_line).value_or(0))};
}

}  // namespace

struct DebugInfo::State {
  Unit* unit_at(uint64_t address) {
    const std::optional<size_t> index = unit_ranges.find(address);
    return index ? &units[*index] : nullptr;
  }

  Dwarf* dwarf = nullptr;
  std::vector<Unit> units;
  RangeIndex unit_ranges;
};

DebugInfo::DebugInfo(const ElfFile& file) : state_(std::make_unique<State>()) {
  state_->dwarf = dwarf_begin_elf(file.handle(), DWARF_C_READ, nullptr);
  // Clang writes no .debug_aranges, so the units' own ranges are the one dependable index.
  Dwarf_CU* position = nullptr;
  uint8_t type = 0;
  Dwarf_Die die;
  while (dwarf_get_units(state_->dwarf, position, &position, nullptr, &type, &die, nullptr) == 0) {
    if (type != DW_UT_compile && type != DW_UT_skeleton) continue;
    state_->unit_ranges.add(die, state_->units.size());
    state_->units.push_back({die, die});
  }
  state_->unit_ranges.sort();
}

DebugInfo::~DebugInfo() {
  dwarf_end(state_->dwarf);
}

bool DebugInfo::empty() const {
  return state_->units.empty();
}

SourceLine DebugInfo::line_at(uint64_t address) {
  Unit* unit = state_->unit_at(address);
  return unit == nullptr ? SourceLine() : line_in(*unit, address);
}

std::vector<SourceFrame> DebugInfo::frames_at(uint64_t address) {
  Unit* unit = state_->unit_at(address);
  if (unit == nullptr) return {};
  if (!unit->indexed) {
    Dwarf_Die split{};
    dwarf_cu_info(unit->lines.cu, nullptr, nullptr, nullptr, &split, nullptr, nullptr, nullptr);
    if (split.addr != nullptr) unit->entries = split;
    index_functions(unit->entries, *unit, 0);
    unit->function_ranges.sort();
    unit->indexed = true;
  }
  SourceLine source = line_in(*unit, address);
  const std::optional<size_t> function = unit->function_ranges.find(address);
  if (!function) return {{"", std::move(source)}};

  std::vector<Dwarf_Die> chain = call_chain(unit->functions[*function], address);
  std::vector<SourceFrame> frames;
  for (auto call = chain.rbegin(); call != chain.rend(); ++call) {
    frames.push_back({function_name(*call), std::move(source)});
    source = call_site(*unit, *call);
  }
  return frames;
}

}  // namespace waveprof::binary
