#include "launch/series/cpu_events.h"

#include <dlfcn.h>
#include <perfmon/pfmlib_perf_event.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "base/error.h"
#include "base/text.h"

namespace waveprof::launch {
namespace {

struct Preset {
  const char* name;
  uint32_t type;
  uint64_t config;
  const char* description;
};

constexpr uint64_t cache_event(uint64_t cache, uint64_t operation, bool misses) {
  return cache | operation << 8 | uint64_t{misses} << 16;
}

constexpr uint64_t kCgroupSwitches = 11;  // a software event that older headers lack
constexpr uint64_t kLoad = PERF_COUNT_HW_CACHE_OP_READ;
constexpr uint64_t kStore = PERF_COUNT_HW_CACHE_OP_WRITE;

// The presets that one of the kernel's portable events stands for.
constexpr Preset kPresets[] = {
    {"PAPI_TOT_CYC", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, "Cycles"},
    {"PAPI_REF_CYC", PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES, "Cycles at the base clock"},
    {"PAPI_TOT_INS", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, "Instructions retired"},
    {"PAPI_BR_INS", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, "Branches"},
    {"PAPI_BR_MSP", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES, "Mispredicted branches"},
    {"PAPI_STL_ICY", PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_FRONTEND,
     "Cycles in which nothing was issued"},
    {"PAPI_RES_STL", PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_BACKEND,
     "Cycles stalled for a resource"},
    {"PAPI_L3_TCA", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES,
     "Last-level cache accesses"},
    {"PAPI_L3_TCM", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES, "Last-level cache misses"},
    {"PAPI_L3_DCR", PERF_TYPE_HW_CACHE, cache_event(PERF_COUNT_HW_CACHE_LL, kLoad, false),
     "Last-level cache loads"},
    {"PAPI_L3_DCW", PERF_TYPE_HW_CACHE, cache_event(PERF_COUNT_HW_CACHE_LL, kStore, false),
     "Last-level cache stores"},
    {"PAPI_L3_LDM", PERF_TYPE_HW_CACHE, cache_event(PERF_COUNT_HW_CACHE_LL, kLoad, true),
     "Last-level cache load misses"},
    {"PAPI_LD_INS", PERF_TYPE_HW_CACHE, cache_event(PERF_COUNT_HW_CACHE_L1D, kLoad, false),
     "Loads"},
    {"PAPI_SR_INS", PERF_TYPE_HW_CACHE, cache_event(PERF_COUNT_HW_CACHE_L1D, kStore, false),
     "Stores"},
    {"PAPI_L1_DCM", PERF_TYPE_HW_CACHE, cache_event(PERF_COUNT_HW_CACHE_L1D, kLoad, true),
     "Level 1 data cache misses, as the kernel counts them for loads"},
    {"PAPI_L1_LDM", PERF_TYPE_HW_CACHE, cache_event(PERF_COUNT_HW_CACHE_L1D, kLoad, true),
     "Level 1 data cache load misses"},
    {"PAPI_L1_STM", PERF_TYPE_HW_CACHE, cache_event(PERF_COUNT_HW_CACHE_L1D, kStore, true),
     "Level 1 data cache store misses"},
    {"PAPI_L1_ICM", PERF_TYPE_HW_CACHE, cache_event(PERF_COUNT_HW_CACHE_L1I, kLoad, true),
     "Level 1 instruction cache misses"},
    {"PAPI_TLB_DM", PERF_TYPE_HW_CACHE, cache_event(PERF_COUNT_HW_CACHE_DTLB, kLoad, true),
     "Data TLB load misses"},
    {"PAPI_TLB_IM", PERF_TYPE_HW_CACHE, cache_event(PERF_COUNT_HW_CACHE_ITLB, kLoad, true),
     "Instruction TLB misses"},
};

// Loaded when needed: relocating its event tables would slow every command's start.
struct Libpfm {
  void* library = dlopen("libpfm.so.4", RTLD_LAZY);

  template <class Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(dlsym(library, name));
  }

  decltype(&pfm_initialize) initialize = find<decltype(pfm_initialize)>("pfm_initialize");
  decltype(&pfm_strerror) strerror = find<decltype(pfm_strerror)>("pfm_strerror");
  decltype(&pfm_get_os_event_encoding) get_os_event_encoding =
      find<decltype(pfm_get_os_event_encoding)>("pfm_get_os_event_encoding");
  decltype(&pfm_get_pmu_info) get_pmu_info = find<decltype(pfm_get_pmu_info)>("pfm_get_pmu_info");
  decltype(&pfm_get_event_info) get_event_info =
      find<decltype(pfm_get_event_info)>("pfm_get_event_info");
  decltype(&pfm_get_event_attr_info) get_event_attr_info =
      find<decltype(pfm_get_event_attr_info)>("pfm_get_event_attr_info");
  decltype(&pfm_get_event_next) get_event_next =
      find<decltype(pfm_get_event_next)>("pfm_get_event_next");

  bool ready = library != nullptr && initialize() == PFM_SUCCESS;
};

const Libpfm& libpfm() {
  static const Libpfm loaded;
  return loaded;
}

int opening_error(const CpuEvent& event) {
  const int descriptor = open_cpu_event(event, 0);
  if (descriptor < 0) return errno;
  close(descriptor);
  return 0;
}

void check_availability(CpuEvent& event) {
  const bool software = event.type == PERF_TYPE_SOFTWARE;
  const bool happens_in_kernel = event.type == PERF_TYPE_TRACEPOINT ||
                                 (software && (event.config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
                                               event.config == PERF_COUNT_SW_CPU_MIGRATIONS ||
                                               event.config == kCgroupSwitches));
  if (happens_in_kernel) event.exclude_kernel = false;
  const int error = opening_error(event);
  if (error == EACCES || error == EPERM) {
    event.problem = fmt::format("not permitted; it needs kernel.perf_event_paranoid at {} or less",
                                event.exclude_kernel ? 2 : 1);
  } else if (error == ENOENT || error == ENODEV || error == EOPNOTSUPP) {
    event.problem = "this CPU, or virtual machine, does not have it";
  } else if (error != 0) {
    event.problem = std::strerror(error);
  }
}

void encode_with_libpfm(CpuEvent& event) {
  if (!libpfm().ready) {
    event.problem = "its name needs libpfm; install libpfm4";
    return;
  }
  perf_event_attr attributes{};
  attributes.size = sizeof attributes;
  pfm_perf_encode_arg_t encoding{.attr = &attributes, .size = sizeof encoding};
  const int status =
      libpfm().get_os_event_encoding(event.name.c_str(), PFM_PLM3, PFM_OS_PERF_EVENT, &encoding);
  if (status != PFM_SUCCESS) {
    event.problem =
        fmt::format("{}; 'waveprof avail -H' lists the names", libpfm().strerror(status));
    return;
  }
  event.type = attributes.type;
  event.config = attributes.config;
  event.config1 = attributes.config1;
  event.exclude_user = attributes.exclude_user;
  event.exclude_kernel = attributes.exclude_kernel;
}

void add_event(const std::string& name, const char* description, std::vector<CpuEvent>& events) {
  events.push_back(find_cpu_event(name));
  events.back().description = description;
}

void add_with_masks(const pfm_pmu_info_t& unit, int index, std::vector<CpuEvent>& events) {
  pfm_event_info_t info{.size = sizeof info};
  if (libpfm().get_event_info(index, PFM_OS_PERF_EVENT, &info) != PFM_SUCCESS) return;
  const std::string name = fmt::format("{}::{}", unit.name, info.name);
  add_event(name, info.desc, events);
  // Tracepoints come in thousands, and take the kernel tens of milliseconds each to close.
  if (events.back().type == PERF_TYPE_TRACEPOINT) return;
  for (int i = 0; i < info.nattrs; ++i) {
    pfm_event_attr_info_t mask{.size = sizeof mask};
    if (libpfm().get_event_attr_info(index, i, PFM_OS_PERF_EVENT, &mask) == PFM_SUCCESS &&
        mask.type == PFM_ATTR_UMASK) {
      add_event(fmt::format("{}:{}", name, mask.name), mask.desc, events);
    }
  }
}

}  // namespace

int open_cpu_event(const CpuEvent& event, uint32_t tid) {
  perf_event_attr attributes{};
  attributes.size = sizeof attributes;
  attributes.type = event.type;
  attributes.config = event.config;
  attributes.config1 = event.config1;
  attributes.exclude_user = event.exclude_user;
  attributes.exclude_kernel = event.exclude_kernel;
  attributes.exclude_hv = 1;
  attributes.inherit = 1;
  attributes.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
  return perf_event_open(&attributes, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

CpuEvent find_cpu_event(const std::string& name) {
  CpuEvent event{name};
  const std::string upper = to_upper(name);
  const Preset* preset = std::find_if(std::begin(kPresets), std::end(kPresets),
                                      [&](const Preset& known) { return known.name == upper; });
  if (preset != std::end(kPresets)) {
    event = {name, preset->description, "", preset->type, preset->config};
  } else if (upper.starts_with("PAPI_")) {
    event.problem = "no portable event stands for this preset; 'waveprof avail -H' lists the CPU's";
  } else {
    encode_with_libpfm(event);
  }
  if (event.problem.empty()) check_availability(event);
  return event;
}

std::vector<CpuEvent> usable_cpu_events(const std::vector<std::string>& names) {
  std::vector<CpuEvent> usable;
  for (auto name = names.begin(); name != names.end(); ++name) {
    if (std::find(names.begin(), name, *name) != name) continue;
    CpuEvent event = find_cpu_event(*name);
    if (event.problem.empty()) {
      usable.push_back(std::move(event));
    } else {
      warn("cannot count {}: {}", *name, event.problem);
    }
  }
  return usable;
}

std::vector<CpuEvent> list_cpu_events() {
  std::vector<CpuEvent> events;
  for (const Preset& preset : kPresets) events.push_back(find_cpu_event(preset.name));
  if (!libpfm().ready) warn("install libpfm4 to list this CPU's own counters");
  // A newer libpfm knows more units than its header did.
  for (int number = 0; libpfm().ready && number < 4 * PFM_PMU_MAX; ++number) {
    pfm_pmu_info_t unit{.size = sizeof unit};
    if (libpfm().get_pmu_info(static_cast<pfm_pmu_t>(number), &unit) != PFM_SUCCESS) continue;
    if (!unit.is_present || unit.type == PFM_PMU_TYPE_UNCORE) continue;
    for (int index = unit.first_event; index != -1; index = libpfm().get_event_next(index)) {
      add_with_masks(unit, index, events);
    }
  }
  return events;
}

}  // namespace waveprof::launch
