#include "compat/systems/presets.h"

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace waveprof::compat {
namespace {

struct Preset {
  const char* name;
  const char* purpose;
  const char* assignments;
};

// The names, and what they turn on, are rocprofiler-systems'.
constexpr Preset kPresets[] = {
    {"balanced", "A timeline, profiles, GPU series, and stack samples at 50 Hz",
     "TRACE=on PROFILE=on USE_SAMPLING=on SAMPLING_FREQ=50 USE_AMD_SMI=on"},
    {"detailed", "The same at the full rate, with the series of every CPU",
     "TRACE=on PROFILE=on USE_SAMPLING=on SAMPLING_CPUS=all USE_AMD_SMI=on"},
    {"profile-only", "A flat profile and nothing else",
     "TRACE=off PROFILE=on FLAT_PROFILE=on USE_SAMPLING=off"},
    {"profile-mpi", "A flat profile with each rank's MPI calls",
     "TRACE=off PROFILE=on FLAT_PROFILE=on USE_MPIP=on USE_AMD_SMI=off"},
    {"trace-hpc", "MPI, OpenMP, Kokkos, RCCL, GPU work and three CPU counters",
     "TRACE=on PROFILE=on FLAT_PROFILE=on USE_SAMPLING=off SAMPLING_FREQ=100 USE_AMD_SMI=on "
     "USE_MPIP=on USE_OMPT=on USE_KOKKOSP=on USE_RCCLP=on "
     "PAPI_EVENTS=PAPI_TOT_INS,PAPI_TOT_CYC,PAPI_L3_TCM"},
    {"trace-openmp", "A timeline of OpenMP and of the GPU work that it starts",
     "TRACE=on PROFILE=off USE_OMPT=on "
     "ROCM_DOMAINS=hip_runtime_api,marker_api,kernel_dispatch,memory_copy"},
    {"trace-gpu", "A timeline of GPU work, with GPU series", "TRACE=on PROFILE=off USE_AMD_SMI=on"},
    {"trace-hw-counters", "Two GPU counters for each kernel",
     "PROFILE=on ROCM_EVENTS=VALUUtilization,Occupancy"},
    {"workload-trace", "GPU work, MPI and RCCL, as a rocpd database too",
     "TRACE=on PROFILE=on USE_ROCPD=on USE_SAMPLING=off SAMPLING_FREQ=50 USE_AMD_SMI=on "
     "USE_MPIP=on USE_RCCLP=on PERFETTO_BUFFER_SIZE_KB=2048000"},
    {"runtime-trace", "HIP and RCCL calls, ranges, kernels and copies",
     "TRACE=on PROFILE=on "
     "ROCM_DOMAINS=hip_runtime_api,marker_api,rccl_api,kernel_dispatch,memory_copy,scratch_memory"},
    {"sys-trace", "The same, with HSA and the calls that HIP's compiler adds",
     "TRACE=on PROFILE=on "
     "ROCM_DOMAINS=hip_api,hsa_api,marker_api,rccl_api,kernel_dispatch,memory_copy,scratch_memory"},
};

constexpr std::string_view kSuffix = ".json";

std::vector<std::string> files_of_user() {
  const std::string folder = environment(find_setting("PRESET_DIR")->variable().c_str());
  std::vector<std::string> paths;
  if (is_folder(folder)) paths = list_folder(folder);
  std::erase_if(paths, [](const std::string& path) { return !path.ends_with(kSuffix); });
  return paths;
}

std::string name_of(const std::string& path) {
  const std::string name = file_name(path);
  return name.substr(0, name.size() - kSuffix.size());
}

}  // namespace

std::vector<std::string> built_in_preset_names() {
  std::vector<std::string> names;
  for (const Preset& preset : kPresets) names.emplace_back(preset.name);
  return names;
}

void apply_preset(const std::string& name, Settings& settings) {
  if (name.find('/') != std::string::npos || name.ends_with(kSuffix))
    return settings.load_preset(name);
  std::vector<std::string> known = built_in_preset_names();
  for (const std::string& path : files_of_user()) {
    if (known.emplace_back(name_of(path)) == name) return settings.load_preset(path);
  }
  const Preset* preset = std::ranges::find(kPresets, name, &Preset::name);
  if (preset == std::end(kPresets)) {
    const std::string guess = nearest(name, known);
    fail_usage("there is no preset '{}'; {}", name,
               guess.empty() ? "--list-presets lists them" : "did you mean " + guess + "?");
  }
  for (const std::string_view assignment : split(preset->assignments, " ")) {
    const size_t equals = assignment.find('=');
    settings.set_by_preset(assignment.substr(0, equals), assignment.substr(equals + 1));
  }
}

std::string list_presets() {
  std::string text;
  for (const Preset& preset : kPresets)
    text += fmt::format("{:<19}{}\n", preset.name, preset.purpose);
  for (const std::string& path : files_of_user())
    text += fmt::format("{:<18} {}\n", printable(name_of(path)), printable(path));
  return text;
}

std::string explain_preset(const std::string& name) {
  Settings settings;
  apply_preset(name, settings);
  std::string text;
  for (const Setting& setting : all_settings()) {
    if (!setting.replaced_by.empty() || !settings.given(setting.name)) continue;
    text += fmt::format("# {}\n{} = {}\n", setting.description, setting.variable(),
                        printable(settings.text(setting.name)));
  }
  return text;
}

}  // namespace waveprof::compat
