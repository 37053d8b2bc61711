// The settings by which the launcher tells a GPU collector what to measure inside kernels.
#pragma once

namespace waveprof::agent {

// Sets of counters: "a,b;c,d". With several sets, dispatches take turns.
inline constexpr char kCountersSetting[] = "WAVEPROF_COUNTERS";
// Whose dispatches take turns: "kernel", "kernel_launch_params", or a number N for all of a
// process's, N at a time.
inline constexpr char kRotationSetting[] = "WAVEPROF_COUNTER_ROTATION";

// POSIX extended patterns that are searched for in the demangled name.
inline constexpr char kKernelIncludeSetting[] = "WAVEPROF_KERNEL_INCLUDE";
inline constexpr char kKernelExcludeSetting[] = "WAVEPROF_KERNEL_EXCLUDE";
// Which dispatches of each kernel, from 1 and inclusive: "1-1,5-8".
inline constexpr char kKernelIterationsSetting[] = "WAVEPROF_KERNEL_ITERATIONS";

// "stochastic" or "host_trap"; PC sampling is off without it.
inline constexpr char kPcSamplingSetting[] = "WAVEPROF_PC_SAMPLING";
inline constexpr char kPcSamplingUnitSetting[] = "WAVEPROF_PC_SAMPLING_UNIT";
inline constexpr char kPcSamplingIntervalSetting[] = "WAVEPROF_PC_SAMPLING_INTERVAL";

}  // namespace waveprof::agent
