#include "analysis/operators/wording.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/files.h"
#include "base/kernel_name.h"
#include "base/step_names.h"
#include "base/text.h"

namespace waveprof::analysis {

// PyTorch's traces number modules by type, as in "Linear_3".
std::string without_layer_numbers(std::string_view module) {
  std::vector<std::string> parts;
  for (const std::string_view part : split(module, ".")) {
    const std::string_view stem = without_final_number(part);
    const bool is_numbered = stem != part && (stem.empty() || stem.ends_with('_'));
    parts.push_back(is_numbered ? std::string(stem) + "*" : std::string(part));
  }
  return join(parts, ".");
}

std::string describe_inputs(const trace::Arguments& arguments) {
  constexpr size_t kMostShown = 3;
  std::vector<std::string> words;
  std::string type;
  for (const trace::Argument& input : arguments.inputs) {
    if (input.shape.empty() || words.size() == kMostShown) continue;
    words.push_back(fmt::format("[{}]", fmt::join(input.shape, ",")));
    if (type.empty()) type = input.type.name;
  }
  if (!type.empty()) words.push_back(type);
  return join(words, " ");
}

std::string format_flop_rate(double flops_per_ns) {
  const double tera = flops_per_ns / 1000;
  return fmt::format("{:.{}f} TFLOP/s", tera, tera >= 100 ? 0 : tera >= 10 ? 1 : 2);
}

std::string name_of_work(const Label& label, const model::Catalog& catalog) {
  constexpr size_t kLongest = 60;
  if (label.has_operator()) return shorten_name(label.operator_name, kLongest);
  return shorten_name(without_signature(readable_kernel_name(catalog[label.kernel])), kLongest);
}

void Places::add(const trace::Site& site, uint64_t ns) {
  if (site.module.empty() && site.source.empty()) return;
  Group*& group = group_of_[&site];
  if (group == nullptr) {
    const std::string common = without_layer_numbers(site.module);
    group = &groups_[{common, site.module.empty() ? site.source : site.module_type}];
    group->module = group->sites.empty() || group->module == site.module ? site.module : common;
  }
  group->ns += ns;
  group->sites[&site] += ns;
}

const Places::Group* Places::heaviest() const {
  if (groups_.empty()) return nullptr;
  return &std::ranges::max_element(groups_, {}, [](auto& each) { return each.second.ns; })->second;
}

std::string Places::subject() const {
  const Group* group = heaviest();
  if (group == nullptr) return "";
  return group->module.empty() ? group->sites.begin()->first->source : group->module;
}

std::string Places::in_words() const {
  constexpr size_t kMostLevels = 4;
  const Group* group = heaviest();
  if (group == nullptr) return "";
  std::map<std::pair<std::string_view, std::string_view>, uint64_t> of_lines;
  for (const auto& [site, ns] : group->sites) of_lines[{site->source, site->user_line}] += ns;
  const auto [source, user_line] =
      std::ranges::max_element(of_lines, {}, [](const auto& each) { return each.second; })->first;
  std::string lines = file_name(std::string(source));
  if (!user_line.empty() && user_line != source) {
    lines += ", from " + file_name(std::string(user_line));
  }
  if (group->module.empty()) return " at " + lines;

  const std::vector<std::string_view> levels = split(group->module, ".");
  std::string module =
      levels.size() <= kMostLevels + 1
          ? group->module
          : fmt::format("….{}", fmt::join(levels.end() - kMostLevels, levels.end(), "."));
  // The parts of an nn.Sequential have only numbers.
  const std::string& model = group->sites.begin()->first->model;
  if (!model.empty() && module.find_first_not_of("*.0123456789") == module.npos) {
    module = model + "." + module;
  }
  std::vector<std::string> details;
  const std::string& type = group->sites.begin()->first->module_type;
  if (!levels.empty() && !levels.back().starts_with(type)) details.push_back(type);
  if (!lines.empty()) details.push_back(lines);
  return " in " + module + (details.empty() ? "" : " (" + join(details, ", ") + ")");
}

}  // namespace waveprof::analysis
