#include "cli/profile/profile_flags.h"

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/pattern.h"
#include "base/text.h"
#include "cli/comma_lists.h"
#include "launch/profile/target_check.h"

namespace waveprof::cli {
namespace {

void ignore(const Options::Words& /*words*/) {}

// Whether a filter names the block, or a part of it.
bool names_block(const std::vector<std::string>& filters, const std::string& id,
                 const char* alias) {
  return std::any_of(filters.begin(), filters.end(), [&](const std::string& filter) {
    return filter == id || filter.starts_with(id + ".") || to_lower(filter) == alias;
  });
}

// In rocprof-compute's earlier releases, -d chose dispatches.
void refuse_dispatch_ids(const Options::Words& arguments, const std::string& value) {
  const auto is_this_use = [&value](const std::string& flag, const std::string& next) {
    return flag == "-d" && next == value;
  };
  const bool is_short = std::ranges::adjacent_find(arguments, is_this_use) != arguments.end() ||
                        std::ranges::count(arguments, "-d" + value) > 0;
  if (!is_short || !Pattern("^[0-9]+([:-][0-9]+)?(,[0-9]+([:-][0-9]+)?)*$").found_in(value)) return;
  fail_usage(
      "-d names the output folder. For dispatches use --kernel-iteration-range, which counts each "
      "kernel's from 1; for a folder called {0}, write -d ./{0}",
      value);
}

}  // namespace

void ProfileFlags::declare(Options& options) {
  options.group("Output");
  options.value("-n,--name", request.name, "The workload's name (default: the program's)")
      .label("NAME");
  const auto set_folder = [this, &options](const Options::Words& words) {
    refuse_dispatch_ids(options.arguments(), words[0]);
    folder_pattern = words[0];
  };
  options
      .each("-d,--output-directory,-p,--path", 1, 1, set_folder,
            "The workload's folder, with %hostname%, %gpumodel%, %rank% and %env{NAME}% "
            "(default: workloads/NAME/GPU, or workloads/NAME/RANK in a job)")
      .label("DIR");
  options.flag("--overwrite", request.overwrite, "Replace a workload that is in the folder");
  options.flag("--retain-rocpd-output", request.keep_raw_output,
               "Keep the output of AMD's tools too, if they collect");
  options.flag("--dry-run", dry_run,
               "Print the passes, with their commands and environments, and run nothing");
  options.flag("-q,--quiet", request.quiet, "Print no progress");
  declare_selection(options);
  declare_collection(options);
  declare_listings(options);
  declare_retired(options);
  options.target_command(request.command);
}

void ProfileFlags::declare_selection(Options& options) {
  options.group("What to measure");
  const Option choices[] = {
      options
          .list("-b,--block", request.blocks,
                "Blocks, tables or metrics, by id (17, 17.2.1) or name (l2)")
          .label("ID"),
      options.value("--set", request.set, "A set of metrics that needs one pass").label("NAME"),
      options.flag("--roof-only", request.roof_only, "Only what the roofline needs"),
      options.flag("--bench-only,--roofline-bench-only", bench_only,
                   "Only measure the roofline's ceilings, anew; run no program"),
  };
  for (const Option& choice : choices) {
    for (const Option* other = choices; other != &choice; ++other) choice.excludes(*other);
  }
  for (const auto& [name, block] :
       {std::pair("--speed-of-light", "2"), {"--memory-chart", "3"}, {"--roofline", "4"}}) {
    const auto add = [this, id = block](const Options::Words&) { request.blocks.emplace_back(id); };
    options.each(name, 0, 0, add, fmt::format("The same as -b {}", block))
        .excludes(choices[1])
        .excludes(choices[3]);
  }
  options.flag("--no-roof", request.no_roof, "Do not measure the roofline's ceilings")
      .excludes(choices[2])
      .excludes(choices[3]);
  options.list("-k,--kernel", kernels_, "Only kernels whose names match one of these")
      .label("PATTERN");
  options
      .list("--kernel-iteration-range", request.filter.iterations,
            "Only these dispatches of each kernel, from 1: N, A-B or A:B")
      .label("RANGE");
  options.flag("--torch-trace", request.torch_trace, "Attribute kernels to PyTorch operators");
  options.flag("--triton-trace", request.triton_trace,
               "Attribute kernels to the launches of Triton and torch.compile");
  const auto trace_both = [this](const Options::Words&) {
    request.torch_trace = request.triton_trace = true;
  };
  options.each("--ml-api-trace", 0, 0, trace_both, "Both of these");
  options
      .value("--config-dir", config_folder,
             "Add the metric definitions of this folder's YAML files")
      .label("DIR");

  options.group("Experimental");
  options.flag("--experimental", experimental_, "Allow the two flags below");
  options.flag("--membw-analysis", memory_bandwidth_,
               "Allow block 30, the analysis of memory bandwidth");
  options.flag(
      "--pc-sampling", pc_sampling_,
      "Sample instructions (block 21) in a pass of its own; alone, it measures nothing else");
  options
      .value("--pc-sampling-method", sampling_.method, "Default: stochastic, where the GPU has it")
      .choices({"stochastic", "host_trap"});
  options
      .value("--pc-sampling-interval", sampling_.interval,
             "Cycles for stochastic (default: 1048576 on AMD, 4096 on NVIDIA), microseconds for "
             "host_trap (512)")
      .label("N");
}

void ProfileFlags::declare_collection(Options& options) {
  options.group("How to collect");
  const auto multiplex = [this](const Options::Words& words) {
    request.multiplexing = words.empty() ? "kernel_launch_params" : words[0];
  };
  const Option multiplexing =
      options
          .each("--iteration-multiplexing", 0, 1, multiplex,
                "Run once, with a kernel's dispatches taking turns at the passes")
          .choices({"kernel", "kernel_launch_params"});
  options
      .value("--replay-mode", request.replay_mode,
             "Repeat the program, or each kernel (NVIDIA's default), for each pass")
      .choices({"application", "kernel"})
      .excludes(multiplexing);
  options
      .value("--cache-control", request.cache_control,
             "NVIDIA: empty the L2 cache before each kernel (default: all)")
      .choices({"all", "none"});
  options
      .value("--device,--roofline-device", device,
             "The GPU to plan for and to benchmark (default: 0)")
      .label("N");
  options
      .value("--gpu-arch", architecture,
             "With --dry-run or a listing: plan for this chip, present or not")
      .label("ARCH");
  options.value("--attach-pid", request.attach_pid, "Profile a running process (AMD; one pass)")
      .label("PID");
  options
      .value("--attach-duration-msec", request.attach_milliseconds,
             "Detach after this long (default: on Enter)")
      .label("MS");
  options.flag("--no-native-tool", request.no_native_tool,
               "Collect with AMD's tool library, not waveprof's");
  options
      .value("--rocprofiler-sdk-tool-path", request.amd_tool_path,
             "AMD's tool library; naming it loads it beside waveprof's")
      .label("FILE");
}

void ProfileFlags::declare_listings(Options& options) {
  options.group("Listings");
  options.flag("--list-sets", list_sets, "The sets of this GPU");
  options.flag("--list-available-metrics", list_available_metrics, "The metrics of this GPU");
  const auto list_metrics = [this](const Options::Words& words) {
    list_available_metrics = true;
    list_metrics_of = join(words, "");
  };
  options.each("--list-metrics", 0, 1, list_metrics, "The same, or those of an architecture")
      .label("[ARCH]");
  options.value("--list-blocks", list_blocks_of, "The blocks of an architecture").label("ARCH");
  options.flag("-s,--specs", show_specs, "What is known of this machine and its GPU");
  options.flag("-v,--version", show_version, "Print the version");
}

void ProfileFlags::declare_retired(Options& options) {
  options.each("-V,--verbose", 0, 0, ignore, "No meaning here; --dry-run shows the details");
  for (const char* name : {"--join-type", "--format-rocprof-output", "--sort", "-m,--mem-level"}) {
    options.each(name, 1, Options::kUnlimited, ignore, "No meaning here").hidden();
  }
  const auto name_types = [this](const Options::Words& words) {
    roofline_types = replace_all(join(words, "_"), ",", "_");
    if (!Pattern("^[A-Za-z0-9_]+$").found_in(roofline_types))
      fail_usage("expected types such as FP32 FP64, found '{}'", join(words, " "));
  };
  options.each("-R,--roofline-data-type", 1, Options::kUnlimited, name_types, "").hidden();
  options.each("--kernel-names", 0, 0, ignore, "No meaning here").hidden();
  const std::pair<const char*, const char*> refusals[] = {
      {"--dispatch", "use --kernel-iteration-range, which counts each kernel's dispatches from 1"},
      {"--subpath", "give the whole folder to -d, with %hostname% or %gpumodel%"},
      {"--target", "the GPU is detected; --gpu-arch plans for another"},
      {"--hip-trace", "`waveprof record` traces HIP calls"},
      {"--kokkos-trace", "`waveprof record` traces Kokkos regions"},
      {"--rocprofiler-sdk-library-path", "set ROCM_PATH, or give --rocprofiler-sdk-tool-path"},
      {"--spatial-multiplexing", "use --iteration-multiplexing"},
  };
  for (const auto& [name, reason] : refusals) options.refused(name, reason).hidden();
}

void ProfileFlags::check_experimental_blocks() {
  if (!experimental_ && (pc_sampling_ || memory_bandwidth_)) {
    fail_usage("{} needs --experimental", pc_sampling_ ? "--pc-sampling" : "--membw-analysis");
  }
  const bool names_sampling = names_block(request.blocks, "21", "pc_sampling");
  if (names_sampling && !pc_sampling_) fail_usage("block 21 needs --experimental --pc-sampling");
  const bool names_bandwidth = names_block(request.blocks, "30", "membw_analysis");
  if (names_bandwidth && !memory_bandwidth_)
    fail_usage("block 30 needs --experimental --membw-analysis");
  if (memory_bandwidth_ && !names_bandwidth) request.blocks.emplace_back("30");
  if (!pc_sampling_) return;
  if (!names_sampling) request.blocks.emplace_back("21");
  request.sampling = sampling_;
}

void ProfileFlags::check_attach() const {
  if (request.attach_pid == 0 && request.attach_milliseconds > 0) {
    fail_usage("--attach-duration-msec needs --attach-pid");
  }
  if (request.attach_pid != 0 && !request.command.empty()) {
    warn("{} is not run, since --attach-pid names a process that runs already", request.command[0]);
  }
}

void ProfileFlags::check() {
  request.blocks = split_at_commas(request.blocks);
  check_experimental_blocks();
  check_attach();
  if (request.name.find('/') != std::string::npos || request.name == "..") {
    fail_usage("--name is not a path; -d takes one");
  }
  request.filter.include = join(kernels_, "|");
  request.filter.check();
  if (!request.amd_tool_path.empty() && !request.amd_tool_path.starts_with('/')) {
    request.amd_tool_path = absolute_path(request.amd_tool_path);
  }
  if (bench_only || request.attach_pid != 0) {
    request.command.clear();
  } else {
    launch::check_target(request.command, request.torch_trace || request.triton_trace);
  }
  if (request.name.empty()) {
    request.name = !request.command.empty() ? file_name(request.command[0])
                   : bench_only             ? "roofline"
                                            : "attached";
  }
}

}  // namespace waveprof::cli
