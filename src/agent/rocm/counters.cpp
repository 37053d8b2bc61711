// Counters for each dispatch. The SDK asks on the launching thread which set a dispatch gets, and
// delivers the values on a thread of its own.

#include <algorithm>
#include <map>
#include <mutex>
#include <unordered_map>

#include "agent/gpu/dispatch_filter.h"
#include "agent/rocm/contexts.h"
#include "agent/rocm/definitions.h"
#include "agent/rocm/inventory.h"
#include "base/variables.h"

namespace waveprof::rocm {
namespace {

// Where a value goes in the capture.
struct Place {
  model::CounterId counter;
  uint64_t instance;
};

using Sizes = std::map<uint64_t, size_t>;  // by dimension

struct Known {
  model::CounterId id{};
  Sizes sizes;
};

struct Gpu {
  std::vector<sdk::Handle> configurations;       // by set; 0 where the SDK refused it
  std::map<std::string, std::string> stand_ins;  // from the SDK's name to the one asked for
  std::unordered_map<sdk::Handle, Known> counters;
  std::unordered_map<uint64_t, Place> places;  // by the id of a record
};

struct Counting {
  agent::DispatchFilter filter;
  std::mutex mutex;
  std::map<sdk::Handle, Gpu> gpus;
};

// A counter that the SDK does not have under `name` may have a stand-in: our own definition, or
// for X_sum the plain X, whose instances add up to it.
sdk::Handle find_counter_or_stand_in(Gpu& gpu, sdk::Handle agent, const std::string& name) {
  if (const sdk::Handle counter = find_counter(agent, name)) return counter;
  const std::string stand_in =
      name.ends_with("_sum") ? name.substr(0, name.rfind('_')) : kOwnCounterPrefix + name;
  gpu.stand_ins[stand_in] = name;
  return find_counter(agent, stand_in);
}

Sizes describe_dimensions(sdk::Handle counter) {
  const auto copy = [](sdk::Handle, const sdk::CounterDimension* all, size_t count, void* data) {
    for (const sdk::CounterDimension& dimension : std::span(all, count)) {
      (*static_cast<Sizes*>(data))[dimension.id] = dimension.instance_size;
    }
    return sdk::Status::kSuccess;
  };
  Sizes sizes;
  const sdk::Status status = api.iterate_counter_dimensions(counter, copy, &sizes);
  if (status != sdk::Status::kSuccess && status != sdk::Status::kNoDimensions) {
    agent::count_loss("counter_instances_unknown");
  }
  return sizes;
}

sdk::Handle create_configuration(Gpu& gpu, sdk::Handle agent,
                                 const std::vector<std::string>& names) {
  std::vector<sdk::Handle> counters;
  std::string listed;
  for (const std::string& name : names) {
    const sdk::Handle counter = find_counter_or_stand_in(gpu, agent, name);
    if (counter == 0) {
      const bool is_displaced =
          name.ends_with("_ACCUM") && agent::setting(variable::kExtraCounters) != nullptr;
      agent::warn("this GPU has no counter " + name +
                  (is_displaced ? "; with -E, define it in that file"
                                : "; `waveprof record -L` lists what it has"));
      continue;
    }
    counters.push_back(counter);
    listed += " " + name;
  }
  sdk::Handle configuration = 0;  // any other value would be a set to add to
  if (counters.empty()) return 0;
  // The first such question makes the SDK go through all counters. Left to its own thread, that
  // could still be going on while a short program's exit destroys what it reads.
  describe_dimensions(counters.front());
  const sdk::Status status =
      api.create_counter_config(agent, counters.data(), counters.size(), &configuration);
  if (status == sdk::Status::kExceedsHardwareLimit) {
    agent::warn("these counters do not fit one pass; spread them over several --pmc:" + listed);
    return 0;
  }
  return check(status, "count" + listed) ? configuration : 0;
}

void choose_counters(sdk::CountedDispatch dispatch, sdk::Handle* configuration,
                     uint64_t* /*dispatch_data*/, void* data) {
  if (!agent::collecting()) return;
  Counting& counting = *static_cast<Counting*>(data);
  const sdk::DispatchInfo& info = dispatch.dispatch_info;
  const agent::LaunchShape shape{
      uint64_t{info.grid_size.x} * info.grid_size.y * info.grid_size.z,
      info.workgroup_size.x * info.workgroup_size.y * info.workgroup_size.z,
      info.group_segment_size};
  const std::optional<size_t> set = counting.filter.select(kernel_name(info.kernel_id), shape);
  if (!set) return;

  // A configuration needs the runtime, which is not up while the tool initializes.
  const std::lock_guard lock(counting.mutex);
  Gpu& gpu = counting.gpus[info.agent_id];
  if (gpu.configurations.empty()) {
    for (const std::vector<std::string>& names : counting.filter.counter_sets()) {
      gpu.configurations.push_back(create_configuration(gpu, info.agent_id, names));
    }
  }
  *configuration = gpu.configurations[*set];
  if (*configuration == 0) agent::count_loss("dispatches_without_counters");
}

Known describe_counter(const Gpu& gpu, model::DeviceId device, sdk::Handle counter) {
  sdk::CounterInfo info{};
  if (!check(api.query_counter_info(counter, sdk::kCounterInfoVersion, &info), "name a counter")) {
    return {};
  }
  const auto text = [](const char* value) { return agent::intern(or_empty(value)); };
  const auto asked = gpu.stand_ins.find(or_empty(info.name));
  Known known{agent::define(
      model::Counter{.device = device,
                     .name = text(asked != gpu.stand_ins.end() ? asked->second.c_str() : info.name),
                     .description = text(info.description),
                     .block = text(info.block),
                     .expression = text(info.expression),
                     .number = counter})};
  known.sizes = describe_dimensions(counter);
  return known;
}

// Numbers a counter's instances with the die outermost, as the SDK orders its dimensions. For the
// L2 cache that is the channel.
uint64_t instance_of(const Known& counter, uint64_t record) {
  uint64_t instance = 0;
  for (const auto& [dimension, size] : counter.sizes) {
    size_t position = 0;
    if (api.query_record_dimension_position(record, dimension, &position) !=
        sdk::Status::kSuccess) {
      agent::count_loss("counter_instances_unknown");
    }
    instance = instance * size + position;
  }
  return instance;
}

const Place& place_of(Gpu& gpu, model::DeviceId device, uint64_t record) {
  const auto [place, is_new] = gpu.places.try_emplace(record);
  sdk::Handle counter = 0;
  if (is_new && api.query_record_counter_id(record, &counter) == sdk::Status::kSuccess) {
    const auto [known, is_first] = gpu.counters.try_emplace(counter);
    if (is_first) known->second = describe_counter(gpu, device, counter);
    place->second = {known->second.id, instance_of(known->second, record)};
  }
  return place->second;
}

void on_values(sdk::CountedDispatch dispatch, sdk::CounterRecord* records, size_t count,
               uint64_t /*dispatch_data*/, void* data) {
  Counting& counting = *static_cast<Counting*>(data);
  const sdk::DispatchInfo& info = dispatch.dispatch_info;
  const model::DeviceId device = device_of(info.agent_id);
  const std::lock_guard lock(counting.mutex);
  Gpu& gpu = counting.gpus[info.agent_id];
  for (const sdk::CounterRecord& record : std::span(records, count)) {
    const Place& place = place_of(gpu, device, record.id);
    if (!model::is_set(place.counter)) {
      agent::count_loss("counter_values_without_a_name");
      continue;
    }
    agent::emit(model::CounterValue{info.dispatch_id, record.counter_value, device, place.counter,
                                    place.instance});
  }
}

}  // namespace

sdk::Handle find_counter(sdk::Handle agent, std::string_view name) {
  std::vector<sdk::CounterInfo> all;
  check(api.list_counters(agent, all), "list the GPU's counters");
  for (const sdk::CounterInfo& info : all) {
    if (name == or_empty(info.name)) return info.id;
  }
  return 0;
}

bool set_up_counters() {
  auto counting = std::make_unique<Counting>();
  if (counting->filter.counter_sets().empty() || !has_counter_definitions("counters")) return false;
  void* data = counting.release();
  return check(api.configure_callback_dispatch_counting_service(
                   create_context(Runs::kWithRuntime), choose_counters, data, on_values, data),
               "collect counters");
}

}  // namespace waveprof::rocm
