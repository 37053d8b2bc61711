#include "compat/systems/preset_flags.h"

#include <algorithm>
#include <set>
#include <span>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "compat/settings/config_file.h"
#include "compat/systems/presets.h"

namespace waveprof::compat {
namespace {

using Words = Options::Words;

// Short words, with spaces between, and what they stand for.
using Spelling = std::pair<const char*, const char*>;

constexpr Spelling kGpuMetrics[] = {
    {"temperature", "temp"}, {"usage utilization", "busy"}, {"memory", "mem_usage"}};
constexpr Spelling kRocmDomains[] = {{"hip hip_runtime", "hip_runtime_api"},
                                     {"hip_compiler", "hip_compiler_api"},
                                     {"hsa", "hsa_api"},
                                     {"kernel kernels", "kernel_dispatch"},
                                     {"mem memory", "memory_copy"},
                                     {"scratch", "scratch_memory"},
                                     {"marker", "marker_api"},
                                     {"rccl", "rccl_api"}};
constexpr Spelling kRuntimes[] = {{"all mpi mpip", "USE_MPIP"},
                                  {"all openmp omp ompt", "USE_OMPT"},
                                  {"all kokkos kokkosp", "USE_KOKKOSP"},
                                  {"all rccl rcclp", "USE_RCCLP"}};
constexpr Spelling kFormats[] = {{"proto perfetto", "proto"}, {"txt", "text"}};

// The comma-separated words, each replaced by all that it stands for.
Words spelled_out(const Words& words, std::span<const Spelling> spellings) {
  Words result;
  const std::string text = to_lower(join(words, ","));
  for (const std::string_view word : split(text, ", ")) {
    const size_t before = result.size();
    for (const auto& [short_words, meaning] : spellings) {
      if (std::ranges::count(split(short_words, " "), word) > 0) result.emplace_back(meaning);
    }
    if (result.size() == before) result.emplace_back(word);
  }
  return result;
}

void declare_domains(Options& options, Settings& settings) {
  const auto gpu = [&settings](const Words& words) {
    settings.set("USE_AMD_SMI", "on");
    settings.set("USE_PROCESS_SAMPLING", "on");
    if (!words.empty()) settings.set("AMD_SMI_METRICS", join(spelled_out(words, kGpuMetrics), ","));
  };
  const auto rocm = [&settings](const Words& words) {
    settings.set("USE_ROCM", "on");
    settings.set("ROCM_DOMAINS", words.empty() ? find_setting("ROCM_DOMAINS")->initial
                                               : join(spelled_out(words, kRocmDomains), ","));
  };
  const auto cpu = [&settings](const Words& words) {
    settings.set("USE_SAMPLING", "on");
    settings.set("SAMPLING_FREQ", words.empty() ? "100" : words[0]);
  };
  const auto parallel = [&settings](const Words& words) {
    for (const std::string& name : spelled_out(words.empty() ? Words{"all"} : words, kRuntimes)) {
      if (!name.starts_with("USE_"))
        fail_usage("'{}' is not one of mpi, openmp, kokkos, rccl, all", name);
      settings.set(name, "on");
    }
  };
  options.group("[DOMAIN OPTIONS]");
  options.each("--gpu", 0, 1, gpu, "Record GPU series, such as temp,power").label("[LIST]");
  options.each("--rocm", 0, 1, rocm, "Trace GPU activity, such as hip,kernel").label("[LIST]");
  options.each("--cpu", 0, 1, cpu, "Sample call stacks [100]").label("[HZ]");
  options.each("--parallel", 0, 1, parallel, "Trace mpi, openmp, kokkos and rccl, or some of them")
      .label("[LIST]");
}

}  // namespace

void PresetFlags::declare(Options& options, Settings& settings) {
  options.group("[PRESET OPTIONS]");
  const auto apply = [&settings](const Words& words) { apply_preset(words[0], settings); };
  options.each("--preset", 1, 1, apply, "Start from this preset, or from this file").label("NAME");
  // Release 1.5 had a flag for each. The help would only repeat --list-presets.
  for (const std::string& name : built_in_preset_names()) {
    options.each("--" + name, 0, 0, [apply, name](const Words&) { apply({name}); }, "").hidden();
  }
  options.flag("--list-presets", lists_, "List the presets, and run nothing");
  options.value("--explain", explained_, "Print a preset's settings, and run nothing")
      .label("NAME");
  const auto set_export = [this](const Words& words) { export_path_ = join(words, ""); };
  options.each("--export-config", 0, 1, set_export, "Write the settings as JSON, and run nothing")
      .label("[FILE]");
  declare_domains(options, settings);
}

std::string PresetFlags::answer() const {
  if (lists_) return list_presets();
  return explained_.empty() ? "" : explain_preset(explained_);
}

void PresetFlags::export_config(const Settings& settings) const {
  std::vector<const Setting*> chosen;
  for (const Setting& setting : all_settings()) {
    if (setting.replaced_by.empty() && setting.name != "CONFIG_FILE" &&
        settings.given(setting.name)) {
      chosen.push_back(&setting);
    }
  }
  const std::string text = json_config({settings, chosen});
  const std::string path = export_path_.value_or("");
  path.empty() ? fmt::print("{}", text) : write_file(path, text);
}

void choose_output_formats(const Words& words, Settings& settings) {
  const Words listed = spelled_out(words, kFormats);
  std::set<std::string> formats(listed.begin(), listed.end());
  const auto take = [&formats](const char* format) { return formats.erase(format) > 0; };
  const bool proto = take("proto");
  const bool pftrace = take("pftrace");
  const bool rocpd = take("rocpd");
  const bool json = take("json");
  const bool text = take("text");
  if (!formats.empty())
    fail_usage("'{}' is not one of proto, pftrace, rocpd, json, text", *formats.begin());
  for (const auto& [name, on] : {std::pair("TRACE", proto || pftrace),
                                 {"USE_ROCPD", rocpd},
                                 {"PROFILE", json || text},
                                 {"JSON_OUTPUT", json},
                                 {"TREE_OUTPUT", json},
                                 {"TEXT_OUTPUT", text}}) {
    settings.set(name, on ? "on" : "off");
  }
  if (!json && !text) settings.set("FLAT_PROFILE", "off");
  if (pftrace) settings.set_by_preset("PERFETTO_FILE", "perfetto-trace.pftrace");
}

}  // namespace waveprof::compat
