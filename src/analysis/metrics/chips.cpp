#include "analysis/metrics/chips.h"

#include <fnmatch.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace waveprof::metrics {

bool Architecture::answers_to(std::string_view name_or_tag) const {
  return name_or_tag == name || std::find(tags.begin(), tags.end(), name_or_tag) != tags.end();
}

std::string Architecture::own_name(const std::string& counter) const {
  for (const auto& [usual, own] : prefixes) {
    if (counter.starts_with(usual)) return own + counter.substr(usual.size());
  }
  return counter;
}

bool Architecture::collects(const std::string& counter) const {
  const std::string own = own_name(counter);
  return std::none_of(uncollected.begin(), uncollected.end(), [&](const std::string& glob) {
    return fnmatch(glob.c_str(), own.c_str(), 0) == 0;
  });
}

std::vector<std::string> architecture_names() {
  std::vector<std::string> names;
  for (const Architecture& architecture : architectures()) names.push_back(architecture.name);
  return names;
}

const Architecture& find_architecture(std::string_view name) {
  const std::string wanted = to_lower(trim(name.substr(0, name.find(':'))));
  for (const Architecture& architecture : architectures()) {
    if (architecture.name == wanted) return architecture;
  }
  fail("there are no metrics for the chip '{}', only for {}", name,
       join(architecture_names(), ", "));
}

const ChipModel* find_model(const Architecture& architecture, int chip_id, std::string_view name,
                            int compute_units) {
  const std::string upper_name = to_upper(name);
  const ChipModel* by_name = nullptr;
  const ChipModel* by_size = nullptr;
  for (const ChipModel& model : architecture.models) {
    if (std::count(model.chip_ids.begin(), model.chip_ids.end(), chip_id) > 0) return &model;
    const bool is_named = upper_name.find(to_upper(model.name)) != std::string::npos;
    if (is_named && (by_name == nullptr || model.name.size() > by_name->name.size())) {
      by_name = &model;
    }
    const auto size = model.facts.find("cu_per_gpu");
    if (by_size == nullptr && size != model.facts.end() && size->second == compute_units) {
      by_size = &model;
    }
  }
  return by_name != nullptr ? by_name : by_size;
}

}  // namespace waveprof::metrics
