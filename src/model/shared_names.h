// Names that a collector writes and the analysis looks for.
#pragma once

#include <string_view>

namespace waveprof::model {

// A series of a process with GPU work: 0 where collection pauses, and 1 where it resumes.
inline constexpr std::string_view kCollectingSeries = "gpu_collection";
// The same for a process that pauses and resumes by its own calls or a schedule, GPU or not.
inline constexpr std::string_view kOwnCollectingSeries = "collection";
// Series of the time that a thread spent in the agent's hooks since its last point.
inline constexpr std::string_view kOwnTimeInOperators = "profiler_time_in_operators";
inline constexpr std::string_view kOwnTimeInCudaCalls = "profiler_time_in_cuda_calls";
// A range that a monitor adds: a step that took far longer than its `value`, the usual time.
inline constexpr std::string_view kLateStep = "[late step]";
// An attribute of the process that a launcher started: its command, quoted for a shell.
inline constexpr std::string_view kShellCommand = "shell_command";
// A loss counter.
inline constexpr std::string_view kUnseenMigration = "managed_allocations_without_page_migration";
// A loss: the GPU may have been busy with kernels that it launched itself.
inline constexpr std::string_view kUnseenGraphs = "graphs_whose_launches_by_the_gpu_are_missing";
// A loss: these kernels ran, but are not in the capture.
inline constexpr std::string_view kKernelsWithoutCounters = "kernels_without_counters";

}  // namespace waveprof::model
