// The names of environment variables. Each is spelled here only, so that the code that sets one and
// the code that reads it cannot disagree.
#pragma once

namespace waveprof::variable {

// The agent keeps the variables that start with this.
inline constexpr char kOwnPrefix[] = "WAVEPROF_";

// Set by users, and described in the manual.
inline constexpr char kRank[] = "WAVEPROF_RANK";
inline constexpr char kWorldSize[] = "WAVEPROF_WORLD_SIZE";
inline constexpr char kDebugPath[] = "WAVEPROF_DEBUG_PATH";
inline constexpr char kLlvm[] = "WAVEPROF_LLVM";
inline constexpr char kCuptiLibrary[] = "WAVEPROF_CUPTI_LIBRARY";
inline constexpr char kSystemRoot[] = "WAVEPROF_SYSTEM_ROOT";

// The rest are how the launcher instructs the agent, and are no interface. These identify the run.
inline constexpr char kFolder[] = "WAVEPROF_FOLDER";
inline constexpr char kLaunch[] = "WAVEPROF_LAUNCH";
inline constexpr char kLaunchFile[] = "WAVEPROF_LAUNCH_FILE";
inline constexpr char kLaunchHost[] = "WAVEPROF_LAUNCH_HOST";
inline constexpr char kLaunchTicks[] = "WAVEPROF_LAUNCH_TICKS";
inline constexpr char kLaunchNs[] = "WAVEPROF_LAUNCH_NS";
inline constexpr char kUseCounter[] = "WAVEPROF_USE_COUNTER";
inline constexpr char kPass[] = "WAVEPROF_PASS";
inline constexpr char kNoticeBoard[] = "WAVEPROF_NOTICE_BOARD";  // see capture/notice_board.h

// When to collect.
inline constexpr char kSelectedRegions[] = "WAVEPROF_SELECTED_REGIONS";
inline constexpr char kCountRegionReferences[] = "WAVEPROF_COUNT_REGION_REFERENCES";
// The ranges in which alone to collect, with commas between.
inline constexpr char kRegionNames[] = "WAVEPROF_REGION_NAMES";
inline constexpr char kRingBytes[] = "WAVEPROF_RING_BYTES";
inline constexpr char kPeriods[] = "WAVEPROF_PERIODS";  // "delay:length:repeats,..."
inline constexpr char kLeavesAfterPeriods[] = "WAVEPROF_LEAVES_AFTER_PERIODS";

// What to trace, each 1 or 0.
inline constexpr char kRanges[] = "WAVEPROF_RANGES";
inline constexpr char kKernels[] = "WAVEPROF_KERNELS";
inline constexpr char kCopies[] = "WAVEPROF_COPIES";
inline constexpr char kAllocations[] = "WAVEPROF_ALLOCATIONS";
inline constexpr char kRuntimeApi[] = "WAVEPROF_RUNTIME_API";
inline constexpr char kDriverApi[] = "WAVEPROF_DRIVER_API";
inline constexpr char kOperators[] = "WAVEPROF_OPERATORS";
inline constexpr char kEveryOperator[] = "WAVEPROF_EVERY_OPERATOR";
inline constexpr char kTensorMemory[] = "WAVEPROF_TENSOR_MEMORY";
inline constexpr char kPageMigrations[] = "WAVEPROF_PAGE_MIGRATIONS";
inline constexpr char kScratch[] = "WAVEPROF_SCRATCH";
inline constexpr char kHipCompilerApi[] = "WAVEPROF_HIP_COMPILER_API";
inline constexpr char kHsaCoreApi[] = "WAVEPROF_HSA_CORE_API";
inline constexpr char kHsaAmdApi[] = "WAVEPROF_HSA_AMD_API";
inline constexpr char kHsaImageApi[] = "WAVEPROF_HSA_IMAGE_API";
inline constexpr char kHsaFinalizerApi[] = "WAVEPROF_HSA_FINALIZER_API";
inline constexpr char kRcclApi[] = "WAVEPROF_RCCL_API";
inline constexpr char kRocDecodeApi[] = "WAVEPROF_ROCDECODE_API";
inline constexpr char kRocJpegApi[] = "WAVEPROF_ROCJPEG_API";

// Sets of counters: "a,b;c,d". With several sets, dispatches take turns.
inline constexpr char kCounters[] = "WAVEPROF_COUNTERS";
// Whose dispatches take turns: "kernel", "kernel_launch_params", or a number N for all of a
// process's, N at a time.
inline constexpr char kCounterRotation[] = "WAVEPROF_COUNTER_ROTATION";
// The path of a YAML file of further AMD counters.
inline constexpr char kExtraCounters[] = "WAVEPROF_EXTRA_COUNTERS";
// "none" leaves NVIDIA's L2 cache as it is before each kernel.
inline constexpr char kCacheControl[] = "WAVEPROF_CACHE_CONTROL";
// POSIX extended patterns that are searched for in the demangled name.
inline constexpr char kKernelInclude[] = "WAVEPROF_KERNEL_INCLUDE";
inline constexpr char kKernelExclude[] = "WAVEPROF_KERNEL_EXCLUDE";
// Which dispatches of each kernel, from 1 and inclusive: "1-1,5-8".
inline constexpr char kKernelIterations[] = "WAVEPROF_KERNEL_ITERATIONS";
// "stochastic" or "host_trap"; PC sampling is off without it.
inline constexpr char kPcSampling[] = "WAVEPROF_PC_SAMPLING";
inline constexpr char kPcSamplingUnit[] = "WAVEPROF_PC_SAMPLING_UNIT";
inline constexpr char kPcSamplingInterval[] = "WAVEPROF_PC_SAMPLING_INTERVAL";

// Turns thread trace on, with pairs of an sdk::TraceSetting's number and its value: "0=1,1=15".
inline constexpr char kThreadTrace[] = "WAVEPROF_THREAD_TRACE";
// Counters that are sampled into the trace, each with its SIMD mask: "SQ_INSTS_VALU=15".
inline constexpr char kThreadTraceCounters[] = "WAVEPROF_THREAD_TRACE_COUNTERS";
// GPU indices, with commas between; all GPUs without it.
inline constexpr char kThreadTraceGpus[] = "WAVEPROF_THREAD_TRACE_GPUS";
// How many consecutive kernels one trace covers; each has its own without it.
inline constexpr char kThreadTraceKernels[] = "WAVEPROF_THREAD_TRACE_KERNELS";

// Runtimes.
inline constexpr char kRankPreload[] =
    "WAVEPROF_RANK_PRELOAD";  // the MPI wrappers, for mpirun's ranks
inline constexpr char kKokkosPrefix[] = "WAVEPROF_KOKKOS_PREFIX";
inline constexpr char kKokkosNameLimit[] = "WAVEPROF_KOKKOS_NAME_LIMIT";
inline constexpr char kKokkosKernelLogger[] = "WAVEPROF_KOKKOS_KERNEL_LOGGER";
inline constexpr char kKokkosDeepCopy[] = "WAVEPROF_KOKKOS_DEEP_COPY";
inline constexpr char kPthreadLocks[] = "WAVEPROF_PTHREAD_LOCKS";
inline constexpr char kPthreadRwLocks[] = "WAVEPROF_PTHREAD_RW_LOCKS";
inline constexpr char kPthreadSpinLocks[] = "WAVEPROF_PTHREAD_SPIN_LOCKS";
inline constexpr char kPthreadUncontended[] = "WAVEPROF_PTHREAD_UNCONTENDED";
inline constexpr char kPthreadBarriers[] = "WAVEPROF_PTHREAD_BARRIERS";
inline constexpr char kPthreadJoin[] = "WAVEPROF_PTHREAD_JOIN";

// What is read where regions begin and end: a bit for each model::HostQuantity, and CPU counters,
// whose variables end in their number.
inline constexpr char kRegionQuantities[] = "WAVEPROF_REGION_QUANTITIES";
inline constexpr char kRegionCounter[] = "WAVEPROF_REGION_COUNTER_";

// Probes and causal experiments.
inline constexpr char kProbeSocket[] = "WAVEPROF_PROBE_SOCKET";
inline constexpr char kProbeLibraries[] = "WAVEPROF_PROBE_LIBRARIES";
inline constexpr char kProbeInit[] = "WAVEPROF_PROBE_INIT";
inline constexpr char kProbeFini[] = "WAVEPROF_PROBE_FINI";
inline constexpr char kCausalBoard[] = "WAVEPROF_CAUSAL_BOARD";
inline constexpr char kCausalPeriodNs[] = "WAVEPROF_CAUSAL_PERIOD_NS";
inline constexpr char kCausalTicksOnly[] = "WAVEPROF_CAUSAL_TICKS_ONLY";

// Read by the modules in python/.
inline constexpr char kPythonConfig[] = "WAVEPROF_PYTHON_CONFIG";
inline constexpr char kPythonTrace[] = "WAVEPROF_PYTHON_TRACE";
inline constexpr char kPythonSetup[] = "WAVEPROF_PYTHON_SETUP";

// Other programs' variables, where more than one place needs the name.
inline constexpr char kPath[] = "PATH";
inline constexpr char kHome[] = "HOME";
inline constexpr char kTmpdir[] = "TMPDIR";
inline constexpr char kLdPreload[] = "LD_PRELOAD";
inline constexpr char kLdLibraryPath[] = "LD_LIBRARY_PATH";
inline constexpr char kPythonPath[] = "PYTHONPATH";
inline constexpr char kXdgCacheHome[] = "XDG_CACHE_HOME";
inline constexpr char kSlurmJobId[] = "SLURM_JOB_ID";
inline constexpr char kSlurmRank[] = "SLURM_PROCID";
inline constexpr char kSlurmStepId[] = "SLURM_STEP_ID";
inline constexpr char kOpenMpiSize[] = "OMPI_COMM_WORLD_SIZE";
inline constexpr char kPmiSize[] = "PMI_SIZE";
inline constexpr char kKokkosToolsLibs[] = "KOKKOS_TOOLS_LIBS";
inline constexpr char kCudaHome[] = "CUDA_HOME";
inline constexpr char kCudaPath[] = "CUDA_PATH";
inline constexpr char kCudaInjection[] = "CUDA_INJECTION64_PATH";
inline constexpr char kNvtxInjection[] = "NVTX_INJECTION64_PATH";
inline constexpr char kCudaVisibleDevices[] = "CUDA_VISIBLE_DEVICES";
inline constexpr char kRocrVisibleDevices[] = "ROCR_VISIBLE_DEVICES";
inline constexpr char kRocmPath[] = "ROCM_PATH";
inline constexpr char kRocmToolLibraries[] = "ROCP_TOOL_LIBRARIES";
inline constexpr char kPcSamplingBeta[] = "ROCPROFILER_PC_SAMPLING_BETA_ENABLED";
inline constexpr char kRocprof[] = "ROCPROF";
inline constexpr char kRocprofOutputPath[] = "ROCPROF_OUTPUT_PATH";
inline constexpr char kRocprofOutputFileName[] = "ROCPROF_OUTPUT_FILE_NAME";
inline constexpr char kRocprofOutputFormat[] = "ROCPROF_OUTPUT_FORMAT";
inline constexpr char kRocprofPcSamplingMethod[] = "ROCPROF_PC_SAMPLING_METHOD";
inline constexpr char kRocprofAttachLibrary[] = "ROCPROF_ATTACH_LIBRARY";
inline constexpr char kRocprofAttachToolLibrary[] = "ROCPROF_ATTACH_TOOL_LIBRARY";
inline constexpr char kRocprofAttachSync[] = "ROCPROF_ATTACH_OUTPUT_GENERATION_SYNC";

}  // namespace waveprof::variable
