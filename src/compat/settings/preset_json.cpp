#include "compat/settings/preset_json.h"

#include <fmt/core.h>

#include <algorithm>
#include <string_view>

#include "base/text.h"

namespace waveprof::compat {
namespace {

using Kind = JsonNode::Kind;

constexpr std::string_view kSections[] = {"tracing", "profiling", "sampling", "domains",
                                          "output",  "causal",    "advanced", "hardware_counters"};

// A path leaves out the last "enabled" or "value". Those with no setting say nothing by themselves.
constexpr std::pair<std::string_view, const char*> kPaths[] = {
    {"tracing", "TRACE"},
    {"tracing.legacy", "TRACE_LEGACY"},
    {"tracing.buffer_size_kb", "PERFETTO_BUFFER_SIZE_KB"},
    {"tracing.fill_policy", "PERFETTO_FILL_POLICY"},
    {"tracing.backend", "PERFETTO_BACKEND"},
    {"tracing.flush_period_ms", "PERFETTO_FLUSH_PERIOD_MS"},
    {"tracing.region", "SELECTED_REGIONS"},
    {"profiling", "PROFILE"},
    {"profiling.flat_profile", "FLAT_PROFILE"},
    {"sampling", "USE_SAMPLING"},
    {"sampling.timer", "SAMPLING_TIMER"},
    {"sampling.frequency_hz", "SAMPLING_FREQ"},
    {"sampling.delay_sec", "SAMPLING_DELAY"},
    {"sampling.duration_sec", "SAMPLING_DURATION"},
    {"sampling.cpus", "SAMPLING_CPUS"},
    {"sampling.gpus", "SAMPLING_GPUS"},
    {"sampling.ainics", "SAMPLING_AINICS"},
    {"sampling.overflow_event", "SAMPLING_OVERFLOW_EVENT"},
    {"domains.gpu", "USE_AMD_SMI"},
    {"domains.gpu.metrics", "AMD_SMI_METRICS"},
    {"domains.gpu.sampling_rate_hz", "AMD_SMI_FREQ"},
    {"domains.gpu.process_sampling", "USE_PROCESS_SAMPLING"},
    {"domains.gpu.process_sampling_freq", "PROCESS_SAMPLING_FREQ"},
    {"domains.gpu.process_sampling_duration", "PROCESS_SAMPLING_DURATION"},
    {"domains.gpu.ainic", "USE_AINIC"},
    {"domains.rocm", ""},
    {"domains.rocm.api_domains", "ROCM_DOMAINS"},
    {"domains.rocm.group_by_queue", "ROCM_GROUP_BY_QUEUE"},
    {"domains.cpu", ""},
    {"domains.cpu.cpu_freq_enabled", "CPU_FREQ_ENABLED"},
    {"domains.cpu.metrics.freq", "CPU_FREQ_ENABLED"},
    {"domains.parallel", ""},
    {"domains.parallel.runtimes.mpi", "USE_MPIP"},
    {"domains.parallel.runtimes.openmp", "USE_OMPT"},
    {"domains.parallel.runtimes.kokkos", "USE_KOKKOSP"},
    {"domains.parallel.runtimes.rccl", "USE_RCCLP"},
    {"domains.parallel.runtimes.shmem", "USE_OPENSHMEM"},
    {"domains.parallel.runtimes.ucx", "USE_UCX"},
    {"output.path", "OUTPUT_PATH"},
    {"output.time_output", "TIME_OUTPUT"},
    {"output.file_output", "FILE_OUTPUT"},
    {"output.rocpd_output", "USE_ROCPD"},
    {"output.use_pid", "USE_PID"},
    {"causal", "USE_CAUSAL"},
    {"causal.mode", "CAUSAL_MODE"},
    {"causal.backend", "CAUSAL_BACKEND"},
    {"causal.binary_scope", "CAUSAL_BINARY_SCOPE"},
    {"causal.binary_exclude", "CAUSAL_BINARY_EXCLUDE"},
    {"causal.function_scope", "CAUSAL_FUNCTION_SCOPE"},
    {"causal.function_exclude", "CAUSAL_FUNCTION_EXCLUDE"},
    {"causal.source_scope", "CAUSAL_SOURCE_SCOPE"},
    {"causal.source_exclude", "CAUSAL_SOURCE_EXCLUDE"},
    {"causal.end_to_end", "CAUSAL_END_TO_END"},
    {"causal.delay_sec", "CAUSAL_DELAY"},
    {"causal.duration_sec", "CAUSAL_DURATION"},
    {"causal.random_seed", "CAUSAL_RANDOM_SEED"},
    {"hardware_counters", ""},
    {"hardware_counters.rocm_events", "ROCM_EVENTS"},
    {"hardware_counters.papi_events", "PAPI_EVENTS"},
    {"hardware_counters.papi_multiplexing", "PAPI_MULTIPLEXING"},
    {"advanced.cpu_affinity", "CPU_AFFINITY"},
    {"advanced.collapse_threads", "COLLAPSE_THREADS"},
    {"advanced.max_depth", "MAX_DEPTH"},
    {"advanced.trace_delay_sec", "TRACE_DELAY"},
    {"advanced.trace_duration_sec", "TRACE_DURATION"},
    {"advanced.verbose", "VERBOSE"},
    {"advanced.debug", "DEBUG"},
    {"advanced.timemory_components", "TIMEMORY_COMPONENTS"},
    {"advanced.network_interface", "NETWORK_INTERFACE"},
    {"advanced.trace_periods", "TRACE_PERIODS"},
    {"advanced.trace_period_clock_id", "TRACE_PERIOD_CLOCK_ID"},
};

// These are lists, written as an object with a switch for each word.
bool is_word_set(std::string_view path) {
  return path == "domains.gpu.metrics" || path == "domains.rocm.api_domains";
}

bool is_remark(std::string_view key) {
  return key == "metadata" || key == "description" || key == "$schema";
}

bool is_switched(const JsonNode& node, bool on) {
  return parse_boolean(node.text) == on ||
         std::ranges::any_of(node.children, [on](const JsonNode& child) {
           return std::string_view(child.key) == "enabled" && parse_boolean(child.text) == on;
         });
}

std::string value_of(const JsonNode& node) {
  std::vector<std::string> words;
  for (const JsonNode& child : node.children) {
    if (node.kind == Kind::kArray) words.push_back(child.text);
    if (node.kind == Kind::kObject && is_switched(child, true)) words.emplace_back(child.key);
  }
  return node.kind == Kind::kScalar ? node.text : join(words, ",");
}

void add_entry(const JsonNode& node, const std::string& path, std::vector<PresetEntry>& entries) {
  const auto* known = std::ranges::find(kPaths, path, [](const auto& row) { return row.first; });
  const std::string setting = known == std::end(kPaths) ? path : known->second;
  const std::string value = value_of(node);
  if (setting.empty() || (node.kind != Kind::kScalar && value.empty())) return;
  std::erase_if(entries, [&](const PresetEntry& entry) { return entry.setting == setting; });
  entries.push_back({setting, value, node.key});
}

void add_entries(const JsonNode& node, const std::string& path, std::vector<PresetEntry>& entries) {
  if (node.kind != Kind::kObject || is_word_set(path)) return add_entry(node, path, entries);
  if (path == "hardware_counters" && is_switched(node, false)) return;
  for (const JsonNode& member : node.children) {
    const std::string key = member.key;
    if (key == "enabled" || key == "value") {
      add_entry(member, path, entries);
    } else if (!is_remark(key)) {
      add_entries(member, path.empty() ? key : fmt::format("{}.{}", path, key), entries);
    }
  }
}

}  // namespace

bool is_preset(const JsonNode& root) {
  return std::ranges::any_of(root.children, [](const JsonNode& member) {
    return member.kind == Kind::kObject && std::ranges::count(kSections, member.key) > 0;
  });
}

std::vector<PresetEntry> preset_entries(const JsonNode& root) {
  std::vector<PresetEntry> entries;
  add_entries(root, "", entries);
  return entries;
}

}  // namespace waveprof::compat
