#include "launch/profile/profiler.h"

#include <sys/stat.h>

#include "base/error.h"
#include "base/files.h"
#include "base/secrets.h"
#include "base/text.h"
#include "formats/export.h"
#include "formats/workload/results_writer.h"
#include "launch/amd/amd_vendor.h"
#include "launch/passes.h"
#include "launch/profile/counter_files.h"
#include "launch/profile/memory_footprint.h"
#include "launch/profile/system_facts.h"
#include "launch/profile/workload_folder.h"
#include "launch/python/triton.h"
#include "launch/roofline/ceilings.h"
#include "model/tee.h"
#include "trace/open.h"
#include "trace/passes/counter_pivot.h"
#include "trace/passes/matcher.h"

namespace waveprof::launch {
namespace {

std::string results_path(const ProfileRequest& request, const Pass& pass) {
  return join_path(request.folder, fmt::format("results_{}.csv", pass.name));
}

// AMD's tools put their samples beside the other passes' results.
std::vector<std::string> inputs_of(const Pass& pass, const PassLaunch& launch) {
  if (launch.recording && launch.results == launch.recording->folder) return {launch.results};
  std::vector<std::string> inputs;
  if (!is_folder(launch.results)) return inputs;
  for (const std::string& path : list_files_under(launch.results)) {
    if (path.ends_with(pass.sampling ? "ps_file_results.json" : "counter_collection.csv")) {
      return {pass.sampling ? path : launch.results};
    }
  }
  return inputs;
}

[[noreturn]] void fail_unmeasured(const ProfileRequest& request, const model::Catalog& catalog,
                                  size_t kernels) {
  const bool filtered = !request.filter.include.empty() || !request.filter.iterations.empty();
  if (!catalog.notes().empty()) fail("no kernel was measured: {}", catalog.notes().back());
  if (filtered) {
    fail(
        "no kernel was measured; check -k and --kernel-iteration-range against `waveprof record`'s "
        "list of kernels");
  }
  if (kernels > 0) fail("none of the {} kernels that ran has counters", kernels);
  fail("no kernel was measured: the program launched none, or only while it was paused");
}

void read_results(const Pass& pass, const PassLaunch& launch, model::Catalog& catalog,
                  model::Sink& sink) {
  const std::vector<std::string> inputs = inputs_of(pass, launch);
  if (!inputs.empty()) trace::open(inputs, {}, trace::Purpose::kExport).read(catalog, sink);
  for (const model::Loss& loss : catalog.losses()) warn("{}: {}", loss.name, loss.count);
}

std::set<std::string> counters_by_channel(const Pass& pass) {
  std::set<std::string> counters;
  for (const CounterSet& set : pass.counter_sets) {
    for (const std::string& name : set) {
      if (name.ends_with("[]")) counters.insert(name.substr(0, name.size() - 2));
    }
  }
  return counters;
}

// Analysis takes the counters from our capture if there is one. AMD's tools read only the CSV.
// Returns the bytes of GPU memory that the program allocated, or 0 if that is not known.
uint64_t store_counters(const ProfileRequest& request, const Pass& pass, const PassLaunch& launch,
                        trace::DispatchMatcher& matcher) {
  model::Catalog catalog;
  trace::CounterPivot pivot(catalog, counters_by_channel(pass));
  MemoryFootprint footprint;
  model::Tee both({&pivot, &footprint});
  read_results(pass, launch, catalog, both);
  const auto is_counted = [&](const model::Kernel& kernel) { return pivot.is_counted(kernel); };
  formats::Dispatches measured = pivot.one_pass(is_counted, pass.name).dispatches;
  if (measured.rows.empty()) fail_unmeasured(request, catalog, pivot.kernels().size());
  matcher.number(measured);
  formats::write_pass_results(results_path(request, pass), measured, catalog, pivot.kernels(),
                              request.torch_trace || request.triton_trace);
  if (const std::string difference = matcher.difference(); !difference.empty()) {
    warn(
        "the passes' dispatches differ: {}. Unmatched dispatches will lack counters; make the "
        "program repeat itself exactly, or use --iteration-multiplexing",
        difference);
  }
  if (!request.keep_raw_output) remove_tree(join_path(request.folder, "out/" + pass.name));
  return footprint.bytes(catalog);
}

// Goes through a pass that an earlier run of waveprof finished.
void recall_counters(const std::string& results, trace::DispatchMatcher& matcher) {
  const formats::WantedCounters none;
  matcher.match(formats::read_pass({results}, formats::CounterMatcher(none)).dispatches);
}

void add_triton_tracing(PassLaunch& launch, BackEnd back_end) {
  if (!launch.recording) {
    fail_usage("--triton-trace needs waveprof's own collector, not {}", describe(back_end));
  }
  trace_triton_launches(launch.recording->environment);
  launch.environment = target_variables(*launch.recording);
}

std::string describe_pass(const Pass& pass, const PassLaunch& launch, uint32_t attach_pid) {
  std::string text;
  for (const CounterSet& set : pass.counter_sets) text += "  counters: " + join(set, " ") + "\n";
  if (pass.sampling) {
    text += fmt::format("  PC sampling: {}, interval {} ({})\n", pass.sampling->method,
                        *pass.sampling->interval, pass.sampling->unit);
  }
  if (!launch.environment.empty()) text += "  environment:\n";
  for (const auto& [name, value] : launch.environment) {
    text += fmt::format("    {}={}\n", name, printable(shell_words({&value, 1})));
  }
  if (launch.command.empty()) return text + fmt::format("  attach: {}\n", attach_pid);
  return text + fmt::format("  command: {}\n", printable(shell_words(launch.command)));
}

}  // namespace

Profiler::Profiler(ProfileRequest request, FoundGpu gpu)
    : request_(std::move(request)),
      gpu_(std::move(gpu)),
      back_end_(choose_back_end(request_, gpu_.vendor->id())),
      plan_(plan_profile(request_, *gpu_.vendor, gpu_.gpu)) {
  for (const Pass& pass : plan_.passes) {
    launches_.push_back(prepare_pass(request_, back_end_, gpu_.gpu, pass));
    if (request_.triton_trace) add_triton_tracing(launches_.back(), back_end_);
  }
}

std::string Profiler::describe() const {
  std::string text =
      fmt::format("GPU: {} ({})\nCollector: {}\nFolder: {}\n", gpu_.gpu.name, gpu_.gpu.architecture,
                  launch::describe(back_end_), request_.folder);
  text += fmt::format("Blocks: {}\n", plan_.blocks.empty() ? "all" : join(plan_.blocks, " "));
  text += fmt::format("Metrics: {}, of which {} have their counters in one pass\n", plan_.metrics,
                      plan_.metrics_in_one_pass);
  text += fmt::format("Roofline benchmarks: {}\nPasses: {}\n",
                      plan_.measures_ceilings ? "yes" : "no", plan_.passes.size());
  for (size_t index = 0; index < plan_.passes.size(); ++index) {
    text += fmt::format("\nPass {}: {}\n", index + 1, plan_.passes[index].name);
    text += describe_pass(plan_.passes[index], launches_[index], request_.attach_pid);
  }
  return text;
}

// A rebuilt program, or an edited script, is another workload.
std::string Profiler::identity() const {
  std::string text = shell_words(request_.command) + request_.filter.include +
                     request_.filter.iteration_ranges() + gpu_.gpu.name;
  text += fmt::format("{} {} {} {}", request_.multiplexing, request_.cache_control,
                      request_.torch_trace, request_.attach_pid);
  if (request_.triton_trace) text += " triton";
  for (const Pass& pass : plan_.passes) {
    for (const CounterSet& set : pass.counter_sets) text += join(set, ",") + ";";
    if (pass.sampling) text += pass.sampling->method + std::to_string(*pass.sampling->interval);
  }
  for (const std::string& word : request_.command) {
    const bool is_program = &word == &request_.command.front();
    struct stat file{};
    if (!is_program && !word.ends_with(".py")) continue;
    if (stat((is_program ? find_program(word) : word).c_str(), &file) != 0) continue;
    text += fmt::format(" {} {}.{}", file.st_size, file.st_mtim.tv_sec, file.st_mtim.tv_nsec);
  }
  return text;
}

// Analysis takes samples from our capture if there is one. AMD's own tools read only the JSON.
void Profiler::store_samples(const Pass& pass, const PassLaunch& launch) const {
  trace::Store store;
  read_results(pass, launch, store.catalog, store);
  if (store.pc_samples.empty())
    warn("no PC samples were taken; run the kernels for longer, or lower --pc-sampling-interval");
  if (back_end_ == BackEnd::kNativeBesideAmdTool) {
    remove_tree(launch.recording->folder);
  } else if (back_end_ == BackEnd::kNative && gpu_.vendor->id() == model::Vendor::kAmd) {
    formats::export_files(formats::split_by_process(store), formats::Format::kJson,
                          join_path(request_.folder, "ps_file"), {});
  }
}

// The counters are worth keeping without them.
void Profiler::measure_ceilings() const {
  try {
    write_file(join_path(request_.folder, "roofline.csv"),
               roofline_ceilings(gpu_.vendor->id(), gpu_.gpu, Remeasure::kIfNotCached));
  } catch (const Error& error) {
    warn("the roofline will have no measured ceilings: {}. Add them later with --bench-only",
         error.what());
  }
}

int Profiler::run() {
  gpu_.vendor->check_access(gpu_.gpu);
  check_back_end(request_, back_end_);

  WorkloadFolder folder(request_.folder, identity(), request_.overwrite);
  const size_t count = plan_.passes.size();
  if (folder.finished_passes() > 0)
    inform("resuming: {} of {} passes are done", folder.finished_passes(), count);
  write_sysinfo(request_.folder, without_secrets(request_.command), gpu_.gpu);
  write_counter_files(request_, plan_, gpu_.gpu);

  trace::DispatchMatcher matcher;
  Passes passes{.count = count,
                .quiet = request_.quiet,
                .advice_on_failure = "Finished passes are kept, and the same command resumes"};
  passes.plan_of = [&](size_t index) -> std::optional<Plan> {
    const Pass& pass = plan_.passes[index];
    const bool has_file = exists(results_path(request_, pass));
    if (folder.has_finished(pass.name) && (has_file || pass.sampling)) {
      if (has_file) recall_counters(results_path(request_, pass), matcher);
      return std::nullopt;
    }
    remove_tree(join_path(request_.folder, "out/" + pass.name));
    return plan_of_pass(request_, launches_[index]);
  };
  passes.keep = [&](size_t index) {
    const Pass& pass = plan_.passes[index];
    if (pass.sampling) {
      store_samples(pass, launches_[index]);
    } else if (const uint64_t bytes = store_counters(request_, pass, launches_[index], matcher)) {
      Gpu gpu = gpu_.gpu;
      gpu.facts["allocated_bytes"] = std::to_string(bytes);
      write_sysinfo(request_.folder, without_secrets(request_.command), gpu);
    }
    folder.finish_pass(pass.name);
  };
  if (const int status = run_passes(passes).status) return status;
  if (plan_.measures_ceilings) measure_ceilings();
  folder.finish();
  return 0;
}

}  // namespace waveprof::launch
