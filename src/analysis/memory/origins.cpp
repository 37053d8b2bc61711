#include "analysis/memory/origins.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/steps/markers.h"
#include "base/files.h"
#include "base/kernel_name.h"
#include "base/python_file.h"
#include "base/text.h"
#include "trace/arguments.h"

namespace waveprof::analysis {
namespace {

using model::MemoryEvent;

// What an optimizer computes is gone when its step ends. What it fills or copies is its state.
bool fills_or_copies(std::string_view name) {
  return contains_any(name, {"zeros", "ones", "full", "clone", "_to_copy"}) || name == "aten::to";
}

bool computes(std::string_view name) {
  return !name.empty() && !fills_or_copies(name) &&
         !contains_any(name, {"aten::empty", "aten::rand", "aten::arange", "aten::resize_"});
}

// The frames of the vendors' libraries, of which CUDA's runtime may be linked into the program.
bool is_inside_runtime(const model::Catalog& catalog, const model::Frame& frame) {
  const std::string library = file_name(std::string(catalog[frame.module]));
  const std::string_view function = catalog[frame.function];
  const auto is_library = [&](std::string_view start) { return library.starts_with(start); };
  constexpr std::string_view kLibraries[] = {"libcuda", "libcupti",        "libamdhip64",
                                             "libhsa-", "librocprofiler-", "libwaveprof-"};
  return std::ranges::any_of(kLibraries, is_library) || function.starts_with("cudaMalloc") ||
         function.starts_with("hipError_t hipMalloc") ||
         contains_any(function, {"cudart", "cudaError cudaMalloc"});
}

// "model.py:40, from train.py:12", or less if less is known.
std::string lines_of(const MemoryOwner& owner) {
  const bool has_two = !owner.user_line.empty() && owner.user_line != owner.line;
  return file_name(owner.line) + (has_two ? ", from " + file_name(owner.user_line) : "");
}

}  // namespace

OriginId Origins::number(const Origin& origin) {
  const auto [entry, is_new] = ids_.try_emplace(origin, OriginId(origins_.size()));
  if (is_new) origins_.push_back(origin);
  return entry->second;
}

OriginId Origins::of(const MemoryEvent& request) {
  const bool has_place = is_set(request.operation) || is_set(request.site) || is_set(request.stack);
  const Key key{request.operation,
                request.site,
                request.stack,
                has_place ? model::ScopeId{} : request.range,
                (request.flags & MemoryEvent::kParameter) != 0,
                is_in_optimizer(request.range),
                request.action >= MemoryEvent::Action::kDriverAllocate};
  const auto [place, is_new] = keys_.number(key);
  if (is_new) of_key_.push_back(number(work_out(key)));
  return of_key_[place];
}

OriginId Origins::as_parameter(OriginId made_by, model::StringId site) {
  return number({MemoryUse::kParameters, (*this)[made_by].site, site});
}

bool Origins::is_in_optimizer(model::ScopeId range) {
  while (is_in_optimizer_.size() <= index_of(range)) {
    const model::Scope& scope = catalog_[static_cast<model::ScopeId>(is_in_optimizer_.size())];
    const size_t parent = index_of(scope.parent);
    is_in_optimizer_.push_back((parent < is_in_optimizer_.size() && is_in_optimizer_[parent]) ||
                               names_optimizer_step(catalog_[scope.name]));
  }
  return is_in_optimizer_[index_of(range)];
}

model::StringId Origins::name_of(model::ScopeId scope) {
  const model::StringId name = catalog_[scope].name;
  const std::optional<MarkerName> marker = parse_marker_name(catalog_[name]);
  return marker ? catalog_.intern(marker->common_name()) : name;
}

Origin Origins::work_out(const Key& key) {
  const model::Operation innermost = catalog_[key.operation];
  Origin origin{.site = is_set(key.site) ? key.site : innermost.site,
                .stack = key.stack,
                .scope = name_of(key.scope)};
  // The operator that the line called, and the site of a backward pass's node.
  model::StringId outermost_site{};
  for (model::OperationId id = key.operation; is_set(id); id = catalog_[id].parent) {
    const model::Operation& each = catalog_[id];
    if (is_set(each.site)) outermost_site = each.site;
    if (each.site == origin.site && !catalog_[each.name].starts_with("autograd::engine")) {
      origin.operator_name = each.name;
    }
  }
  // A backward pass that Python code runs, as a compiled one, is placed by its forward pass.
  const trace::Site site = trace::parse_site(catalog_[origin.site]);
  const bool is_backward = (innermost.flags & model::Operation::kBackward) != 0;
  const bool is_in_module = !site.module_type.empty();
  if (is_backward && !is_in_module && site.user_line.empty() && is_set(outermost_site)) {
    origin.site = outermost_site;
  }
  // What a framework gets from the driver serves whatever comes next.
  if (key.is_of_driver) return origin;

  const std::string_view name = catalog_[origin.operator_name];
  if (key.is_parameter) {
    origin.use = MemoryUse::kParameters;
  } else if (is_backward) {
    // With checkpointing, a backward pass runs parts of the forward pass again.
    const bool is_recomputed = is_in_module && origin.site != outermost_site;
    origin.use = is_recomputed ? MemoryUse::kActivations : MemoryUse::kGradients;
  } else if (key.is_in_optimizer && !is_in_module) {
    origin.use = fills_or_copies(name) ? MemoryUse::kOptimizerState : MemoryUse::kOther;
  } else if (is_in_module || computes(name)) {
    origin.use = MemoryUse::kActivations;
  }
  return origin;
}

// The line is the one that called the runtime. A program often has a function of its own for that,
// so that one's caller is given too.
void Origins::describe_stack(model::StackId stack, MemoryOwner& owner) const {
  std::vector<const model::Frame*> callers;
  for (; is_set(stack); stack = catalog_[stack].parent) {
    const model::Frame& frame = catalog_[catalog_[stack].frame];
    callers.push_back(&frame);
    if (is_inside_runtime(catalog_, frame)) callers.clear();
  }
  std::vector<std::string> lines;
  for (const model::Frame* frame : callers) {
    const std::string_view file = catalog_[frame->file];
    if (frame->line != 0 && !contains_any(file, {"/include/c++/", "/include/thrust/", "/cccl/"})) {
      lines.push_back(fmt::format("{}:{}", file, frame->line));
    }
    if (catalog_[frame->function] == "main") break;
  }
  if (lines.empty() && !callers.empty()) {
    owner.name = without_signature(catalog_[callers[0]->function]);
  }
  if (lines.empty()) return;
  owner.line = lines[0];
  owner.user_line = lines[std::min<size_t>(1, lines.size() - 1)];
}

MemoryOwner Origins::describe(OriginId id) const {
  constexpr const char* kKinds[] = {kOtherMemory, "parameters", "gradients", "optimizer state",
                                    "activations"};
  const Origin& origin = (*this)[id];
  const trace::Site site = trace::parse_site(catalog_[origin.site]);
  MemoryOwner owner{.kind = kKinds[model::index_of(origin.use)],
                    .line = site.source,
                    .user_line = site.user_line};
  if (classify_python_file(owner.line) == PythonFile::kGenerated && !owner.user_line.empty()) {
    owner.line = owner.user_line;
  }
  const trace::Site holder =
      is_set(origin.module_site) ? trace::parse_site(catalog_[origin.module_site]) : site;
  // The parts of an nn.Sequential have only numbers.
  const bool has_only_numbers =
      !holder.module.empty() && holder.module.find_first_not_of(".0123456789") == std::string::npos;
  owner.module = has_only_numbers ? holder.model + "." + holder.module : holder.module;
  if (owner.line.empty()) describe_stack(origin.stack, owner);
  if (owner.line.empty() && owner.module.empty() && owner.name.empty()) {
    owner.name = catalog_[is_set(origin.operator_name) ? origin.operator_name : origin.scope];
  }
  return owner;
}

std::string end_of_module_path(std::string_view path) {
  constexpr size_t kLongest = 40;
  std::string_view end = path;
  while (end.size() > kLongest && end.find('.') != end.npos) end.remove_prefix(end.find('.') + 1);
  return (end.size() < path.size() ? "…." : "") + std::string(end);
}

std::string name_of_owner(const MemoryOwner& owner) {
  const std::string kind = owner.kind == kOtherMemory ? "" : owner.kind + " ";
  const std::string lines = lines_of(owner);
  if (!owner.module.empty()) {
    return (kind.empty() ? "" : kind + "of ") + end_of_module_path(owner.module) +
           (lines.empty() ? "" : " (" + lines + ")");
  }
  const std::string& place = lines.empty() ? owner.name : lines;
  if (place.empty()) return owner.kind;
  return kind.empty() ? place : kind + "from " + place;
}

}  // namespace waveprof::analysis
