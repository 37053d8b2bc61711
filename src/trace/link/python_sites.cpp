#include "trace/link/python_sites.h"

#include <fmt/core.h>

#include "base/json_writer.h"
#include "base/python_file.h"
#include "model/by_id.h"

namespace waveprof::trace {

// A call is named "nn.Module: Linear_3" or "app/model.py(42): forward".
PythonSites::Place PythonSites::moved(Place place, std::string_view call) {
  constexpr std::string_view kModule = "nn.Module: ";
  if (call.starts_with(kModule)) {
    call.remove_prefix(kModule.size());
    place.module_type = catalog_.intern(call.substr(0, call.rfind('_')));
    if (!is_set(place.model)) place.model = place.module_type;
    const char* dot = is_set(place.module) ? "." : "";
    place.module = catalog_.intern(fmt::format("{}{}{}", catalog_[place.module], dot, call));
    return place;
  }
  const size_t close = call.rfind("): ");
  const size_t open = call.rfind('(', close);
  if (close == call.npos || open == call.npos) return place;
  const std::string_view file = call.substr(0, open);
  const std::string_view function = call.substr(close + std::size("):"));
  if (is_kernel_tuner(file, function)) place.tuner = catalog_.intern(function);
  const PythonFile owner = classify_python_file(file);
  if (owner == PythonFile::kRuntime) return place;
  place.source =
      catalog_.intern(fmt::format("{}:{}", file, call.substr(open + 1, close - open - 1)));
  if (owner == PythonFile::kUser) place.user_line = place.source;
  return place;
}

PythonSites::Context PythonSites::inside(Context outer, StringId call) {
  const auto [step, is_new] = steps_.try_emplace(uint64_t{outer} << 32 | index_of(call));
  if (!is_new) return step->second;
  const Place place = moved(places_[outer], catalog_[call]);
  if (place == places_[outer]) return step->second = outer;
  const auto [context, is_new_place] = contexts_.try_emplace(place, places_.size());
  if (is_new_place) places_.push_back(place);
  return step->second = context->second;
}

StringId PythonSites::site_of(Context context) {
  StringId& site = at_id(sites_, context);
  if (context == 0 || is_set(site)) return site;
  const Place& place = places_[context];
  const std::pair<const char*, StringId> fields[] = {
      {"Module", place.module}, {"Module type", place.module_type}, {"Model", place.model},
      {"Source", place.source}, {"User line", place.user_line},     {"Tuner", place.tuner}};
  return site = catalog_.intern(json_text([&](JsonWriter& json) {
    json.begin_object();
    for (const auto& [key, value] : fields) {
      if (is_set(value)) json.field(key, catalog_[value]);
    }
    json.end_object();
  }));
}

}  // namespace waveprof::trace
