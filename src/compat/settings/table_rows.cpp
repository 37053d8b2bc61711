// Names, defaults and categories are rocprofiler-systems', because scripts filter on them.
#include "compat/settings/table_rows.h"

namespace waveprof::compat {
namespace {

using enum Setting::Type;

constexpr const char* kAdvanced = "advanced";
constexpr const char* kShared = "rocprofsys";  // in a timemory section: listed under both
constexpr const char* kUnused = "advanced no_effect";
// Turning one of these on is a warning.
constexpr const char* kAbsent = "advanced no_effect not_recorded";

constexpr SettingRow kCore[] = {
    {"CONFIG_FILE", kText, "~/.rocprof-sys.cfg:~/.rocprof-sys.json",
     "Config files to read, separated by colons; later ones win", kShared},
    {"ENABLED", kFlag, "true", "When off, the command runs without being recorded"},
    {"VERBOSE", kLevel, "0", "-1 prints only warnings; 1 also prints every changed setting",
     kShared},
    {"LOG_LEVEL", kText, "info", "Sets VERBOSE: 1 for trace and debug, and -1 above info", kShared,
     "trace debug info warn warning error critical off"},
    {"DEBUG", kFlag, "false", "Print where each setting came from, and the recorder's variables",
     "rocprofsys advanced"},
    {"PRESET_DIR", kText, "", "A folder of further presets; only the variable counts", kAdvanced},
    {"SUPPRESS_CONFIG", kFlag, "false", "Ignore config files"},
    {"SUPPRESS_PARSING", kFlag, "false", "Ignore the other variables of the environment"},
    {"STRICT_CONFIG", kFlag, "true", "An unknown key in a config file is an error", kAdvanced},
    {"FLAT_PROFILE", kFlag, "false", "One row for each name, in place of a call tree", kAdvanced},
    {"TIMELINE_PROFILE", kFlag, "false", "One row for each call", kAdvanced},
    {"MAX_DEPTH", kInteger, "65535", "Leave deeper levels out of profiles", kAdvanced},
};

constexpr SettingRow kBackend[] = {
    {"MODE", kText, "trace", "The kind of run; sampling turns stack sampling on", kAdvanced,
     "trace sampling causal coverage"},
    {"TRACE", kFlag, "true", "Write a Perfetto timeline; on unless only a profile is asked for",
     "perfetto"},
    {"PROFILE", kFlag, "false", "Write call-tree profiles; on when the timeline is off",
     "timemory"},
    {"USE_SAMPLING", kFlag, "false", "Sample call stacks", "sampling"},
    {"USE_PROCESS_SAMPLING", kFlag, "true", "Allow the process, CPU and GPU series",
     "process_sampling"},
    {"USE_CAUSAL", kFlag, "false", "Run causal experiments, as rocprof-sys-causal does", "causal"},
    {"USE_ROCPD", kFlag, "false", "Write a rocpd database", "rocpd"},
    {"USE_KOKKOSP", kFlag, "false", "Trace Kokkos kernels, fences and regions", "kokkos"},
    {"USE_OMPT", kFlag, "false", "Trace OpenMP regions, loops, tasks and waits", "openmp"},
    {"USE_RCCLP", kFlag, "false", "Trace RCCL and NCCL calls", "rccl"},
    {"USE_MPIP", kFlag, "true", "Trace MPI calls, with their peers and bytes", "mpi"},
    {"USE_ROCM", kFlag, "true", "Trace GPU work, on AMD and NVIDIA", "rocm"},
    {"USE_AMD_SMI", kFlag, "true", "Record GPU series, through AMD SMI or NVML",
     "amd_smi process_sampling"},
    {"USE_ROCTX", kFlag, "true", "ROCTx ranges are always traced", kUnused},
    {"USE_ROCPROFILER", kFlag, "true", "ROCM_EVENTS alone turns GPU counters on", kUnused},
    {"USE_UCX", kFlag, "false", "UCX calls are not traced", kAbsent},
    {"USE_OPENSHMEM", kFlag, "false", "OpenSHMEM calls are not traced", kAbsent},
    {"USE_AINIC", kFlag, "false", "AI NICs are not read; NETWORK_INTERFACE is", kAbsent},
    {"USE_HIPFILE", kFlag, "false", "hipFile's counters are not read", kAbsent},
    {"USE_UNIFIED_MEMORY_PROFILING", kFlag, "false", "Trace page migrations", "advanced rocm"},
    {"USE_CODE_COVERAGE", kFlag, "false", "Coverage is chosen when a program is instrumented",
     kUnused},
    {"TRACE_THREAD_LOCKS", kFlag, "false", "Trace waits for pthread mutexes", kAdvanced},
    {"TRACE_THREAD_RW_LOCKS", kFlag, "false", "Trace waits for read-write locks", kAdvanced},
    {"TRACE_THREAD_SPIN_LOCKS", kFlag, "false", "Trace waits for spin locks", kAdvanced},
    {"TRACE_THREAD_UNCONTENDED", kFlag, "false",
     "For traced locks, also record unlocks, tries and calls that did not wait", kAdvanced},
    {"TRACE_THREAD_BARRIERS", kFlag, "true", "Trace pthread_barrier_wait", kAdvanced},
    {"TRACE_THREAD_JOIN", kFlag, "true", "Trace pthread_join", kAdvanced},
};

constexpr const char* kEventCategories =
    "host user python pthread kokkos mpi ompt rocm rocm_hip_api rocm_hsa_api rocm_marker_api "
    "rocm_kernel_dispatch rocm_memory_copy rocm_scratch_memory rocm_rccl rocm_rccl_api "
    "rocm_rocdecode_api rocm_rocjpeg_api sampling timer_sampling overflow_sampling "
    "process_sampling amd_smi";

constexpr SettingRow kWindows[] = {
    {"TRACE_DELAY", kReal, "0", "Seconds before collection starts"},
    {"TRACE_DURATION", kReal, "0", "Seconds of collection; 0 means to the end"},
    {"TRACE_PERIODS", kList, "", "Further windows, each DELAY:DURATION[:REPEAT[:CLOCK]]"},
    {"TRACE_PERIOD_CLOCK_ID", kText, "CLOCK_REALTIME", "The clock of windows: realtime or cputime"},
    {"SELECTED_REGIONS", kText, "",
     "Collect only while a range of one of these names is open; commas go between them"},
    {"ENABLE_CATEGORIES", kList, "", "Write only these kinds of event", kAdvanced,
     kEventCategories},
    {"DISABLE_CATEGORIES", kList, "", "Leave these kinds of event out", kAdvanced,
     kEventCategories},
};

constexpr SettingRow kPerfetto[] = {
    {"PERFETTO_BACKEND", kText, "inprocess", "Only inprocess works: no Perfetto daemon is used", "",
     "inprocess system all"},
    {"PERFETTO_BUFFER_SIZE_KB", kInteger, "1024000",
     "How much of each process's newest records ring_buffer keeps"},
    {"PERFETTO_FILL_POLICY", kText, "discard",
     "ring_buffer keeps the last stretch only; otherwise everything is kept, on disk", "",
     "discard fill ring_buffer"},
    {"PERFETTO_FILE", kText, "perfetto-trace.proto", "The timeline's file name", kAdvanced},
    {"PERFETTO_ANNOTATIONS", kFlag, "true", "Show arguments on slices", kAdvanced},
    {"PERFETTO_COMBINE_TRACES", kFlag, "false", "'waveprof convert' joins the ranks' captures",
     kUnused},
    {"TRACE_LEGACY", kFlag, "false", "The timeline is always made from the capture", kUnused},
    {"MERGE_PERFETTO_FILES", kFlag, "false", "cat joins the ranks' timelines", kUnused},
    {"PERFETTO_SHMEM_SIZE_HINT_KB", kInteger, "4096", "No Perfetto daemon is used", kUnused},
    {"PERFETTO_FLUSH_PERIOD_MS", kInteger, "10000", "Records are in a file at once", kUnused},
};

constexpr SettingRow kSampling[] = {
    {"SAMPLING_FREQ", kReal, "300", "Samples a second on each thread"},
    {"SAMPLING_DELAY", kReal, "0",
     "Seconds before a thread's first sample, on the sampler's clock"},
    {"SAMPLING_DURATION", kReal, "0", "Seconds of sampling after the delay; 0 means to the end"},
    {"SAMPLING_TIDS", kIndexes, "", "Threads to sample, from 0 in order of creation", kAdvanced},
    {"SAMPLING_TIMER", kText, "", "Turns SAMPLING_CPUTIME or SAMPLING_REALTIME on", kAdvanced},
    {"SAMPLING_CPUTIME", kFlag, "false", "Sample CPU time; on when no sampler is chosen",
     kAdvanced},
    {"SAMPLING_CPUTIME_FREQ", kReal, "-1", "The CPU-time sampler's own rate", kAdvanced},
    {"SAMPLING_CPUTIME_DELAY", kReal, "-1", "The CPU-time sampler's own delay", kAdvanced},
    {"SAMPLING_CPUTIME_TIDS", kIndexes, "", "The CPU-time sampler's own threads", kAdvanced},
    {"SAMPLING_CPUTIME_SIGNAL", kInteger, "27", "The sampler picks its signal", kUnused},
    {"SAMPLING_REALTIME", kFlag, "false", "Sample wall time, blocked threads too", kAdvanced},
    {"SAMPLING_REALTIME_FREQ", kReal, "-1", "The wall-time sampler's own rate", kAdvanced},
    {"SAMPLING_REALTIME_DELAY", kReal, "-1", "The wall-time sampler's own delay", kAdvanced},
    {"SAMPLING_REALTIME_TIDS", kIndexes, "", "The wall-time sampler's own threads", kAdvanced},
    {"SAMPLING_REALTIME_SIGNAL", kInteger, "34", "Blocked threads get no signal", kUnused},
    {"SAMPLING_OVERFLOW", kFlag, "false", "Sample on a CPU counter's events", kAdvanced},
    {"SAMPLING_OVERFLOW_EVENT", kText, "perf::PERF_COUNT_HW_CACHE_REFERENCES",
     "The counter for overflow sampling"},
    {"SAMPLING_OVERFLOW_FREQ", kReal, "-1", "Events between overflow samples; -1 is 100000",
     kAdvanced},
    {"SAMPLING_OVERFLOW_TIDS", kIndexes, "", "The overflow sampler's own threads", kAdvanced},
    {"SAMPLING_OVERFLOW_SIGNAL", kInteger, "35", "The sampler picks its signal", kUnused},
    {"SAMPLING_INCLUDE_INLINES", kFlag, "false", "Show inlined functions as frames", kAdvanced},
    {"SAMPLING_KEEP_INTERNAL", kFlag, "false", "Show the profiler's own frames", kAdvanced},
    {"SAMPLING_ALLOCATOR_SIZE", kInteger, "8", "Each thread writes its own samples", kUnused},
};

constexpr SettingRow kSeries[] = {
    {"PROCESS_SAMPLING_FREQ", kReal, "0", "Readings a second; 0 follows the stack sampler's rate"},
    {"PROCESS_SAMPLING_DELAY", kReal, "0", "Seconds before the first reading"},
    {"PROCESS_SAMPLING_DURATION", kReal, "-1",
     "Seconds of readings; 0 means to the end, and -1 follows the stack sampler"},
    {"CPU_FREQ_ENABLED", kFlag, "false",
     "Record CPU load, memory, faults, context switches and I/O"},
    {"SAMPLING_CPUS", kIndexes, "none", "CPUs whose frequency and load are recorded"},
    {"SAMPLING_GPUS", kIndexes, "all", "GPUs whose series are recorded", "amd_smi"},
    {"AMD_SMI_METRICS", kList, "busy temp power mem_usage clock", "The GPU series to record",
     "amd_smi",
     "all none busy temp power mem_usage clock gfx_clock mem_clock vcn_activity jpeg_activity xgmi "
     "pcie sdma_usage"},
    {"AMD_SMI_FREQ", kReal, "0", "GPU series follow PROCESS_SAMPLING_FREQ", kUnused},
    {"SAMPLING_AINICS", kText, "none", "AI NICs are not read", kUnused},
};

constexpr SettingRow kRocm[] = {
    {"ROCM_DOMAINS", kList, "hip_runtime_api marker_api kernel_dispatch memory_copy scratch_memory",
     "The GPU activity to trace; hip and hsa stand for CUDA's runtime and driver too", "",
     "hip_api hip_runtime_api hip_compiler_api hsa_api hsa_core_api hsa_amd_ext_api "
     "hsa_image_ext_api hsa_finalize_ext_api marker_api roctx kernel_dispatch memory_copy "
     "memory_allocation scratch_memory rccl_api rocdecode_api rocjpeg_api marker_core_range_api "
     "page_migration kfd_events kfd_page_fault kfd_page_migrate kfd_queue kfd_event_page_fault "
     "kfd_event_page_migrate kfd_event_queue kfd_event_unmap_from_gpu kfd_event_dropped_events "
     "hipfile_api rocshmem_api"},
    {"ROCM_EVENTS", kList, "", "GPU counters to read for each kernel", "hardware_counters"},
    {"ROCM_GROUP_BY_QUEUE", kFlag, "false", "Put GPU work on tracks by queue, not by stream"},
};

constexpr SettingRow kKokkos[] = {
    {"KOKKOSP_KERNEL_LOGGER", kFlag, "false", "Print each Kokkos event on stderr"},
    {"KOKKOSP_NAME_LENGTH_MAX", kInteger, "0", "Drop events with names this long; 0 keeps all"},
    {"KOKKOSP_PREFIX", kText, "", "Text to put before each Kokkos name"},
    {"KOKKOSP_DEEP_COPY", kFlag, "false", "Trace deep copies, with their bytes"},
};

constexpr SettingRow kCausal[] = {
    {"CAUSAL_BACKEND", kText, "auto", "What interrupts threads", "", "auto perf timer"},
    {"CAUSAL_MODE", kText, "function", "What an experiment speeds up", "", "function func line"},
    {"CAUSAL_DELAY", kReal, "0", "Seconds before the first experiment"},
    {"CAUSAL_DURATION", kReal, "0", "Seconds of experiments; 0 means to the end"},
    {"CAUSAL_RANDOM_SEED", kInteger, "0", "Seeds the choice of experiments; 0 picks a seed"},
    {"CAUSAL_END_TO_END", kFlag, "false", "One experiment lasts the whole run", kAdvanced},
    {"CAUSAL_FIXED_SPEEDUP", kList, "", "The speed-ups to try, in percent", kAdvanced},
    {"CAUSAL_FILE", kText, "experiments", "The results' file name, without a suffix", kAdvanced},
    {"CAUSAL_FILE_RESET", kFlag, "false", "Replace earlier results", kAdvanced},
    {"CAUSAL_BINARY_SCOPE", kText, "%MAIN%", "Patterns of the binaries to experiment on"},
    {"CAUSAL_SOURCE_SCOPE", kText, "", "Patterns of the files and lines to experiment on"},
    {"CAUSAL_FUNCTION_SCOPE", kText, "", "Patterns of the functions to experiment on"},
    {"CAUSAL_BINARY_EXCLUDE", kText, "", "Patterns of binaries to leave alone"},
    {"CAUSAL_SOURCE_EXCLUDE", kText, "", "Patterns of files and lines to leave alone"},
    {"CAUSAL_FUNCTION_EXCLUDE", kText, "", "Patterns of functions to leave alone"},
    {"CAUSAL_FUNCTION_EXCLUDE_DEFAULTS", kFlag, "true",
     "Leave the standard library's internal names alone", kAdvanced},
};

constexpr SettingRow kFiles[] = {
    {"OUTPUT_PATH", kText, "rocprofsys-%tag%-output", "The folder for results", kShared},
    {"OUTPUT_PREFIX", kText, "", "Text or folders to put before each file name", kShared},
    {"TIME_OUTPUT", kFlag, "true", "Put results in a subfolder named after the time", kShared},
    {"TIME_FORMAT", kText, "%F_%H.%M", "That subfolder's name, as for strftime", kAdvanced},
    {"FILE_OUTPUT", kFlag, "true", "Write profiles to files", kAdvanced},
    {"TEXT_OUTPUT", kFlag, "true", "Write profiles as text", kAdvanced},
    {"JSON_OUTPUT", kFlag, "true", "Write profiles as JSON, with a list of rows", kAdvanced},
    {"TREE_OUTPUT", kFlag, "true", "Add nested nodes to the JSON, for Hatchet", kAdvanced},
    {"COUT_OUTPUT", kFlag, "false", "Print profiles", kAdvanced},
    {"DIFF_OUTPUT", kFlag, "false", "Also write the change from an earlier profile", kAdvanced},
    {"INPUT_PATH", kText, "", "The folder of that earlier profile", kAdvanced},
    {"INPUT_PREFIX", kText, "", "The prefix of its file names", kAdvanced},
    {"INPUT_EXTENSIONS", kList, "json", "Earlier profiles are always read as JSON", kUnused},
};

constexpr SettingRow kOwnFiles[] = {
    {"USE_PID", kFlag, "true", "End file names with the rank, or else the process id"},
    {"TMPDIR", kText, "", "Record here, and move the capture to the results at the end", kAdvanced},
    {"RANK_FILTER_OUTPUT", kIndexes, "", "The ranks to record; the others run untouched"},
    {"RANK_FILTER_LOGS", kIndexes, "", "The ranks that print more than warnings"},
    {"RANK_FILTER_ID", kText, "", "The variable that holds the rank, for those two"},
    {"USE_TEMPORARY_FILES", kFlag, "true", "Records always go to files", kUnused},
};

constexpr SettingRow kFormat[] = {
    {"PRECISION", kInteger, "-1", "Decimals in text profiles; -1 leaves it to the component"},
    {"TIMING_PRECISION", kInteger, "6", "Decimals of times"},
    {"MEMORY_PRECISION", kInteger, "3", "Decimals of memory"},
    {"WIDTH", kInteger, "-1", "The least width of a number in text profiles"},
    {"TIMING_WIDTH", kInteger, "-1", "The least width of a time"},
    {"MEMORY_WIDTH", kInteger, "-1", "The least width of an amount of memory"},
    {"SCIENTIFIC", kFlag, "false", "Write numbers with an exponent"},
    {"TIMING_SCIENTIFIC", kFlag, "false", "Write times with an exponent"},
    {"MEMORY_SCIENTIFIC", kFlag, "false", "Write memory with an exponent"},
    {"TIMING_UNITS", kText, "sec", "The unit of times", "", "nsec usec msec sec ns us ms s"},
    {"MEMORY_UNITS", kText, "MB", "The unit of memory", "", "B KB MB GB KiB MiB GiB"},
    {"MAX_WIDTH", kInteger, "120", "The longest label in text profiles; 0 means no limit"},
};

constexpr SettingRow kComponents[] = {
    {"TIMEMORY_COMPONENTS", kList, "wall_clock", "What a profile measures for each region",
     kShared},
    {"PAPI_EVENTS", kList, "", "CPU counters, by PAPI preset or libpfm name, and net::: events",
     "rocprofsys hardware_counters"},
    {"GPU_PERF_COUNTERS", kList, "", "Any name turns on the fixed set of GPU counters over time",
     "advanced hardware_counters"},
    {"PAPI_MULTIPLEXING", kFlag, "false", "Counters share the hardware whenever needed", kUnused},
    {"COLLAPSE_THREADS", kFlag, "false", "Add up a process's threads in profiles", kAdvanced},
    {"COLLAPSE_PROCESSES", kFlag, "false", "Add up the processes in profiles", kAdvanced},
    {"NETWORK_INTERFACE", kText, "", "Record this interface's traffic", kAdvanced},
    {"CPU_AFFINITY", kFlag, "false", "The program's threads are never pinned", kUnused},
};

constexpr SettingRow kParallelism[] = {
    {"THREAD_POOL_SIZE", kInteger, "1", "The program gets no worker threads", kUnused},
    {"NUM_THREADS_HINT", kInteger, "1", "Nothing is allocated ahead for threads", kUnused},
};

constexpr SettingRow kDebugging[] = {
    {"CI", kFlag, "false", "Fail when a region was pushed and never popped"},
    {"CI_SKIP_PUSH_POP_CHECK", kFlag, "false", "Do without that check"},
    {"CI_TIMEOUT", kReal, "0", "The test runner's own limit applies", kUnused},
    {"DL_VERBOSE", kLevel, "0", "There is no loader shim", kUnused},
    {"MONOCHROME", kFlag, "false", "Messages have no colour", kUnused},
};

constexpr SettingSection kSections[] = {
    {"core timemory", kCore},
    {"backend rocprofsys", kBackend},
    {"trace profile perfetto timemory rocprofsys", kWindows},
    {"perfetto rocprofsys", kPerfetto},
    {"sampling rocprofsys", kSampling},
    {"process_sampling rocprofsys", kSeries},
    {"rocm rocprofsys", kRocm},
    {"kokkos advanced rocprofsys", kKokkos},
    {"causal rocprofsys", kCausal},
    {"io timemory", kFiles},
    {"io rocprofsys", kOwnFiles},
    {"format advanced timemory", kFormat},
    {"component timemory", kComponents},
    {"parallelism rocprofsys", kParallelism},
    {"debugging advanced rocprofsys", kDebugging},
};

}  // namespace

std::span<const SettingSection> setting_sections() {
  return kSections;
}

}  // namespace waveprof::compat
