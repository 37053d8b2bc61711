// Counters for each dispatch. The SDK asks on the launching thread which set a dispatch gets, and
// delivers the values on a thread of its own.

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <set>
#include <unordered_map>

#include "agent/gpu/dispatch_filter.h"
#include "agent/gpu/text_settings.h"
#include "agent/rocm/inventory.h"
#include "agent/rocm/tool.h"
#include "base/variables.h"

namespace waveprof::rocm {
namespace {

// Where a value goes in the capture.
struct Place {
  model::CounterId counter;
  uint64_t instance;
};

struct Gpu {
  std::vector<sdk::Handle> configurations;       // by set; 0 where the SDK refused it
  std::map<std::string, std::string> stand_ins;  // from the SDK's name to the one asked for
  std::unordered_map<sdk::Handle, model::CounterId> counters;
  std::unordered_map<uint64_t, Place> places;  // by the id of a record
};

struct Counting {
  agent::DispatchFilter filter;
  std::mutex mutex;
  std::map<sdk::Handle, Gpu> gpus;
};

// Our definitions have names that no SDK's can clash with.
constexpr char kOwnPrefix[] = "WAVEPROF_";

std::string without_suffix(const std::string& name) {
  return name.substr(0, name.rfind('_'));
}

std::string read_extra_definitions() {
  const char* path = agent::setting(variable::kExtraCounters);
  const int file = path != nullptr ? open(path, O_RDONLY | O_CLOEXEC) : -1;
  if (file < 0) return "";
  std::string yaml(std::max<off_t>(0, lseek(file, 0, SEEK_END)), '\0');
  yaml.resize(std::max<ssize_t>(0, pread(file, yaml.data(), yaml.size(), 0)));
  close(file);
  return yaml;
}

// X_ACCUM, which metrics use, is the level counter X added up over cycles.
std::string accumulator_definitions() {
  std::set<std::string> architectures;
  for (const sdk::Agent& agent : api.agents()) {
    if (agent.type == sdk::AgentType::kGpu) architectures.insert(agent.name);
  }
  std::set<std::string> names;
  for (const std::string& set : agent::list_setting(variable::kCounters, ';')) {
    for (const std::string& name : agent::pieces_of(set, ',')) {
      if (name.ends_with("_ACCUM")) names.insert(name);
    }
  }
  std::string yaml;
  for (const std::string& name : names) {
    yaml += "  - name: " + (kOwnPrefix + name) + "\n    description: " + without_suffix(name) +
            ", added up over cycles\n    properties: []\n    definitions:\n";
    for (const std::string& architecture : architectures) {
      yaml += "    - architectures: [" + architecture + "]\n      expression: accumulate(" +
              without_suffix(name) + ", HIGH_RES)\n";
    }
  }
  return yaml.empty() ? "" : "rocprofiler-sdk:\n  counters-schema-version: 1\n  counters:\n" + yaml;
}

// A counter that the SDK does not have under `name` may have a stand-in: our own definition, or
// for X_sum the plain X, whose instances add up to it.
sdk::Handle find_counter_or_stand_in(Gpu& gpu, sdk::Handle agent, const std::string& name) {
  if (const sdk::Handle counter = find_counter(agent, name)) return counter;
  const std::string stand_in = name.ends_with("_sum") ? without_suffix(name) : kOwnPrefix + name;
  gpu.stand_ins[stand_in] = name;
  return find_counter(agent, stand_in);
}

sdk::Handle create_configuration(Gpu& gpu, sdk::Handle agent,
                                 const std::vector<std::string>& names) {
  std::vector<sdk::Handle> counters;
  std::string listed;
  for (const std::string& name : names) {
    const sdk::Handle counter = find_counter_or_stand_in(gpu, agent, name);
    if (counter == 0) {
      agent::warn("this GPU has no counter " + name + "; `waveprof record -L` lists what it has");
      continue;
    }
    counters.push_back(counter);
    listed += " " + name;
  }
  sdk::Handle configuration = 0;  // any other value would be a set to add to
  if (counters.empty()) return 0;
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

model::CounterId define_counter(const Gpu& gpu, model::DeviceId device, sdk::Handle counter) {
  sdk::CounterInfo info{};
  api.query_counter_info(counter, sdk::CounterInfoVersion::kBasic, &info);
  const auto text = [](const char* value) { return agent::intern(or_empty(value)); };
  const auto asked = gpu.stand_ins.find(or_empty(info.name));
  return agent::define(
      model::Counter{.device = device,
                     .name = text(asked != gpu.stand_ins.end() ? asked->second.c_str() : info.name),
                     .description = text(info.description),
                     .block = text(info.block),
                     .expression = text(info.expression),
                     .number = counter});
}

// Numbers a counter's instances with the die outermost, as the SDK orders its dimensions. For the
// L2 cache that is the channel.
uint64_t instance_of(sdk::Handle counter, uint64_t record) {
  sdk::CounterShape shape{.size = sizeof shape};
  if (api.query_counter_info(counter, sdk::CounterInfoVersion::kWithDimensions, &shape) !=
      sdk::Status::kSuccess) {
    agent::count_loss("counter_instances_unknown");
    return 0;
  }
  std::map<uint64_t, size_t> sizes;
  for (uint64_t index = 0; index < shape.dimensions_count; ++index) {
    sizes[shape.dimensions[index]->id] = shape.dimensions[index]->instance_size;
  }
  uint64_t instance = 0;
  for (const auto& [dimension, size] : sizes) {
    size_t position = 0;
    api.query_record_dimension_position(record, dimension, &position);
    instance = instance * size + position;
  }
  return instance;
}

const Place& place_of(Gpu& gpu, model::DeviceId device, uint64_t record) {
  const auto [place, is_new] = gpu.places.try_emplace(record);
  if (is_new) {
    sdk::Handle counter = 0;
    api.query_record_counter_id(record, &counter);
    model::CounterId& id = gpu.counters[counter];
    if (!model::is_set(id)) id = define_counter(gpu, device, counter);
    place->second = {id, instance_of(counter, record)};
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
    agent::emit(model::CounterValue{info.dispatch_id, record.counter_value, device, place.counter,
                                    place.instance});
  }
}

}  // namespace

sdk::Handle find_counter(sdk::Handle agent, std::string_view name) {
  for (const sdk::CounterInfo& info : api.counters(agent)) {
    if (name == or_empty(info.name)) return info.id;
  }
  return 0;
}

void define_counters() {
  std::string yaml = read_extra_definitions();
  if (yaml.empty()) yaml = accumulator_definitions();
  if (yaml.empty()) return;
  check(api.load_counter_definition(yaml.data(), yaml.size(), sdk::kAppendDefinitions),
        "define further counters");
}

bool set_up_counters() {
  auto counting = std::make_unique<Counting>();
  if (counting->filter.counter_sets().empty()) return false;
  void* data = counting.release();
  return check(api.configure_callback_dispatch_counting_service(
                   create_context(Runs::kWhileRecording), choose_counters, data, on_values, data),
               "collect counters");
}

}  // namespace waveprof::rocm
