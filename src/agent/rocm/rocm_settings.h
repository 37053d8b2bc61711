// Settings that only the ROCm collector has. See also agent/gpu/kernel_settings.h.
#pragma once

namespace waveprof::agent {

// The path of a YAML file of further counter definitions.
inline constexpr char kExtraCountersSetting[] = "WAVEPROF_EXTRA_COUNTERS";

// Turns thread trace on, with pairs of an sdk::TraceSetting's number and its value: "0=1,1=15".
inline constexpr char kThreadTraceSetting[] = "WAVEPROF_THREAD_TRACE";
// Counters that are sampled into the trace, each with its SIMD mask: "SQ_INSTS_VALU=15".
inline constexpr char kThreadTraceCountersSetting[] = "WAVEPROF_THREAD_TRACE_COUNTERS";
// GPU indices, with commas between; all GPUs without it.
inline constexpr char kThreadTraceGpusSetting[] = "WAVEPROF_THREAD_TRACE_GPUS";
// How many consecutive kernels one trace covers; each has its own without it.
inline constexpr char kThreadTraceKernelsSetting[] = "WAVEPROF_THREAD_TRACE_KERNELS";

}  // namespace waveprof::agent
