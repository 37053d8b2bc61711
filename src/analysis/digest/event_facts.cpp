#include "analysis/digest/event_facts.h"

#include <fmt/format.h>

#include "analysis/digest/subjects.h"
#include "analysis/operators/wording.h"
#include "base/text.h"
#include "base/units.h"

namespace waveprof::analysis {
namespace {

// "64 × 8", without the sizes of 1 at the end.
std::string extent_text(std::vector<uint64_t> sizes) {
  while (sizes.size() > 1 && sizes.back() <= 1) sizes.pop_back();
  return fmt::format("{}", fmt::join(sizes, " × "));
}

uint64_t groups_in(uint64_t items, uint64_t group) {
  return group == 0 ? 0 : items / group + (items % group != 0 ? 1 : 0);
}

std::string inputs_text(const trace::Arguments& arguments) {
  constexpr size_t kMostShown = 12;
  std::vector<std::string> tensors;
  for (const trace::Argument& input : arguments.inputs) {
    if (input.shape.empty()) continue;
    tensors.push_back(fmt::format("{}[{}]", input.type.name, fmt::join(input.shape, ",")));
  }
  if (tensors.size() > kMostShown) {
    const size_t others = tensors.size() - kMostShown;
    tensors.resize(kMostShown);
    tensors.push_back(fmt::format("and {} more", others));
  }
  return join(tensors, " ");
}

void add_module(EventFacts& facts, const trace::Site& site) {
  const std::string& path = site.module;
  const std::string type = site.module_type.empty() || site.module_type == path
                               ? ""
                               : fmt::format(" ({})", site.module_type);
  facts.push_back({"Module", path + type, path});
  facts.push_back({.subject = without_layer_numbers(path)});
  for (size_t dot = path.find('.'); dot != std::string::npos; dot = path.find('.', dot + 1)) {
    facts.push_back({.subject = path.substr(0, dot)});
  }
}

void add_frame(EventFacts& facts, const model::Catalog& catalog, const model::Frame& frame,
               const std::string& function_label, const std::string& line_label) {
  facts.push_back(
      {function_label, std::string(catalog[frame.function]), subject_of_function(catalog, frame)});
  if (frame.line == 0) return;
  const std::string line = fmt::format("{}:{}", catalog[frame.file], frame.line);
  facts.push_back({line_label, line, line});
}

}  // namespace

EventFacts describe_shape(const model::Catalog& catalog, const model::Kernel& kernel) {
  EventFacts facts;
  if (const model::Extent& group = kernel.workgroup; group.x > 0 && kernel.grid_x > 0) {
    const std::string groups =
        extent_text({groups_in(kernel.grid_x, group.x), groups_in(kernel.grid_y, group.y),
                     groups_in(kernel.grid_z, group.z)});
    facts.push_back({"Launch shape", fmt::format("{} workgroups of {} threads", groups,
                                                 extent_text({group.x, group.y, group.z}))});
  }
  std::vector<std::string> resources;
  if (const uint32_t registers = catalog[kernel.symbol].vector_registers; registers > 0) {
    resources.push_back(format_counted(registers, "register"));
  }
  if (kernel.shared_bytes > 0) resources.push_back(format_bytes(kernel.shared_bytes) + " shared");
  if (kernel.private_bytes > 0) {
    resources.push_back(format_bytes(kernel.private_bytes) + " of spills or stack");
  }
  if (!resources.empty()) facts.push_back({"Resources", join(resources, ", ")});
  return facts;
}

EventFacts describe_shape(const model::Copy& copy) {
  EventFacts facts;
  if (copy.bytes > 0) facts.push_back({"Size", format_bytes(copy.bytes)});
  if (model::is_set(copy.source_memory) && model::is_set(copy.destination_memory)) {
    facts.push_back({"Memory", fmt::format("{} to {}", name_of(copy.source_memory),
                                           name_of(copy.destination_memory))});
  }
  return facts;
}

EventFacts describe_operator(std::string_view name, const trace::Arguments& arguments,
                             const trace::Site& site) {
  EventFacts facts;
  if (!name.empty()) {
    facts.push_back({"Operator", std::string(name), std::string(name)});
    const std::string inputs = inputs_text(arguments);
    facts.push_back({inputs.empty() ? "" : "Shapes", inputs, subject_of_operator(name, arguments)});
  }
  if (!site.module.empty()) add_module(facts, site);
  if (!site.source.empty()) facts.push_back({"Source line", site.source, site.source});
  if (!site.user_line.empty() && site.user_line != site.source) {
    facts.push_back({"Called from", site.user_line, site.user_line});
  }
  return facts;
}

EventFacts describe_frames(const model::Catalog& catalog, model::FrameId innermost,
                           model::FrameId caller) {
  EventFacts facts;
  add_frame(facts, catalog, catalog[innermost], "Function", "Line");
  if (is_set(caller) && caller != innermost) {
    add_frame(facts, catalog, catalog[caller], "Under", "Source line");
  }
  return facts;
}

}  // namespace waveprof::analysis
