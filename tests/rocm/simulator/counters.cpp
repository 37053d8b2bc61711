// Dispatch counters, under the slot limits of an MI300.
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <set>
#include <stdexcept>

#include "simulator.h"

namespace simulated {
namespace {

constexpr uint64_t kDieDimension = 1;
constexpr uint64_t kInstanceDimension = 7;
constexpr size_t kInstancesPerDie = 16;
const std::map<std::string, size_t> kSlots = {{"SQ", 8},  {"TA", 2},  {"TD", 2},
                                              {"TCP", 4}, {"TCC", 4}, {"CPC", 2},
                                              {"CPF", 2}, {"SPI", 6}, {"GRBM", 2}};

struct Counter {
  std::string name;
  std::string expression;  // of a derived one, whose values are the sum of its source's
  std::string source;
};

struct Hardware {
  std::deque<Counter> counters;
  std::map<std::string, std::map<uint64_t, std::vector<double>>> values;
  std::deque<std::vector<Handle>> configurations;
  bool listed = false;
  std::string faulty;  // a definition that names an unknown counter
  std::mutex mutex;

  Hardware() {
    values["SQ_WAVES"];
    values["GRBM_GUI_ACTIVE"][0] = std::vector<double>(8, 5000);
    values["DURATION"][0] = {2000};
    read_values(setting("SIMULATED_COUNTERS"));
    for (const auto& [name, unused] : values) {
      if (name != "DURATION" && !name.ends_with("_ACCUM")) counters.push_back({name, "", name});
    }
    counters.push_back({"GPU_UTIL", "reduce(GRBM_GUI_ACTIVE,sum)", "GRBM_GUI_ACTIVE"});
  }

  void read_values(const char* path) {
    std::FILE* file = std::fopen(path, "r");
    char line[16384];
    while (file != nullptr && std::fgets(line, sizeof line, file) != nullptr) {
      char* rest = std::strchr(line, ' ');
      auto& by_dispatch = values[std::string(line, rest)];
      std::vector<double>& instances = by_dispatch[std::strtoull(rest, &rest, 10)] = {};
      while (*rest == ' ') instances.push_back(std::strtod(rest, &rest));
    }
    if (file != nullptr) std::fclose(file);
  }

  // Unless the file says otherwise, waves are counted truly: half on each of two instances.
  std::vector<double> instances_of(const std::string& name, const DispatchInfo& info) const {
    const auto& by_dispatch = values.at(name);
    if (by_dispatch.empty()) return std::vector<double>(2, info.grid_size.x / 128.0);
    const auto found = by_dispatch.find(info.dispatch_id);
    return (found != by_dispatch.end() ? found : by_dispatch.begin())->second;
  }

  std::vector<double> read(const Counter& counter, const DispatchInfo& info) const {
    std::vector<double> instances = instances_of(counter.source, info);
    if (!counter.expression.starts_with("reduce")) return instances;
    return {std::accumulate(instances.begin(), instances.end(), 0.0)};
  }
};

Hardware& hardware() {
  static auto& instance = *new Hardware;
  return instance;
}

// The SDK looks at the definitions only when it first needs one.
void work_through_definitions() {
  if (hardware().faulty.empty()) return;
  throw std::runtime_error("AST was not generated for " + hardware().faulty);
}

// It keeps values by the id of the hardware's counter.
bool mixes_values(const std::vector<Handle>& counters) {
  std::set<std::string> sources;
  for (const Handle counter : counters) sources.insert(hardware().counters[counter - 1].source);
  return std::ranges::any_of(sources,
                             [&](auto& name) { return sources.contains(name + "_ACCUM"); });
}

bool fits_one_pass(const std::vector<Handle>& counters) {
  std::map<std::string, std::set<std::string>> used;
  for (const Handle counter : counters) {
    const std::string& source = hardware().counters[counter - 1].source;
    const std::string prefix = source.substr(0, source.find('_'));
    std::set<std::string>& events = used[prefix == "SQC" ? "SQ" : prefix];
    events.insert(source);
    if (source.ends_with("_ACCUM")) events.insert(source.substr(0, source.rfind('_')));
  }
  return std::all_of(used.begin(), used.end(), [](const auto& block) {
    return !kSlots.contains(block.first) || block.second.size() <= kSlots.at(block.first);
  });
}

}  // namespace

void read_counter_definitions() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(read_counter_definitions), &library);
  const std::string path = library.dli_fname;
  const std::string own = path.substr(0, path.rfind('/')) + "/../share/rocprofiler-sdk";
  const std::string folder = setting("ROCPROFILER_METRICS_PATH", own.c_str());
  if (access((folder + "/counter_defs.yaml").c_str(), F_OK) != 0) die("counters with no file");
}

Handle define_counter(const std::string& name, const std::string& expression) {
  const size_t open = expression.find('(');
  std::string source = expression.substr(open + 1, expression.find(',') - open - 1);
  if (expression.starts_with("accumulate")) source += "_ACCUM";
  if (!hardware().values.contains(source)) return 0;
  hardware().counters.push_back({name, expression, source});
  return hardware().counters.size();
}

std::map<Handle, std::string> counters_in(Handle configuration) {
  std::map<Handle, std::string> names;
  for (const Handle counter : hardware().configurations.at(configuration - 1)) {
    names[counter] = hardware().counters[counter - 1].name;
  }
  return names;
}

uint64_t duration_of(uint64_t dispatch) {
  return hardware().instances_of("DURATION", {.dispatch_id = dispatch})[0];
}

Completion count_dispatch(Context& context, const DispatchInfo& info, uint64_t correlation) {
  CountedDispatch dispatch{sizeof dispatch, {correlation}, 0, 0, info};
  Handle configuration = 0;
  uint64_t dispatch_data = 0;
  context.choose_counters(dispatch, &configuration, &dispatch_data, context.choose_data);
  if (configuration == 0 || context.counting_pid != getpid()) return {};

  std::vector<CounterRecord> records;
  const std::lock_guard lock(hardware().mutex);
  for (const Handle counter : hardware().configurations.at(configuration - 1)) {
    const std::vector<double> values = hardware().read(hardware().counters[counter - 1], info);
    for (size_t index = 0; index < values.size(); ++index) {
      const uint64_t id = counter << 48 | index % kInstancesPerDie << 8 | index / kInstancesPerDie;
      records.push_back({id, values[index], info.dispatch_id, 0, kGpu});
    }
  }
  // A tool must go by the ids, not by the order.
  std::sort(records.begin(), records.end(),
            [](const auto& a, const auto& b) { return a.id < b.id; });
  return [&context, dispatch, records, dispatch_data]() mutable {
    dispatch.start_timestamp = now();
    dispatch.end_timestamp =
        dispatch.start_timestamp + duration_of(dispatch.dispatch_info.dispatch_id);
    context.on_values(dispatch, records.data(), records.size(), dispatch_data, context.values_data);
  };
}

}  // namespace simulated

using namespace simulated;

Status rocprofiler_iterate_agent_supported_counters(Handle agent, CountersCallback callback,
                                                    void* data) {
  FAIL_ON_REQUEST();
  read_counter_definitions();
  if (agent == kSecondGpu) return Status::kNotAvailable;
  if (agent != kGpu) return reject(Status::kAgentNotFound, "the counters of what is no GPU");
  hardware().listed = true;
  std::vector<Handle> ids(hardware().counters.size());
  std::iota(ids.begin(), ids.end(), 1);
  return callback(agent, ids.data(), ids.size(), data);
}

Status rocprofiler_query_counter_info(Handle id, uint32_t version, void* result) {
  FAIL_ON_REQUEST();
  if (id - 1 >= hardware().counters.size())
    return reject(Status::kCounterNotFound, "an unknown counter");
  const Counter& counter = hardware().counters[id - 1];
  const CounterInfo info{
      id, counter.name.c_str(),       "A simulated counter.", "", counter.expression.c_str(),
      0,  !counter.expression.empty()};
  if (version != kCounterInfoVersion) die("information whose layout differs between releases");
  *static_cast<CounterInfo*>(result) = info;
  return Status::kSuccess;
}

Status rocprofiler_iterate_counter_dimensions(Handle id, DimensionsCallback callback, void* data) {
  FAIL_ON_REQUEST();
  work_through_definitions();
  const CounterDimension dimensions[] = {
      {"DIMENSION_INSTANCE", kInstancesPerDie, kInstanceDimension},
      {"DIMENSION_XCC", 8, kDieDimension}};
  return callback(id, dimensions, 2, data);
}

// Understands a "name: " with an "expression: " after it, each to the end of its line.
Status rocprofiler_load_counter_definition(const char* yaml, size_t size, uint32_t flags) {
  FAIL_ON_REQUEST();
  if (flags != kAppendDefinitions)
    return reject(Status::kInvalidArgument, "replacing every definition");
  if (hardware().listed)
    return reject(Status::kError, "definitions after the counters were loaded");
  const std::string text(yaml, size);
  size_t position = 0;
  const auto next_value = [&](const std::string& key) {
    const size_t start = text.find(key, position) + key.size();
    position = text.find('\n', start);
    return text.substr(start, position - start);
  };
  while (text.find("name: ", position) != std::string::npos) {
    const std::string name = next_value("name: ");
    const char* second = setting("SIMULATED_SECOND_GPU");
    const bool names_second = *second != '\0' && text.find(second) != std::string::npos;
    if (define_counter(name, next_value("expression: ")) == 0 || names_second) {
      hardware().faulty = name;
    }
  }
  return Status::kSuccess;
}

Status rocprofiler_create_counter_config(Handle agent, Handle* counters, size_t count,
                                         Handle* configuration) {
  FAIL_ON_REQUEST();
  work_through_definitions();
  if (gpu_owner == 0) return reject(Status::kError, "a counter set before the runtime is up");
  if (agent != kGpu || *configuration != 0)
    return reject(Status::kInvalidArgument, "a counter set's arguments");
  const std::vector<Handle> set(counters, counters + count);
  if (mixes_values(set)) return reject(Status::kError, "a counter beside its accumulated form");
  if (!fits_one_pass(set)) return reject(Status::kExceedsHardwareLimit, "an over-full counter set");
  const std::lock_guard lock(hardware().mutex);
  hardware().configurations.push_back(set);
  *configuration = hardware().configurations.size();
  return Status::kSuccess;
}

Status rocprofiler_configure_callback_dispatch_counting_service(Handle handle,
                                                                ChooseCountersCallback choose,
                                                                void* choose_data,
                                                                CounterValuesCallback on_values,
                                                                void* values_data) {
  FAIL_ON_REQUEST();
  Status status = Status::kSuccess;
  Context* context = context_to_configure(handle, status);
  if (context == nullptr) return status;
  read_counter_definitions();
  for (const Context& other : contexts()) {
    if (other.sample_buffer || other.on_values)
      return reject(Status::kContextConflict, "counters beside counters or PC sampling");
  }
  context->choose_counters = choose;
  context->choose_data = choose_data;
  context->on_values = on_values;
  context->values_data = values_data;
  return status;
}

Status rocprofiler_query_record_counter_id(uint64_t record, Handle* counter) {
  FAIL_ON_REQUEST();
  *counter = record >> 48;
  return Status::kSuccess;
}

Status rocprofiler_query_record_dimension_position(uint64_t record, uint64_t dimension,
                                                   size_t* position) {
  FAIL_ON_REQUEST();
  *position = (dimension == kDieDimension ? record : record >> 8) & 0xff;
  return Status::kSuccess;
}
