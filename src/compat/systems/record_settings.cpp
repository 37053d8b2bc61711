#include "compat/systems/record_settings.h"

#include "base/error.h"
#include "base/text.h"
#include "compat/systems/translate.h"

namespace waveprof::compat {
namespace {

// With these, a setting that nobody has set leaves `record` as it is.
constexpr std::pair<const char*, const char*> kRecordDefaults[] = {
    {"TRACE", "off"},       {"TRACE_THREAD_BARRIERS", "off"}, {"TRACE_THREAD_JOIN", "off"},
    {"USE_AMD_SMI", "off"}, {"PROCESS_SAMPLING_FREQ", "100"}, {"SAMPLING_INCLUDE_INLINES", "on"},
    {"OUTPUT_PATH", ""},    {"TIME_OUTPUT", "off"},           {"COUT_OUTPUT", "on"},
    {"CONFIG_FILE", ""},
};

}  // namespace

void RecordSettings::read_config(const std::vector<std::string>& files) {
  is_used_ = reads_config_ = true;
  settings_.set_config_files(files);
}

void RecordSettings::set(const std::string& assignment) {
  is_used_ = true;
  const size_t equals = assignment.find('=');
  if (equals == std::string::npos) fail_usage("expected NAME=VALUE, found '{}'", assignment);
  settings_.set(assignment.substr(0, equals), assignment.substr(equals + 1));
}

void RecordSettings::apply(launch::Plan& plan, SystemsOutputs& outputs) {
  if (!is_used_) return;
  for (const auto& [name, value] : kRecordDefaults) settings_.set_default(name, value);
  settings_.set_default("USE_PID", outputs.numbered ? "on" : "off");
  if (reads_config_) settings_.load();
  if (settings_.given("USE_ROCM") || settings_.given("ROCM_DOMAINS") ||
      settings_.given("ROCM_EVENTS")) {
    set_gpu_tracing(settings_, plan);
  }
  outputs = translate(settings_, output_place(settings_, plan.command), plan);
  outputs.call_graphs.wanted |= settings_.given("TIMEMORY_COMPONENTS");
  // The program has stdout.
  if (outputs.call_graphs.console != nullptr) outputs.call_graphs.console = stderr;
}

}  // namespace waveprof::compat
