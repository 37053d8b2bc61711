// Thread traces of AMD kernels, which are decoded when the program has ended.
#include "agent/gpu/kernel_settings.h"
#include "agent/rocm/rocm_settings.h"
#include "agent/rocm/sdk_types.h"
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "cli/record/flag_group.h"
#include "formats/input.h"
#include "formats/threadtrace/decoded_trace.h"
#include "launch/amd/amd_vendor.h"
#include "launch/amd/topology.h"

namespace waveprof::cli {
namespace {

using sdk::TraceSetting;

constexpr char kActivityCounters[] =
    "SQ_BUSY_CU_CYCLES SQ_VALU_MFMA_BUSY_CYCLES SQ_ACTIVE_INST_VALU SQ_ACTIVE_INST_LDS "
    "SQ_ACTIVE_INST_VMEM SQ_ACTIVE_INST_FLAT SQ_ACTIVE_INST_SCA SQ_ACTIVE_INST_MISC";

void check_range(const char* flag, uint64_t value, uint64_t least, uint64_t most) {
  if (value < least || value > most)
    fail_usage("{} takes {} to {}, not {}", flag, least, most, value);
}

// The traces and code of each process, by the start of their files' names.
std::map<std::string, formats::ThreadTraceInputs> find_traces(const std::string& folder) {
  std::map<std::string, formats::ThreadTraceInputs> by_process;
  for (const std::string& path : list_folder(folder)) {
    const std::string name = file_name(path);
    const size_t engine = name.rfind("_shader_engine_");
    if (engine == std::string::npos || !name.ends_with(".att")) continue;
    by_process[name.substr(0, name.rfind('_', engine - 1))].paths.push_back(path);
  }
  struct NoEvents : model::Sink {
    bool wants(model::Table table) const override { return table < model::Table::kSpans; }
  } sink;
  model::Catalog catalog;
  if (!by_process.empty()) formats::Inputs({folder}).read(catalog, sink);
  for (const model::CodeObject& code : catalog.all<model::CodeObject>()) {
    const std::string name = file_name(catalog[code.saved_as]);
    const auto inputs = by_process.find(name.substr(0, name.rfind("_gfx")));
    if (inputs == by_process.end()) continue;
    inputs->second.paths.push_back(join_path(folder, name));
    inputs->second.load_addresses[code.number] = code.load_delta;
  }
  return by_process;
}

class ThreadTraceFlags : public FlagGroup {
 public:
  void declare(Options& options, launch::Plan& /*plan*/, const std::string& /*amd_name*/) override {
    options.group("Thread trace (AMD)");
    options.toggle("--att,--advanced-thread-trace", enabled_,
                   "Trace every instruction of one compute unit, in each kernel's first dispatch");
    options.value("--att-target-cu", target_unit_, "The compute unit or WGP (default: 1)")
        .label("N");
    options
        .value("--att-simd-select", simds_,
               "A mask of SIMDs, or one's number on Radeon (default: 0xF)")
        .label("N");
    options.value("--att-shader-engine-mask", engines_, "Default: 0x1").label("MASK");
    options.value("--att-buffer-size", buffer_bytes_, "Shared by the engines (default: 384 MiB)")
        .label("BYTES");
    options.list("--att-gpu-index", gpus_, "Only these GPUs").label("N");
    options
        .value("--att-consecutive-kernels", consecutive_,
               "Let a trace run on for this many kernels")
        .label("N");
    options.toggle("--att-serialize-all", serialize_all_, "Run untraced kernels one at a time too");
    options.toggle("--att-no-detail", no_detail_,
                   "Trace waves, not instructions (SDKs after 1.0.0)");
    options
        .list("--att-perfcounters", counters_,
              "SQ counters to stream into the trace, as NAME or NAME:SIMD_MASK")
        .label("COUNTER");
    options.value("--att-perfcounter-ctrl", counter_period_, "Their period, 1 to 32").label("N");
    options.toggle("--att-perfcounter-target-only", target_only_,
                   "Count on the traced unit alone (SDKs after 1.0.0)");
    options
        .value("--att-activity", activity_period_, "Stream the activity counters, with this period")
        .label("N");
    options.each(
        "--att-library-path", 1, Options::kUnlimited, [](const Options::Words&) {},
        "No meaning here: the decoder is built in");
    for (const char* name : {"--att-no-intercept", "--att-resource-mode"}) {
      options
          .refused(name,
                   "thread traces always use the SDK's queue interception and default resources")
          .hidden();
    }
  }

  void prepare(launch::Plan& plan) override {
    if (!enabled_) return;
    if (launch::read_amd_gpus().empty()) {
      warn("no AMD GPU was found, so there will be no thread trace");
    } else if ((no_detail_ || target_only_) && launch::usable_sdk_version() == "1.0.0") {
      fail("{} needs a rocprofiler-sdk later than 1.0.0, which is installed",
           no_detail_ ? "--att-no-detail" : "--att-perfcounter-target-only");
    }
    if (consecutive_ > 0 && serialize_all_) {
      fail_usage("--att-consecutive-kernels cannot go with --att-serialize-all");
    }
    if (consecutive_ > 0 && (plan.selected_regions || plan.count_region_references)) {
      fail_usage("--att-consecutive-kernels cannot go with --selected-regions");
    }
    prepare_counters(plan);
    plan.environment[agent::kThreadTraceSetting] = parameters();
    plan.environment[agent::kThreadTraceGpusSetting] = join(gpus_, ",");
    plan.environment[agent::kThreadTraceKernelsSetting] = std::to_string(consecutive_);
    plan.environment.try_emplace(agent::kKernelIterationsSetting, "1");
  }

  // A trace that cannot be decoded now is still in the capture, for `waveprof decode`.
  void finished(const launch::Plan& plan) override {
    if (!enabled_) return;
    const std::map<std::string, formats::ThreadTraceInputs> by_process = find_traces(plan.folder);
    if (by_process.empty()) warn("no kernel was traced");
    for (const auto& [process, inputs] : by_process) {
      try {
        decode(inputs, by_process.size() == 1 ? plan.folder : join_path(plan.folder, process));
      } catch (const Error& error) {
        warn("{}; the thread traces stay in {}", error.what(), plan.folder);
      }
    }
  }

 private:
  void prepare_counters(launch::Plan& plan) {
    if (activity_period_ > 0) {
      if (!counters_.empty() || counter_period_ > 0)
        fail_usage("--att-activity chooses the counters and their period by itself");
      counters_ = {kActivityCounters};
      counter_period_ = activity_period_;
    }
    if (counters_.empty() != (counter_period_ == 0))
      fail_usage("--att-perfcounters and --att-perfcounter-ctrl go together");
    if (counters_.empty()) return;
    if (plan.environment.contains(agent::kCountersSetting))
      fail_usage("a thread trace's counters cannot go with --pmc");
    std::vector<std::string> pairs;
    const std::string words = join(counters_, " ");
    for (const std::string_view word : split(words, " ,")) {
      const size_t colon = word.find(':');
      const auto mask =
          colon == std::string_view::npos ? 0xf : parse_unsigned(word.substr(colon + 1));
      if (!mask || *mask > 0xf)
        fail_usage("--att-perfcounters: '{}' has no SIMD mask from 0 to 0xF", word);
      counter_names_.emplace_back(word.substr(0, colon));
      pairs.push_back(fmt::format("{}={}", counter_names_.back(), *mask));
    }
    plan.environment[agent::kThreadTraceCountersSetting] = join(pairs, ",");
  }

  std::string parameters() const {
    check_range("--att-target-cu", target_unit_, 0, 15);
    check_range("--att-simd-select", simds_, 0, 15);
    check_range("--att-shader-engine-mask", engines_, 1, UINT32_MAX);
    check_range("--att-buffer-size", buffer_bytes_, 1 << 20, UINT64_MAX);
    check_range("--att-perfcounter-ctrl", counter_period_, 0, 32);
    std::vector<std::string> pairs;
    const auto add = [&pairs](TraceSetting setting, uint64_t value) {
      pairs.push_back(fmt::format("{}={}", static_cast<uint32_t>(setting), value));
    };
    add(TraceSetting::kTargetUnit, target_unit_);
    add(TraceSetting::kSimdSelect, simds_);
    add(TraceSetting::kShaderEngineMask, engines_);
    add(TraceSetting::kBufferSize, buffer_bytes_);
    if (serialize_all_) add(TraceSetting::kSerializeAll, 1);
    if (counter_period_ > 0) add(TraceSetting::kCounterPeriod, counter_period_);
    if (target_only_) add(TraceSetting::kCounterExcludeMask, ~(uint32_t{1} << target_unit_));
    if (no_detail_) add(TraceSetting::kNoDetail, 1);
    return join(pairs, ",");
  }

  void decode(const formats::ThreadTraceInputs& inputs, const std::string& folder) const {
    const formats::DecodedTraces traces =
        formats::decode_dispatches(formats::find_thread_traces(inputs).dispatches);
    for (const std::string& warning : traces.warnings) warn("{}", warning);
    for (const formats::DecodedDispatch& dispatch : traces.dispatches) {
      inform("wrote {}", join(formats::write_outputs(
                                  dispatch, {.folder = folder, .counter_names = counter_names_}),
                              ", "));
    }
  }

  bool enabled_ = false;
  uint64_t target_unit_ = 1;
  uint64_t simds_ = 0xf;
  uint64_t engines_ = 0x1;
  uint64_t buffer_bytes_ = 384 << 20;
  std::vector<std::string> gpus_;
  uint64_t consecutive_ = 0;
  bool serialize_all_ = false;
  bool no_detail_ = false;
  bool target_only_ = false;
  std::vector<std::string> counters_;
  std::vector<std::string> counter_names_;
  uint64_t counter_period_ = 0;
  uint64_t activity_period_ = 0;
};

const FlagGroupRegistration<ThreadTraceFlags> kRegistration(630);

}  // namespace
}  // namespace waveprof::cli
