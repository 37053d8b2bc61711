#include "launch/profile/counter_files.h"

#include <yaml-cpp/emitter.h>
#include <yaml-cpp/stlemitter.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/secrets.h"
#include "base/text.h"
#include "launch/amd/installation.h"

namespace waveprof::launch {
namespace {

using YAML::BeginMap;
using YAML::BeginSeq;
using YAML::EndMap;
using YAML::EndSeq;

struct Definition {
  std::string name;
  std::string expression;
};

std::vector<Definition> channels_of(const std::string& name, const Gpu& gpu) {
  const std::string counter = name.substr(0, name.find('['));
  const uint64_t banks = gpu.number("l2_banks", 1);
  std::vector<Definition> channels;
  for (uint64_t channel = 0; channel < gpu.number("total_l2_chan", 1); ++channel) {
    channels.push_back({fmt::format("{}[{}]", counter, channel),
                        fmt::format("select({},[DIMENSION_XCC=[{}],DIMENSION_INSTANCE=[{}]])",
                                    counter, channel / banks, channel % banks)});
  }
  return channels;
}

std::vector<Definition> definitions_of(const CounterSet& set, const Gpu& gpu) {
  std::vector<Definition> all;
  for (const std::string& name : set) {
    if (name.ends_with("[]")) {
      const std::vector<Definition> channels = channels_of(name, gpu);
      all.insert(all.end(), channels.begin(), channels.end());
    } else if (name.ends_with("_ACCUM")) {
      all.push_back(
          {name, fmt::format("accumulate({}, HIGH_RES)", name.substr(0, name.rfind('_')))});
    }
  }
  return all;
}

// ROCm 6 appends this text to that of its own definitions, so the outer map must be a block.
void emit_for_rocm_6(YAML::Emitter& yaml, const std::vector<Definition>& all, const Gpu& gpu) {
  yaml << BeginMap;
  for (const auto& [name, expression] : all) {
    yaml << name << YAML::Flow << BeginMap << "description" << name;
    yaml << "architectures" << BeginMap;
    yaml << gpu.architecture << BeginMap << "expression" << expression << EndMap;
    yaml << EndMap << EndMap;
  }
  yaml << EndMap;
}

void emit_for_rocm_7(YAML::Emitter& yaml, const std::vector<Definition>& all, const Gpu& gpu) {
  yaml << YAML::Flow << BeginMap << "rocprofiler-sdk" << BeginMap << "counters-schema-version" << 1;
  yaml << "counters" << BeginSeq;
  for (const auto& [name, expression] : all) {
    yaml << BeginMap << "name" << name << "description" << name;
    yaml << "properties" << BeginSeq << EndSeq << "definitions" << BeginSeq << BeginMap;
    yaml << "architectures" << BeginSeq << gpu.architecture << EndSeq << "expression" << expression;
    yaml << EndMap << EndSeq << EndMap;
  }
  yaml << EndSeq << EndMap << EndMap;
}

void write_yaml(const std::string& path, const YAML::Emitter& yaml) {
  write_file(path, std::string(yaml.c_str()) + "\n");
}

void write_options(const ProfileRequest& request, const ProfilePlan& plan) {
  YAML::Emitter yaml;
  const auto text = [&yaml](const char* key, const std::string& value) {
    yaml << key;
    value.empty() ? yaml << YAML::Null : yaml << YAML::DoubleQuoted << value;
  };
  const auto list = [&yaml](const char* key, const std::vector<std::string>& values) {
    yaml << key << YAML::Flow << BeginSeq;
    for (const std::string& value : values) yaml << YAML::DoubleQuoted << value;
    yaml << EndSeq;
  };
  yaml << BeginMap << "mode" << "profile" << "format_rocprof_output" << "rocpd";
  text("name", request.name);
  text("output_directory", request.folder);
  list("remaining", without_secrets(request.command));
  list("filter_blocks", plan.blocks);
  text("set_selected", request.set);
  text("kernel", request.filter.include);
  text("kernel_iteration_range", request.filter.iteration_ranges());
  text("iteration_multiplexing", request.multiplexing);
  text("replay_mode", request.replay_mode);
  yaml << "roof_only" << request.roof_only << "no_roof" << !plan.measures_ceilings;
  yaml << "no_native_tool" << request.no_native_tool << "torch_trace" << request.torch_trace;
  yaml << "pc_sampling" << request.sampling.has_value();
  if (const std::optional<Sampling>& sampling = plan.passes.back().sampling) {
    yaml << "pc_sampling_method" << sampling->method << "pc_sampling_interval"
         << *sampling->interval;
  }
  write_yaml(join_path(request.folder, "profiling_config.yaml"), yaml << EndMap);
}

}  // namespace

CounterSet with_channels_spelled_out(const CounterSet& set, const Gpu& gpu) {
  CounterSet names;
  for (const std::string& name : set) {
    if (!name.ends_with("[]")) {
      names.push_back(name);
      continue;
    }
    for (Definition& channel : channels_of(name, gpu)) names.push_back(std::move(channel.name));
  }
  return names;
}

bool needs_definitions(const CounterSet& set) {
  return std::any_of(set.begin(), set.end(), [](const std::string& name) {
    return name.ends_with("[]") || name.ends_with("_ACCUM");
  });
}

std::string counter_definitions(const CounterSet& set, const Gpu& gpu) {
  if (!needs_definitions(set)) return "";
  YAML::Emitter yaml;
  // Both use the short flow style where they can: the text may have to fit one variable.
  const auto emit = rocm_major_version() == 6 ? emit_for_rocm_6 : emit_for_rocm_7;
  emit(yaml, definitions_of(set, gpu), gpu);
  return yaml.c_str();
}

std::string counter_list_path(const std::string& workload, const std::string& pass_name) {
  return join_path(workload, fmt::format("perfmon/{}.yaml", pass_name));
}

std::string counter_definitions_path(const std::string& workload, const std::string& pass_name) {
  return counter_list_path(workload, replace_all(pass_name, "pmc_perf", "counter_def"));
}

void write_counter_files(const ProfileRequest& request, const ProfilePlan& plan, const Gpu& gpu) {
  write_options(request, plan);
  size_t count = 0;
  for (const Pass& pass : plan.passes) {
    for (const CounterSet& set : pass.counter_sets) {
      const std::string name = fmt::format("pmc_perf_{}", count++);
      YAML::Emitter yaml;
      yaml << BeginMap << "jobs" << BeginSeq << BeginMap << "pmc";
      yaml << with_channels_spelled_out(set, gpu) << EndMap << EndSeq << EndMap;
      write_yaml(counter_list_path(request.folder, name), yaml);
      if (!needs_definitions(set)) continue;
      write_file(counter_definitions_path(request.folder, name),
                 counter_definitions(set, gpu) + "\n");
    }
  }
}

}  // namespace waveprof::launch
