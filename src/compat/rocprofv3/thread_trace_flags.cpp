// Thread traces of AMD kernels, which are decoded when the program has ended.
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "command/flag_group.h"
#include "formats/threadtrace/decoded_trace.h"
#include "launch/amd/amd_vendor.h"
#include "launch/amd/topology.h"
#include "trace/open.h"

namespace waveprof::compat {
namespace {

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
  if (!by_process.empty()) trace::open({folder}).read(catalog, sink);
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
    options.value("--att-target-cu", request_.target_unit, "The compute unit or WGP (default: 1)")
        .label("N");
    options
        .value("--att-simd-select", request_.simds,
               "A mask of SIMDs, or one's number on Radeon (default: 0xF)")
        .label("N");
    options.value("--att-shader-engine-mask", request_.engine_mask, "Default: 0x1").label("MASK");
    options
        .value("--att-buffer-size", request_.buffer_bytes,
               "Shared by the engines (default: 384 MiB)")
        .label("BYTES");
    const auto add_gpus = [this](const Options::Words& words) {
      const std::string list = join(words, ",");
      for (const std::string_view word : split(list, ", "))
        parse_word(std::string(word), request_.gpus.emplace_back());
    };
    options.each("--att-gpu-index", 1, Options::kUnlimited, add_gpus, "Only these GPUs").label("N");
    options
        .value("--att-consecutive-kernels", request_.consecutive_kernels,
               "Let a trace run on for this many kernels")
        .label("N");
    options.toggle("--att-serialize-all", request_.serialize_all,
                   "Run untraced kernels one at a time too");
    options.toggle("--att-no-detail", request_.waves_only,
                   "Trace waves, not instructions (SDKs after 1.0.0)");
    options
        .list("--att-perfcounters", counters_,
              "SQ counters to stream into the trace, as NAME or NAME:SIMD_MASK")
        .label("COUNTER");
    options.value("--att-perfcounter-ctrl", request_.counter_period, "Their period, 1 to 32")
        .label("N");
    options.toggle("--att-perfcounter-target-only", request_.counts_target_only,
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
    } else if ((request_.waves_only || request_.counts_target_only) &&
               launch::usable_sdk_version() == "1.0.0") {
      fail("{} needs a rocprofiler-sdk later than 1.0.0, which is installed",
           request_.waves_only ? "--att-no-detail" : "--att-perfcounter-target-only");
    }
    if (request_.consecutive_kernels > 0 && request_.serialize_all) {
      fail_usage("--att-consecutive-kernels cannot go with --att-serialize-all");
    }
    if (request_.consecutive_kernels > 0 &&
        (plan.selected_regions || plan.count_region_references)) {
      fail_usage("--att-consecutive-kernels cannot go with --selected-regions");
    }
    prepare_counters(plan);
    check_ranges();
    plan.in_kernels.thread_trace = request_;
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
  void prepare_counters(const launch::Plan& plan) {
    if (activity_period_ > 0) {
      if (!counters_.empty() || request_.counter_period > 0)
        fail_usage("--att-activity chooses the counters and their period by itself");
      counters_ = {kActivityCounters};
      request_.counter_period = activity_period_;
    }
    if (counters_.empty() != (request_.counter_period == 0))
      fail_usage("--att-perfcounters and --att-perfcounter-ctrl go together");
    if (counters_.empty()) return;
    if (!plan.in_kernels.counter_sets.empty())
      fail_usage("a thread trace's counters cannot go with --pmc");
    const std::string words = join(counters_, " ");
    for (const std::string_view word : split(words, " ,")) {
      const size_t colon = word.find(':');
      const auto mask =
          colon == std::string_view::npos ? 0xf : parse_unsigned(word.substr(colon + 1));
      if (!mask || *mask > 0xf)
        fail_usage("--att-perfcounters: '{}' has no SIMD mask from 0 to 0xF", word);
      counter_names_.emplace_back(word.substr(0, colon));
      request_.counters.push_back({counter_names_.back(), *mask});
    }
  }

  void check_ranges() const {
    check_range("--att-target-cu", request_.target_unit, 0, 15);
    check_range("--att-simd-select", request_.simds, 0, 15);
    check_range("--att-shader-engine-mask", request_.engine_mask, 1, UINT32_MAX);
    check_range("--att-buffer-size", request_.buffer_bytes, 1 << 20, UINT64_MAX);
    check_range("--att-perfcounter-ctrl", request_.counter_period, 0, 32);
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
  launch::ThreadTraceRequest request_;
  std::vector<std::string> counters_;
  std::vector<std::string> counter_names_;
  uint64_t activity_period_ = 0;
};

const FlagGroupRegistration<ThreadTraceFlags> kRegistration(630);

}  // namespace
}  // namespace waveprof::compat
