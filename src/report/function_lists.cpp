#include "report/function_lists.h"

#include <pugixml.hpp>

#include <map>
#include <utility>

#include "base/error.h"
#include "base/json_writer.h"
#include "base/text.h"

namespace waveprof::report {
namespace {

using binary::patch::Finding;
using binary::patch::FunctionInfo;

// Takes the calls of a JsonWriter, so that both formats come from one description.
class XmlWriter : pugi::xml_writer {
 public:
  XmlWriter& key(std::string_view name) {
    key_ = name;
    return *this;
  }
  void begin_object() {
    const bool is_root = key_.empty() && node_ == document_;
    node_ = is_root ? node_.append_child("timemory_xml") : next_node();
    counts_.push_back(0);
  }
  void end_object() {
    node_ = node_.parent();
    counts_.pop_back();
  }
  void begin_array() { begin_object(); }
  void end_array() { end_object(); }
  void field(std::string_view name, const auto& content) {
    key(name).next_node().text() = valid_utf8(printable(fmt::format("{}", content))).c_str();
  }

  std::string text() {
    document_.save(*this);
    return std::move(text_);
  }

 private:
  pugi::xml_node next_node() {
    if (key_.empty()) key_ = fmt::format("value{}", counts_.back()++);
    return node_.append_child(std::exchange(key_, "").c_str());
  }
  void write(const void* bytes, size_t size) override {
    text_.append(static_cast<const char*>(bytes), size);
  }

  pugi::xml_document document_;
  pugi::xml_node node_ = document_;
  std::vector<size_t> counts_;
  std::string key_;
  std::string text_;
};

void write_heuristics(auto& out, const FunctionInfo& function) {
  constexpr std::pair<std::string_view, Finding> kFindings[] = {
      {"is_module_constrained", Finding::kInternalModule},
      {"is_routine_constrained", Finding::kInternalFunction},
      {"is_user_restricted", Finding::kNotInRestriction},
      {"is_user_included", Finding::kUserIncluded},
      {"contains_user_callsite", Finding::kCallsIncluded},
      {"is_user_excluded", Finding::kUserExcluded},
      {"is_overlapping_constrained", Finding::kOverlapping},
      {"is_dynamic_callsite_forced", Finding::kDynamicCallsite},
      {"is_linkage_constrained", Finding::kLinkage},
      {"is_visibility_constrained", Finding::kVisibility},
      {"is_address_range_constrained", Finding::kAddressRange},
      {"is_num_instructions_constrained", Finding::kInstructionCount},
      {"is_instruction_constrained", Finding::kInstructionExcluded}};
  out.key("heuristics").begin_object();
  out.field("should_instrument", function.is_timed);
  out.field("should_coverage_instrument", function.is_covered);
  out.field("is_instrumentable", function.can_be_patched);
  out.field("contains_dynamic_callsites", function.has_indirect_call);
  for (const auto& [name, finding] : kFindings) out.field(name, function.has(finding));
  out.end_object();
}

void write_function(auto& out, const FunctionInfo& function) {
  out.begin_object();
  out.field("start_address", fmt::format("{:#x}", function.address));
  out.field("address_range", function.address_range);
  out.field("num_instructions", function.instruction_count);
  out.field("binary", function.path);
  out.field("module", function.module);
  out.field("function", function.name);
  out.field("signature", function.signature);
  out.field("linkage", function.linkage);
  out.field("visibility", function.visibility);
  out.field("num_basic_blocks", function.block_count);
  out.field("num_outer_loops", function.loop_count);
  out.field("reason", function.reason);
  write_heuristics(out, function);
  if (!function.instructions.empty()) {
    out.key("instructions").begin_array();
    for (const auto& [address, text] : function.instructions) {
      out.begin_object();
      out.field("address", fmt::format("{:#x}", address));
      out.field("text", text);
      out.end_object();
    }
    out.end_array();
  }
  out.end_object();
}

void write_list(auto& out, const FunctionList& list) {
  out.begin_object();
  out.key("rocprofsys").begin_object();
  out.key(list.name).begin_object();
  out.key("module_functions").begin_array();
  for (const FunctionInfo* function : list.functions) write_function(out, *function);
  out.end_array();
  out.end_object();
  out.end_object();
  out.end_object();
}

// Names overflow their columns, since one C++ name can be wider than all other rows.
std::string as_text(const FunctionList& list) {
  constexpr std::string_view kRow =
      "{:>14} {:>14} {:>14} {:>6}  {:>7} {:>10}  {:<32} {:<40} {:<40} {}";
  const auto line = [kRow](const auto&... cells) {
    std::string text = fmt::vformat(kRow, fmt::make_format_args(cells...));
    text.erase(text.find_last_not_of(' ') + 1);
    return printable(text) + '\n';
  };
  std::string text = line("StartAddress", "AddressRange", "#Instructions", "Ratio", "Linkage",
                          "Visibility", "Module", "Function", "FunctionSignature", "Reason");
  for (const FunctionInfo* function : list.functions) {
    const double ratio = static_cast<double>(function->address_range) /
                         std::max<uint64_t>(function->instruction_count, 1);
    text += line(fmt::format("{:#x}", function->address), function->address_range,
                 function->instruction_count, fmt::format("{:.2f}", ratio), function->linkage,
                 function->visibility, function->module, function->name, function->signature,
                 function->reason);
  }
  return text;
}

}  // namespace

std::string render_function_list(const FunctionList& list, std::string_view format) {
  if (format == "txt") return as_text(list);
  if (format == "xml") {
    XmlWriter xml;
    write_list(xml, list);
    return xml.text();
  }
  return json_document([&](JsonWriter& json) { write_list(json, list); });
}

std::string render_function_names(const FunctionList& list, std::string_view style) {
  std::map<std::string_view, std::string> by_module;
  for (const FunctionInfo* function : list.functions) {
    std::string& lines = by_module[function->module];
    if (style == "modules") continue;
    const std::string module =
        style.starts_with("pair") ? fmt::format("[{}] --> ", function->module) : "";
    const std::string reason = list.name == "excluded" ? "  " + function->reason : "";
    lines += printable(fmt::format("    {}[{}][{}]{}", module,
                                   style.ends_with('+') ? function->signature : function->name,
                                   function->instruction_count, reason));
    lines += '\n';
  }
  std::string text;
  for (const auto& [module, lines] : by_module) {
    text +=
        fmt::format("[{}] {}{}\n{}", list.name, printable(module), lines.empty() ? "" : ":", lines);
  }
  return text;
}

}  // namespace waveprof::report
