#include <algorithm>

#include "analysis/metrics/catalogue.h"
#include "base/error.h"
#include "base/files.h"
#include "base/output_keys.h"
#include "base/replacement.h"
#include "base/text.h"
#include "cli/profile/amd_files.h"
#include "cli/profile/profile_flags.h"
#include "command/command.h"
#include "command/version.h"
#include "launch/amd/amd_vendor.h"
#include "launch/amd/topology.h"
#include "launch/nvidia/nvidia_vendor.h"
#include "launch/profile/profiler.h"
#include "launch/profile/system_facts.h"
#include "launch/roofline/ceilings.h"
#include "report/metrics/listings.h"
#include "report/terminal.h"

namespace waveprof::cli {
namespace {

using Align = report::TextTable::Align;

constexpr char kUsualArchitecture[] = "gfx942";

class Profile : public Command {
 public:
  void declare(Options& options) override { flags_.declare(options); }

  int run() override {
    launch::ProfileRequest& request = flags_.request;
    if (!flags_.config_folder.empty())
      request.metric_files = {{flags_.config_folder}, {}, metrics::architecture_names()};
    if (print_listing()) return 0;
    flags_.check();
    const launch::FoundGpu gpu = choose_gpu(!flags_.dry_run);
    request.folder = workload_folder(gpu.gpu);
    if (flags_.bench_only) return run_benchmarks(gpu);

    launch::Profiler profiler(request, gpu);
    announce(profiler.plan());
    if (flags_.dry_run) {
      fmt::print("{}", profiler.describe());
      return 0;
    }
    const int status = profiler.run();
    if (status == 0 && !amd_name.empty()) add_amd_files(profiler.plan());
    if (status == 0 && !request.quiet) {
      inform("done; next: waveprof analyze -p {}", shell_words({&request.folder, 1}));
    }
    return status;
  }

 private:
  launch::FoundGpu choose_gpu(bool must_exist) const {
    if (!flags_.architecture.empty()) {
      if (must_exist)
        fail_usage("--gpu-arch goes with --dry-run or a listing; a run uses the GPU that is there");
      const metrics::Architecture& chip = metrics::find_architecture(flags_.architecture);
      if (!chip.cupti_chip.empty()) return launch::typical_nvidia_gpu(chip.name, chip.cupti_chip);
      return {launch::make_amd_vendor(), launch::typical_amd_gpu(chip.name)};
    }
    const std::vector<launch::FoundGpu> gpus = launch::find_gpus();
    if (gpus.empty()) {
      if (must_exist) {
        fail(
            "no AMD or NVIDIA GPU was found; `waveprof doctor` says why, and --dry-run needs none");
      }
      warn("no GPU was found, so this is for {}; --gpu-arch names another", kUsualArchitecture);
      return {launch::make_amd_vendor(), launch::typical_amd_gpu(kUsualArchitecture)};
    }
    const uint32_t device = flags_.device.value_or(0);
    if (device >= gpus.size())
      fail_usage("--device {}: the GPUs are 0 to {}", device, gpus.size() - 1);
    return gpus[device];
  }

  // Each rank of a job gets a folder of its own.
  std::string workload_folder(const launch::Gpu& gpu) const {
    const JobPlace place = job_place();
    OutputKeys keys(flags_.request.command);
    keys.set("gpumodel", gpu.model);
    if (flags_.folder_pattern.empty()) {
      const std::string last = place.has_others() ? std::to_string(place.rank) : gpu.model;
      const std::string folder =
          fmt::format("workloads/{}/{}", keys.expand(flags_.request.name), last);
      if (last == "0" && !flags_.dry_run) remove_link_at(folder);
      return absolute_path(folder);
    }
    const std::string folder = keys.expand(flags_.folder_pattern);
    keys.set_process(0, place.rank + 1);
    const bool is_shared = place.has_others() && keys.expand(flags_.folder_pattern) == folder &&
                           flags_.folder_pattern.find("RANK") == std::string::npos;
    return absolute_path(is_shared ? join_path(folder, std::to_string(place.rank)) : folder);
  }

  void add_amd_files(const launch::ProfilePlan& plan) const {
    const launch::ProfileRequest& request = flags_.request;
    const std::string stem =
        fmt::format("empirRoof_gpu-{}_{}", flags_.device.value_or(0), flags_.roofline_types);
    if (plan.measures_ceilings) write_roofline_files(request.folder, stem, request.quiet);
    if (flags_.folder_pattern.empty()) link_as_rank_zero(request.folder);
  }

  void announce(const launch::ProfilePlan& plan) const {
    if (!flags_.request.sampling && !flags_.request.quiet) {
      print_diagnostic(amd_name.empty() ? "" : "warning: ",
                       "PC sampling data collection skipped; --experimental --pc-sampling adds it");
    }
    if (job_place().has_others() && plan.passes.size() > 1) {
      warn(
          "Multi-rank application detected: it is run {} times, and MPI may not start more than "
          "once in a job. --set and --iteration-multiplexing need one run",
          plan.passes.size());
    }
  }

  int run_benchmarks(const launch::FoundGpu& gpu) const {
    const std::string path = join_path(flags_.request.folder, "roofline.csv");
    if (flags_.dry_run) {
      fmt::print("GPU: {}\nRoofline benchmarks: yes, into {}\nPasses: 0\n", gpu.gpu.name, path);
      return 0;
    }
    const std::string csv =
        launch::roofline_ceilings(gpu.vendor->id(), gpu.gpu, launch::Remeasure::kAlways);
    write_file(allow_replacing(path), csv);
    const std::vector<std::string_view> lines = split(csv, "\n");
    const std::vector<std::string_view> names = split(lines[0], ",");
    const std::vector<std::string_view> values = split(lines[1], ",");
    report::TextTable table({{"Ceiling", Align::kLeft}, {"Best"}, {"Unit", Align::kLeft}});
    // Each is followed by its Low and High.
    for (size_t column = 1; column < names.size(); column += 3) {
      const std::string name(names[column]);
      if (parse_real(values[column]) == 0) continue;
      table.add_row({name, std::string(values[column]),
                     name.ends_with("Bw")      ? "GB/s"
                     : name.ends_with("Flops") ? "GFLOP/s"
                                               : "GOP/s"});
    }
    fmt::print("{}", table.render());
    return 0;
  }

  metrics::Catalogue catalogue_of(const std::string& architecture) const {
    return metrics::load_catalogue(
        architecture.empty() ? choose_gpu(false).gpu.architecture : architecture,
        flags_.request.metric_files);
  }

  bool print_listing() const {
    if (flags_.show_version) {
      fmt::print("{}", version_line());
    } else if (flags_.list_available_metrics) {
      fmt::print("{}", report::list_metrics(catalogue_of(flags_.list_metrics_of)));
    } else if (!flags_.list_blocks_of.empty()) {
      fmt::print("{}", report::list_blocks(catalogue_of(flags_.list_blocks_of)));
    } else if (flags_.list_sets) {
      const metrics::Catalogue catalogue = catalogue_of("");
      for (const metrics::MetricSet& set : catalogue.sets) {
        const std::string members = join(metrics::set_filters(catalogue, set.name), " ");
        fmt::print("{}: {}\n{}\n", set.name, set.title,
                   report::wrap(members, 4, report::terminal_width()));
      }
    } else if (flags_.show_specs) {
      for (const auto& [name, value] : launch::system_facts(choose_gpu(true).gpu)) {
        fmt::print("{:<24}{}\n", name, printable(value));
      }
    } else {
      return false;
    }
    return true;
  }

  ProfileFlags flags_;
};

const Registration<Profile> kRegistration(
    {"profile",
     "Collect hardware counters and PC samples of a program's kernels",
     {"rocprof-compute profile"}});

}  // namespace
}  // namespace waveprof::cli
