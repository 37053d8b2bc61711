#include "compat/systems/run_flags.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace waveprof::compat {
namespace {

using Words = Options::Words;

constexpr std::pair<const char*, const char*> kBackends[] = {
    {"kokkosp", "USE_KOKKOSP"},
    {"mpip", "USE_MPIP"},
    {"ompt", "USE_OMPT"},
    {"rcclp", "USE_RCCLP"},
    {"amd-smi", "USE_AMD_SMI"},
    {"rocm", "USE_ROCM"},
    {"mutex-locks", "TRACE_THREAD_LOCKS"},
    {"spin-locks", "TRACE_THREAD_SPIN_LOCKS"},
    {"rw-locks", "TRACE_THREAD_RW_LOCKS"},
};

// The words of releases before 1.0. Where there is no new one, nothing needs turning on.
constexpr std::pair<const char*, const char*> kOldBackends[] = {
    {"roctracer", "rocm"}, {"rocm-smi", "amd-smi"}, {"roctx", ""}, {"rocprofiler", ""}};

bool has(const Words& words, std::string_view word) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

const char* on_or_off(bool on) {
  return on ? "on" : "off";
}

// The long name takes an optional value. The letter takes none, so that -TPHD is four flags.
void add_switch(Options& options, char letter, const char* name, std::optional<bool>& value,
                const char* help) {
  options.toggle(name, value, fmt::format("(-{}) {}", letter, help));
  const auto turn_on = [&value](const Words&) { value = true; };
  options.each(fmt::format("-{}", letter), 0, 0, turn_on, help).hidden();
}

}  // namespace

void RunFlags::declare(Options& options, bool is_sample) {
  SettingFlags flags(options, settings_);
  options.group("[DEBUG OPTIONS]");
  flags.add("--monochrome", "MONOCHROME");
  flags.add("--debug", "DEBUG");
  flags.add("-v,--verbose", "VERBOSE");
  flags.add("--log-level", "LOG_LEVEL");
  declare_general(options, flags);
  presets.declare(options, settings_);

  options.group("[BACKEND OPTIONS]");
  Words backends{"all"};
  for (const auto& [word, setting] : kBackends) backends.emplace_back(word);
  for (const auto& [word, new_word] : kOldBackends) backends.emplace_back(word);
  options.list("-I,--include", included_, "Turn these on").choices(backends);
  options.list("-E,--exclude", excluded_, "Turn these off").choices(backends);

  declare_tracing(options, flags);
  declare_sampling(options, flags, is_sample);

  options.group("[HARDWARE COUNTER OPTIONS]");
  flags.add("-C,--cpu-events", "PAPI_EVENTS");
  flags.add("-G,--gpu-events", "ROCM_EVENTS");
  options.group("[MISCELLANEOUS OPTIONS]");
  flags.add("-i,--inlines", "SAMPLING_INCLUDE_INLINES");
  options.value("--hsa-interrupt", hsa_interrupt, "Sets HSA_ENABLE_INTERRUPT").choices({"0", "1"});
  options.group("[EXECUTION OPTIONS]");
  options
      .value("-l,--launcher", launcher,
             "The command is a launcher such as mpirun: record from its first word that matches")
      .label("REGEX");
  options.toggle("--fork", fork_, "No effect. The command always runs as a child");
  flags.add_generated();
  if (is_sample) settings_.set("USE_SAMPLING", "on");
}

void RunFlags::declare_general(Options& options, SettingFlags& flags) {
  options.group("[GENERAL OPTIONS]");
  options.list("-c,--config", config_files_, "Config files: text, JSON or XML").label("FILE");
  flags
      .add_positional("-o,--output", 1, {"OUTPUT_PATH", "OUTPUT_PREFIX"}, {},
                      "The folder for results, and a prefix for their names")
      .label("PATH [PREFIX]");
  add_switch(options, 'T', "--trace", trace_, "Write a Perfetto timeline (the default)");
  add_switch(options, 'P', "--profile", call_graphs_, "Write call-tree profiles");
  add_switch(options, 'F', "--flat-profile", flat_graphs_, "Write flat profiles");
  flags.note_taken("--trace,--profile,--flat-profile");
  const auto formats = [this](const Words& words) {
    has_output_formats_ = true;
    choose_output_formats(words, settings_);
  };
  options.each("--output-format", 1, Options::kUnlimited, formats, "Write these and no others")
      .label("{proto,pftrace,rocpd,json,text}");
  const auto sample = [this](const Words& clocks) {
    settings_.set("USE_SAMPLING", "on");
    for (const std::string& clock : clocks) settings_.set("SAMPLING_" + clock, "on");
  };
  options.each("-S,--sample", 0, 2, sample, "Sample call stacks, on these clocks")
      .choices({"cputime", "realtime"});
  add_switch(options, 'H', "--host", host_, "Record CPU load, memory, faults, switches and I/O");
  add_switch(options, 'D', "--device", device_, "Record GPU load, power, clocks and memory");
  options.value("-w,--wait", wait_, "Start tracing and sampling this late").label("SECONDS");
  options.value("-d,--duration", duration_, "Trace and sample this long").label("SECONDS");
  flags.add("--periods", "TRACE_PERIODS");
  flags.add("--selected-regions", "SELECTED_REGIONS").label("NAME,...");
}

void RunFlags::declare_tracing(Options& options, SettingFlags& flags) {
  options.group("[TRACING OPTIONS]");
  flags.add("-L,--trace-legacy", "TRACE_LEGACY");
  flags.add("--trace-file", "PERFETTO_FILE");
  flags.add("--trace-buffer-size", "PERFETTO_BUFFER_SIZE_KB").label("KB");
  flags.add("--trace-fill-policy", "PERFETTO_FILL_POLICY");
  flags.add("--trace-wait", "TRACE_DELAY");
  flags.add("--trace-duration", "TRACE_DURATION");
  flags.add("--trace-periods", "TRACE_PERIODS");
  flags.add("--trace-clock-id", "TRACE_PERIOD_CLOCK_ID");

  options.group("[PROFILE OPTIONS]");
  const auto formats = [this](const Words& words) {
    settings_.set("TEXT_OUTPUT", on_or_off(has(words, "text")));
    settings_.set("JSON_OUTPUT", on_or_off(has(words, "json")));
    settings_.set("TREE_OUTPUT", on_or_off(has(words, "json")));
    settings_.set("COUT_OUTPUT", on_or_off(has(words, "console")));
  };
  options.each("--profile-format", 1, 3, formats, "Where profiles go")
      .choices({"text", "json", "console"});
  flags
      .add_positional("--profile-diff", 1, {"INPUT_PATH", "INPUT_PREFIX"}, {"DIFF_OUTPUT"},
                      "Also write the change from the JSON profiles in this folder")
      .label("PATH [PREFIX]");

  options.group("[HOST/DEVICE (PROCESS SAMPLING) OPTIONS]");
  flags.add("--process-freq", "PROCESS_SAMPLING_FREQ");
  flags.add("--process-wait", "PROCESS_SAMPLING_DELAY");
  flags.add("--process-duration", "PROCESS_SAMPLING_DURATION");
  flags.add("--cpus", "SAMPLING_CPUS");
  flags.add("--gpus", "SAMPLING_GPUS");
}

void RunFlags::declare_sampling(Options& options, SettingFlags& flags, bool is_sample) {
  // rocprof-sys-sample has shorter names for three flags.
  const auto names = [is_sample](const std::string& all, const std::string& shorter) {
    return is_sample ? all + "," + shorter : all;
  };
  options.group("[GENERAL SAMPLING OPTIONS]");
  flags.add(names("-f,--sampling-freq", "--freq"), "SAMPLING_FREQ");
  flags.add("-t,--tids", "SAMPLING_TIDS");
  flags.add("--sampling-wait", "SAMPLING_DELAY");
  flags.add("--sampling-duration", "SAMPLING_DURATION");

  options.group("[SAMPLING TIMER OPTIONS]");
  for (const auto& [clock, help] :
       {std::pair("cputime", "Sample each thread's CPU time"),
        {"realtime", "Sample wall time, which shows where threads block"}}) {
    const std::string sampler = "SAMPLING_" + to_upper(clock);
    flags
        .add_positional(names(std::string("--sample-") + clock, std::string("--") + clock), 0,
                        {sampler + "_FREQ", sampler + "_DELAY", sampler + "_TIDS"},
                        {"USE_SAMPLING", sampler}, help)
        .label("[HZ [DELAY [THREADS]]]");
  }
  flags
      .add_positional(
          "--sample-overflow", 0,
          {"SAMPLING_OVERFLOW_EVENT", "SAMPLING_OVERFLOW_FREQ", "SAMPLING_OVERFLOW_TIDS"},
          {"USE_SAMPLING", "SAMPLING_OVERFLOW"},
          "Sample once in every PERIOD of a counter's events")
      .label("[EVENT [PERIOD [THREADS]]]");
}

// A general flag yields to a specific one, wherever that stands on the command line.
void RunFlags::set_unless_flagged(const Words& names, const std::string& value) {
  for (const std::string& name : names) {
    if (settings_.origin(name) != Settings::Origin::kFlag) settings_.set(name, value);
  }
}

void RunFlags::apply_backends() {
  for (const auto& [word, new_word] : kOldBackends) {
    if (has(included_, word)) included_.emplace_back(new_word);
    if (has(excluded_, word)) excluded_.emplace_back(new_word);
  }
  for (const auto& [word, setting] : kBackends) {
    if (has(included_, word) || has(excluded_, word)) {
      set_unless_flagged({setting}, on_or_off(!has(excluded_, word)));
    } else if (has(included_, "all") || has(excluded_, "all")) {
      set_unless_flagged({setting}, on_or_off(!has(excluded_, "all")));
    }
  }
}

Settings RunFlags::load() {
  settings_.set_config_files(config_files_);
  try {
    if (wait_) set_unless_flagged({"TRACE_DELAY", "SAMPLING_DELAY"}, *wait_);
    if (duration_) set_unless_flagged({"TRACE_DURATION", "SAMPLING_DURATION"}, *duration_);
  } catch (const UsageError& error) {
    fail_usage("--wait and --duration take seconds: {}", error.what());
  }
  if (call_graphs_ == true && flat_graphs_ == true)
    fail_usage("give --profile or --flat-profile, not both");
  if (has_output_formats_ && (trace_ || call_graphs_ || flat_graphs_))
    fail_usage("give --output-format, or --trace, --profile and --flat-profile, not both");
  if (call_graphs_ && settings_.origin("FLAT_PROFILE") == Settings::Origin::kPreset)
    settings_.set("FLAT_PROFILE", "off");
  if (trace_) settings_.set("TRACE", on_or_off(*trace_));
  if (call_graphs_) settings_.set("PROFILE", on_or_off(*call_graphs_));
  if (flat_graphs_) settings_.set("FLAT_PROFILE", on_or_off(*flat_graphs_));
  if (flat_graphs_ == true) settings_.set("PROFILE", "on");
  apply_backends();
  if (host_) set_unless_flagged({"CPU_FREQ_ENABLED"}, on_or_off(*host_));
  if (device_) set_unless_flagged({"USE_AMD_SMI"}, on_or_off(*device_));
  if (host_ == true || device_ == true) set_unless_flagged({"USE_PROCESS_SAMPLING"}, "on");
  const bool shapes_graphs = settings_.given("COUT_OUTPUT") || settings_.given("DIFF_OUTPUT");
  settings_.load();
  if (shapes_graphs && !settings_.flag("PROFILE") && !settings_.flag("FLAT_PROFILE")) {
    fail_usage("--profile-format and --profile-diff need --profile or --flat-profile");
  }
  return settings_;
}

}  // namespace waveprof::compat
