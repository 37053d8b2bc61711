#include "launch/profile/amd_tools.h"

#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "base/variables.h"
#include "launch/amd/attach.h"
#include "launch/amd/installation.h"
#include "launch/profile/counter_files.h"

namespace waveprof::launch {
namespace {

constexpr char kSamplesFileName[] = "ps_file";

const char* output_format(const Pass& pass) {
  return pass.sampling ? "json" : "csv";
}

void add_attach_variables(Variables& variables, const ProfileRequest& request) {
  variables[variable::kRocprofAttachLibrary] = find_attach_library(amd_tool_path(request));
  variables[variable::kRocprofAttachToolLibrary] = amd_tool_path(request);
  variables["ROCPROF_ATTACH_PID"] = std::to_string(request.attach_pid);
  // Otherwise the target writes its output some time after we have looked for it.
  variables[variable::kRocprofAttachSync] = "1";
  if (request.attach_milliseconds == 0) return;
  variables["ROCPROF_ATTACH_DURATION"] = std::to_string(request.attach_milliseconds);
}

}  // namespace

std::string amd_tool_path(const ProfileRequest& request) {
  return request.amd_tool_path.empty() ? default_amd_tool_path() : request.amd_tool_path;
}

std::string amd_output_folder(const ProfileRequest& request, const Pass& pass) {
  return pass.sampling ? request.folder : join_path(request.folder, "out/" + pass.name);
}

Variables amd_tool_variables(const ProfileRequest& request, const Pass& pass,
                             const Gpu* counting_gpu) {
  const bool counts = counting_gpu != nullptr && !pass.sampling;
  Variables variables = {
      {"ROCPROF_COUNTER_COLLECTION", counts ? "1" : "0"},
      {"ROCPROF_KERNEL_TRACE", "1"},
      {variable::kRocprofOutputFormat, output_format(pass)},
      {variable::kRocprofOutputPath, amd_output_folder(request, pass)},
  };
  if (counts) {
    const CounterSet& set = pass.counter_sets.front();
    variables["ROCPROF_COUNTERS"] =
        "pmc: " + join(with_channels_spelled_out(set, *counting_gpu), " ");
    const std::string definitions = counter_definitions(set, *counting_gpu);
    if (!definitions.empty()) variables["ROCPROF_EXTRA_COUNTERS_CONTENTS"] = definitions;
  }
  if (pass.sampling) {
    variables[variable::kRocprofOutputFileName] = kSamplesFileName;
    variables[variable::kPcSamplingBeta] = "1";
    variables[variable::kRocprofPcSamplingMethod] = pass.sampling->method;
    variables["ROCPROF_PC_SAMPLING_UNIT"] = pass.sampling->unit;
    variables["ROCPROF_PC_SAMPLING_INTERVAL"] = std::to_string(*pass.sampling->interval);
  }
  if (!request.filter.include.empty()) {
    variables["ROCPROF_KERNEL_FILTER_INCLUDE_REGEX"] = request.filter.include;
  }
  if (!request.filter.iterations.empty()) {
    variables["ROCPROF_KERNEL_FILTER_RANGE"] = "[" + request.filter.iteration_ranges() + "]";
  }
  if (request.attach_pid != 0) add_attach_variables(variables, request);
  return variables;
}

std::string find_amd_rocprofv3() {
  std::vector<std::string> candidates;
  if (const std::string chosen = environment(variable::kRocprof);
      chosen.find('/') != std::string::npos) {
    candidates.push_back(chosen);
  } else {
    const std::string folders = environment(variable::kPath) + ":" + join_path(rocm_root(), "bin");
    for (const std::string_view folder : split(folders, ":")) {
      candidates.push_back(join_path(folder, "rocprofv3"));
    }
  }
  for (const std::string& path : candidates) {
    // Any waveprof's alias is a link to a program of that name.
    if (access(path.c_str(), X_OK) == 0 && file_name(absolute_path(path)) != "waveprof")
      return path;
  }
  return "";
}

std::vector<std::string> rocprofv3_command(const ProfileRequest& request, const Pass& pass) {
  const std::string program = find_amd_rocprofv3();
  std::vector<std::string> words = {program.empty() ? join_path(rocm_root(), "bin/rocprofv3")
                                                    : program};
  const auto add = [&words](std::initializer_list<std::string> more) {
    words.insert(words.end(), more);
  };

  add({"--kernel-trace", "--output-format", output_format(pass), "-d",
       amd_output_folder(request, pass)});
  if (pass.sampling) {
    add({"-o", kSamplesFileName, "--pc-sampling-beta-enabled"});
    add({"--pc-sampling-method", pass.sampling->method, "--pc-sampling-unit", pass.sampling->unit});
    add({"--pc-sampling-interval", std::to_string(*pass.sampling->interval)});
  } else {
    add({"-i", counter_list_path(request.folder, pass.name)});
    if (needs_definitions(pass.counter_sets.front())) {
      add({"-E", counter_definitions_path(request.folder, pass.name)});
    }
  }
  if (!request.filter.include.empty()) add({"--kernel-include-regex", request.filter.include});
  if (!request.filter.iterations.empty()) {
    add({"--kernel-iteration-range", "[" + request.filter.iteration_ranges() + "]"});
  }
  if (request.attach_pid == 0) {
    add({"--"});
    words.insert(words.end(), request.command.begin(), request.command.end());
    return words;
  }
  // It is a script, and older ones refuse this flag.
  constexpr char kWaitFlag[] = "--attach-sync-output";
  if (program.empty() || read_file(program).find(kWaitFlag) != std::string::npos) add({kWaitFlag});
  add({"--pid", std::to_string(request.attach_pid)});
  if (request.attach_milliseconds > 0) {
    add({"--attach-duration-msec", std::to_string(request.attach_milliseconds)});
  }
  return words;
}

}  // namespace waveprof::launch
