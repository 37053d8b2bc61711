#include "trace/passes/matcher.h"

#include <fmt/core.h>

namespace waveprof::trace {

// A scheduler may give each run other GPUs. If there are as many, they are taken in order.
std::map<uint64_t, uint64_t> DispatchMatcher::match_gpus(const Dispatches& pass) {
  std::map<uint64_t, uint64_t> gpus;
  for (const Dispatch& dispatch : pass.rows) gpus.try_emplace(dispatch.gpu, dispatch.gpu);
  if (first_gpus_.empty()) {
    for (const auto& [own, first] : gpus) first_gpus_.push_back(own);
  } else if (first_gpus_.size() == gpus.size()) {
    size_t place = 0;
    for (auto& [own, first] : gpus) first = first_gpus_[place++];
  }
  return gpus;
}

DispatchMatcher::Places DispatchMatcher::match(const Dispatches& pass, bool may_add) {
  const bool is_first = count_ == 0;
  const std::map<uint64_t, uint64_t> gpus = match_gpus(pass);
  std::vector<uint32_t> kernels;
  kernels.reserve(pass.kernel_names.size());
  for (const std::string& name : pass.kernel_names) kernels.push_back(kernels_(name));
  std::array<const formats::Column*, kShapeColumns.size()> columns{};
  for (size_t i = 0; i < shape_.size(); ++i) columns[i] = pass.find(shape_[i]);
  for (auto& [key, launches] : launches_) launches.in_last_pass = 0;

  Places places(pass.rows.size(), kNoPlace);
  for (size_t row = 0; row < places.size(); ++row) {
    std::array<double, kShapeColumns.size()> shape{};
    for (size_t i = 0; i < shape.size(); ++i) shape[i] = Dispatches::value_or_zero(columns[i], row);
    const Dispatch& dispatch = pass.rows[row];
    Launches& launches = launches_[{kernels[dispatch.kernel], gpus.at(dispatch.gpu), shape}];
    if (launches.in_last_pass == launches.places.size()) {
      if (!may_add) continue;
      launches.places.push_back(count_++);
    }
    places[row] = launches.places[launches.in_last_pass++];
    if (is_first) ++launches.in_first_pass;
  }
  return places;
}

void DispatchMatcher::number(Dispatches& pass) {
  const Places places = match(pass);
  for (size_t row = 0; row < places.size(); ++row) pass.rows[row].id = uint64_t{places[row]} + 1;
}

std::string DispatchMatcher::difference() const {
  for (const auto& [key, launches] : launches_) {
    if (launches.in_last_pass == launches.in_first_pass) continue;
    const auto& [kernel, gpu, shape] = key;
    return fmt::format("{} (grid {:.0f}, workgroup {:.0f}) ran {} times, and {} in the first pass",
                       kernel_names_[kernel], shape[0], shape[1], launches.in_last_pass,
                       launches.in_first_pass);
  }
  return "";
}

}  // namespace waveprof::trace
