#include "launch/settings/narrowing.h"

#include <algorithm>
#include <map>
#include <optional>

#include "analysis/call_graph/readings.h"
#include "base/pattern.h"
#include "base/text.h"
#include "launch/settings/windows.h"
#include "model/host_series.h"
#include "model/user_api.h"

namespace waveprof::launch {
namespace {

using model::Domain;
using model::Span;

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

void keep_operations(const Settings& settings, const DomainNames& names, model::Trace& trace) {
  const std::string setting = std::string("ROCM_") + names.operations + "_OPERATIONS";
  const std::vector<Pattern> included = patterns_of(settings, setting);
  const std::vector<Pattern> excluded = patterns_of(settings, setting + "_EXCLUDE");
  if (included.empty() && excluded.empty()) return;
  std::map<model::StringId, bool> unwanted;
  trace.spans.erase_if([&](const Span& span) {
    if (span.domain != names.domain) return false;
    const auto [entry, is_new] = unwanted.try_emplace(span.name);
    const auto matches = [&](const Pattern& p) { return p.found_in(trace.catalog[span.name]); };
    if (is_new) {
      entry->second =
          std::any_of(excluded.begin(), excluded.end(), matches) ||
          (!included.empty() && std::none_of(included.begin(), included.end(), matches));
    }
    return entry->second;
  });
}

void keep_categories(const Settings& settings, model::Trace& trace) {
  const Categories categories(settings);
  const model::Catalog& catalog = trace.catalog;
  for (const DomainNames& names : kDomains) {
    if (!categories.wanted(names.categories)) {
      trace.spans.erase_if([&](const Span& span) { return span.domain == names.domain; });
    }
    if (*names.operations != '\0') keep_operations(settings, names, trace);
  }
  if (!categories.wanted("rocm rocm_kernel_dispatch")) trace.kernels.clear();
  if (!categories.wanted("rocm rocm_memory_copy")) trace.copies.clear();
  if (!categories.wanted("rocm rocm_scratch_memory")) trace.allocations.clear();
  const bool timer = categories.wanted("sampling timer_sampling");
  const bool overflow = categories.wanted("sampling overflow_sampling");
  trace.samples.erase_if([&](const model::Sample& sample) {
    return !(catalog[sample.event].empty() || catalog[sample.event] == "wall" ? timer : overflow);
  });
  const bool host = categories.wanted("process_sampling");
  const bool device = categories.wanted("process_sampling amd_smi");
  trace.series_points.erase_if([&](const model::SeriesPoint& point) {
    const model::Series& series = catalog[point.series];
    return !is_set(series.thread) && !(catalog[series.name].starts_with("gpu") ? device : host);
  });
}

void keep_periods(const Settings& settings, model::Time launched, model::Trace& trace) {
  const std::vector<Period> periods = trace_periods(settings);
  if (periods.empty()) return;
  std::optional<analysis::Readings> cpu_time;
  if (periods_follow_cpu_time(settings)) {
    cpu_time.emplace(trace, series_of(model::HostQuantity::kCpuTime).name);
  }
  const auto outside = [&](const auto& row) {
    const model::ProcessId process = trace.catalog[row.thread].process;
    return !in_periods(periods, cpu_time
                                    ? static_cast<uint64_t>(cpu_time->polled_at(process, row.start))
                                    : row.start - std::min(row.start, launched));
  };
  trace.spans.erase_if(outside);
  trace.kernels.erase_if(outside);
  trace.copies.erase_if(outside);
  trace.allocations.erase_if(outside);
}

void drop_stopped_threads(model::Trace& trace) {
  const model::StringId marker = trace.catalog.intern(model::kThreadTraceStopped);
  std::map<std::pair<model::ThreadId, model::Time>, model::Time> stops;
  for (const Span& span : trace.spans) {
    if (span.name == marker) stops[{span.thread, span.start}] = span.end;
  }
  if (stops.empty()) return;
  trace.spans.erase_if([&stops](const Span& span) {
    auto stop = stops.upper_bound({span.thread, span.start});
    if (stop == stops.begin()) return false;
    --stop;
    return stop->first.first == span.thread && span.start <= stop->second;
  });
}

void drop_inlined_frames(model::Trace& trace) {
  model::Catalog& catalog = trace.catalog;
  // A stack comes after its parent, so one pass in order is enough.
  std::vector<model::StackId> plain(catalog.table<model::Stack>().size());
  for (uint32_t id = 1; id < plain.size(); ++id) {
    const model::Stack stack = catalog[model::StackId{id}];
    const model::StackId parent = plain[index_of(stack.parent)];
    const bool inlined = (catalog[stack.frame].flags & model::Frame::kInlined) != 0;
    plain[id] = inlined ? parent : catalog.add(model::Stack{parent, stack.frame});
  }
  for (model::Sample& sample : trace.samples) sample.stack = plain[index_of(sample.stack)];
}

}  // namespace

void narrow(const Settings& settings, const Plan& plan, model::Time launched, model::Trace& trace) {
  drop_stopped_threads(trace);
  if (plan.periods.empty()) keep_periods(settings, launched, trace);
  keep_categories(settings, trace);
  if (!settings.flag("SAMPLING_INCLUDE_INLINES")) drop_inlined_frames(trace);
  if (settings.flag("PERFETTO_ANNOTATIONS")) return;
  for (Span& span : trace.spans) {
    span.details = {};
    span.value = 0;
  }
}

}  // namespace waveprof::launch
