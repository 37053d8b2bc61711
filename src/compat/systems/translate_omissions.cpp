// The settings that keep events out of the output files.
#include <algorithm>

#include "base/text.h"
#include "compat/systems/translate.h"
#include "compat/systems/windows.h"

namespace waveprof::compat {
namespace {

using model::Domain;

struct DomainNames {
  Domain domain;
  const char* categories;
  const char* operations = "";  // the middle of ROCM_..._OPERATIONS
};

constexpr DomainNames kDomains[] = {
    {Domain::kRange, "user rocm_marker_api", "MARKER_API"},
    {Domain::kKokkos, "kokkos"},
    {Domain::kFunction, "host"},
    {Domain::kPython, "python"},
    {Domain::kOperator, "python"},
    {Domain::kCudaRuntime, "rocm rocm_hip_api", "HIP_RUNTIME_API"},
    {Domain::kCudaDriver, "rocm rocm_hsa_api", "HSA_CORE_API"},
    {Domain::kHipRuntime, "rocm rocm_hip_api", "HIP_RUNTIME_API"},
    {Domain::kHipCompiler, "rocm rocm_hip_api", "HIP_COMPILER_API"},
    {Domain::kHsaCore, "rocm rocm_hsa_api", "HSA_CORE_API"},
    {Domain::kHsaAmd, "rocm rocm_hsa_api", "HSA_AMD_EXT_API"},
    {Domain::kHsaImage, "rocm rocm_hsa_api", "HSA_IMAGE_EXT_API"},
    {Domain::kHsaFinalizer, "rocm rocm_hsa_api", "HSA_FINALIZE_EXT_API"},
    {Domain::kRccl, "rocm_rccl rocm_rccl_api", "RCCL_API"},
    {Domain::kNccl, "rocm_rccl rocm_rccl_api", "RCCL_API"},
    {Domain::kMpi, "mpi"},
    {Domain::kOpenMp, "ompt"},
    {Domain::kPthread, "pthread"},
    {Domain::kRocDecode, "rocm rocm_rocdecode_api", "ROCDECODE_API"},
    {Domain::kRocJpeg, "rocm rocm_rocjpeg_api", "ROCJPEG_API"},
};

class Categories {
 public:
  explicit Categories(const Settings& settings)
      : enabled_(settings.list("ENABLE_CATEGORIES")),
        disabled_(settings.list("DISABLE_CATEGORIES")) {}

  // `names` are the categories that one kind of event is in.
  bool wanted(std::string_view names) const {
    const std::vector<std::string_view> words = split(names, " ");
    const auto any_in = [&words](const std::vector<std::string>& listed) {
      return std::find_first_of(words.begin(), words.end(), listed.begin(), listed.end()) !=
             words.end();
    };
    return !any_in(disabled_) && (enabled_.empty() || any_in(enabled_));
  }

 private:
  std::vector<std::string> enabled_;
  std::vector<std::string> disabled_;
};

std::vector<Pattern> patterns_of(const Settings& settings, const std::string& name) {
  std::vector<Pattern> patterns;
  for (const std::string& word : settings.list(name)) patterns.emplace_back(word, true);
  return patterns;
}

void omit_calls(const Settings& settings, const DomainNames& names, trace::Omissions& omissions) {
  const std::string setting = std::string("ROCM_") + names.operations + "_OPERATIONS";
  trace::Omissions::Calls calls{.domain = names.domain,
                                .matching = patterns_of(settings, setting + "_EXCLUDE"),
                                .not_matching = patterns_of(settings, setting)};
  if (!calls.matching.empty() || !calls.not_matching.empty())
    omissions.calls.push_back(std::move(calls));
}

}  // namespace

trace::Omissions omissions_of(const Settings& settings, const launch::Plan& plan) {
  const Categories categories(settings);
  trace::Omissions omissions{.kernels = !categories.wanted("rocm rocm_kernel_dispatch"),
                             .copies = !categories.wanted("rocm rocm_memory_copy"),
                             .allocations = !categories.wanted("rocm rocm_scratch_memory"),
                             .timer_samples = !categories.wanted("sampling timer_sampling"),
                             .event_samples = !categories.wanted("sampling overflow_sampling"),
                             .host_series = !categories.wanted("process_sampling"),
                             .gpu_series = !categories.wanted("process_sampling amd_smi"),
                             .stopped_threads = true,
                             .inlined_frames = !settings.flag("SAMPLING_INCLUDE_INLINES"),
                             .arguments = !settings.flag("PERFETTO_ANNOTATIONS")};
  for (const DomainNames& names : kDomains) {
    if (!categories.wanted(names.categories)) omissions.domains.push_back(names.domain);
    if (*names.operations != '\0') omit_calls(settings, names, omissions);
  }
  // These are the windows that the agent could not apply.
  if (plan.periods.empty()) {
    omissions.periods = trace_periods(settings);
    omissions.periods_follow_cpu_time = periods_follow_cpu_time(settings);
  }
  return omissions;
}

}  // namespace waveprof::compat
