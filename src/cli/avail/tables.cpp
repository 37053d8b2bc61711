#include "cli/avail/tables.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "analysis/call_graph/components.h"
#include "base/error.h"
#include "base/text.h"
#include "compat/systems/network_events.h"
#include "launch/gpu/vendor.h"
#include "launch/series/cpu_events.h"

namespace waveprof::cli {
namespace {

using analysis::Component;

struct Cell {
  bool shown;
  const char* title;
  std::string text;
};

void add_row(Listing& listing, std::initializer_list<Cell> cells, std::string_view prefix,
             const std::vector<std::string>& categories, bool available = true) {
  Listing::Row& row = listing.rows.emplace_back();
  row.available = available;
  for (const std::string& category : categories) {
    row.categories.push_back(fmt::format("{}::{}", prefix, category));
  }
  for (const Cell& cell : cells) {
    if (!cell.shown) continue;
    row.cells.push_back(cell.text);
    if (listing.rows.size() == 1) listing.titles.emplace_back(cell.title);
  }
}

std::string category_of(const Component& component) {
  switch (component.kind) {
    case Component::Kind::kTime:
    case Component::Kind::kPercent:
      return "timing";
    case Component::Kind::kMemory:
      return component.quantity >= model::HostQuantity::kBytesRead ? "io" : "memory";
    case Component::Kind::kCounters:
      return "hardware_counter";
    default:
      return "resource_usage";
  }
}

}  // namespace

Listing list_settings(const compat::Settings& settings, const AvailColumns& columns, bool advanced,
                      const compat::PathKeys* keys) {
  Listing listing;
  for (const compat::Setting& setting : compat::all_settings()) {
    const bool given = setting.replaced_by.empty() && settings.given(setting.name);
    if (setting.in_category("advanced") && !advanced && !given) continue;
    const std::string& value = settings.text(setting.name);
    const bool expands = keys != nullptr && setting.name != "TIME_FORMAT";
    add_row(listing,
            {{true, "ENVIRONMENT VARIABLE", setting.variable()},
             {columns.value, "VALUE", expands ? keys->expand(value) : value},
             {columns.data_type, "DATA TYPE", std::string(setting.type_name())},
             {columns.description, "DESCRIPTION", setting.description},
             {columns.categories, "CATEGORIES", join(setting.categories, ", ")}},
            "settings", setting.categories);
  }
  return listing;
}

Listing list_components(const AvailColumns& columns) {
  Listing listing;
  for (const Component& component : analysis::components()) {
    const std::string name(component.name);
    const std::string ids(trim(fmt::format("{} {}", name, component.aliases)));
    const bool is_share = component.kind == Component::Kind::kPercent;
    add_row(listing,
            {{true, "COMPONENT", name},
             {columns.availability, "AVAILABLE", "true"},
             {columns.data_type, "VALUE_TYPE", is_share ? "double" : "long"},
             {columns.string_ids, "STRING_IDS", replace_all(ids, " ", ", ")},
             {columns.file_name, "FILENAME", name == "papi_array" ? "papi_<EVENT>" : name},
             {columns.description, "DESCRIPTION", std::string(component.description)},
             {columns.categories, "CATEGORY", category_of(component)}},
            "component", {category_of(component)});
  }
  return listing;
}

Listing list_counters(const AvailColumns& columns) {
  Listing listing;
  const auto add = [&](const std::string& name, const char* device, bool available,
                       const std::string& description) {
    add_row(listing,
            {{true, "HARDWARE COUNTER", name},
             {true, "DEVICE", device},
             {columns.availability, "AVAILABLE", available ? "true" : "false"},
             {columns.description, "DESCRIPTION", description}},
            "hw_counters", {device}, available);
  };
  for (const launch::CpuEvent& event : launch::list_cpu_events()) {
    add(event.name, "CPU", event.problem.empty(), event.description);
  }
  for (const compat::NetworkEvent& event : compat::list_network_events()) {
    add(event.name, "CPU", true, event.quantity->description);
  }
  try {
    for (const auto& [vendor, gpu] : launch::find_gpus()) {
      for (const launch::CounterInfo& counter : vendor->counters(gpu)) {
        add(fmt::format("{}:device={}", counter.name, gpu.index), "GPU", true, counter.description);
      }
    }
  } catch (const Error& error) {
    warn("cannot list the GPUs' counters: {}", error.what());
  }
  return listing;
}

Listing list_keys(const compat::PathKeys* keys, bool markdown) {
  Listing listing;
  for (const auto& [key, meaning] : compat::PathKeys::meanings()) {
    const std::string example = replace_all(key, "<N>", "0");
    const bool has_value = keys != nullptr && example.find("NAME") == std::string::npos;
    add_row(listing,
            {{true, "KEY", markdown ? fmt::format("`{}`", key) : key},
             {keys != nullptr, "VALUE", has_value ? keys->expand(example) : ""},
             {true, "MEANING", meaning}},
            "", {});
  }
  return listing;
}

std::vector<std::string> list_categories() {
  std::set<std::string> names{"hw_counters::CPU", "hw_counters::GPU"};
  for (const Component& component : analysis::components()) {
    names.insert("component::" + category_of(component));
  }
  for (const compat::Setting& setting : compat::all_settings()) {
    for (const std::string& category : setting.categories) names.insert("settings::" + category);
  }
  return {names.begin(), names.end()};
}

}  // namespace waveprof::cli
