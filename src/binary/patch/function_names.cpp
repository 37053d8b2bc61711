#include "binary/patch/function_names.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <vector>

#include "base/text.h"

namespace waveprof::binary::patch {
namespace {

constexpr size_t kNowhere = std::string::npos;

// The last `wanted` before `end` that no brackets enclose.
size_t find_last_outside_brackets(std::string_view text, size_t end, char wanted,
                                  std::string_view opening, std::string_view closing) {
  for (int depth = 0; end-- > 0;) {
    depth += (closing.find(text[end]) != kNowhere) - (opening.find(text[end]) != kNowhere);
    if (depth == 0 && text[end] == wanted) return end;
  }
  return kNowhere;
}

std::string type_of(Dwarf_Die owner, int depth = 0) {
  constexpr int kMaxDepth = 16;
  Dwarf_Attribute attribute;
  Dwarf_Die type;
  if (dwarf_formref_die(dwarf_attr_integrate(&owner, DW_AT_type, &attribute), &type) == nullptr) {
    return "void";
  }
  if (const char* name = dwarf_diename(&type)) return name;
  if (depth == kMaxDepth) return "?";
  std::string inner = type_of(type, depth + 1);
  switch (dwarf_tag(&type)) {
    case DW_TAG_pointer_type:
    case DW_TAG_array_type:
      return inner + "*";
    case DW_TAG_reference_type:
      return inner + "&";
    case DW_TAG_rvalue_reference_type:
      return inner + "&&";
    case DW_TAG_const_type:
      return inner + " const";
    case DW_TAG_volatile_type:
    case DW_TAG_restrict_type:
      return inner;
    case DW_TAG_subroutine_type:
      return inner + "(...)";
    default:
      return "?";
  }
}

int add_prototype(Dwarf_Die* function, void* result) {
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  if (dwarf_ranges(function, 0, &base, &start, &end) <= 0) return DWARF_CB_OK;
  std::vector<std::string> arguments;
  Dwarf_Die child;
  for (int last = dwarf_child(function, &child); last == 0;
       last = dwarf_siblingof(&child, &child)) {
    if (dwarf_tag(&child) == DW_TAG_formal_parameter) arguments.push_back(type_of(child));
    if (dwarf_tag(&child) == DW_TAG_unspecified_parameters) arguments.emplace_back("...");
  }
  (*static_cast<std::unordered_map<uint64_t, Prototype>*>(result))[start] = {
      .result = type_of(*function), .arguments = "(" + join(arguments, ", ") + ")"};
  return DWARF_CB_OK;
}

}  // namespace

Prototype prototype_of_symbol(std::string_view symbol) {
  const std::string text = demangle(symbol);
  const size_t clone = text.find(" [clone ");
  const std::string_view whole = std::string_view(text).substr(0, clone);
  const size_t open = find_last_outside_brackets(whole, whole.rfind(')') + 1, '(', "(", ")");
  // A Rust name, or a local one such as f()::x, has no arguments at its end.
  if (open == kNowhere || whole.find("::", whole.rfind(')')) != kNowhere) return {.name = text};
  Prototype result{.name = text.substr(0, open), .arguments = std::string(whole.substr(open))};
  if (result.name.ends_with('>') && result.name.find("operator") == kNowhere) {
    const size_t blank = find_last_outside_brackets(result.name, open, ' ', "(<[", ")>]");
    if (blank != kNowhere) result.result = result.name.substr(0, blank);
    result.name.erase(0, blank + 1);
  }
  if (clone != kNowhere) result.name += symbol.substr(std::min(symbol.find('.'), symbol.size()));
  return result;
}

std::unordered_map<uint64_t, Prototype> prototypes_from_dwarf(const ElfFile& file) {
  std::unordered_map<uint64_t, Prototype> result;
  Dwarf* dwarf = dwarf_begin_elf(file.handle(), DWARF_C_READ, nullptr);
  Dwarf_CU* unit = nullptr;
  Dwarf_Die root;
  while (dwarf_get_units(dwarf, unit, &unit, nullptr, nullptr, &root, nullptr) == 0) {
    dwarf_getfuncs(&root, add_prototype, &result, 0);
  }
  dwarf_end(dwarf);
  return result;
}

}  // namespace waveprof::binary::patch
