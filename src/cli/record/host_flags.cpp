// Runtimes, series, CPU counters and call graphs. The flags beat what rocprof-sys's settings say.
#include <algorithm>

#include "base/error.h"
#include "base/job.h"
#include "base/text.h"
#include "command/flag_group.h"
#include "compat/systems/record_settings.h"

namespace waveprof::cli {
namespace {

using Words = Options::Words;
using launch::Runtimes;
using launch::SeriesPlan;

// Lists may have commas between their words too.
void declare_names(Options& options, const char* flag, Words& names, const char* help) {
  const auto set = [&names](const Words& words) {
    const std::string all = join(words, " ");
    const std::vector<std::string_view> pieces = split(all, " \t,;");
    names.assign(pieces.begin(), pieces.end());
  };
  options.each(flag, 1, Options::kUnlimited, set, help).label("LIST");
}

class RuntimeFlags {
 public:
  void declare(Options& options) {
    options.group("Runtimes");
    options.toggle("--mpi", mpi_,
                   "Trace MPI calls, with their peers and bytes (default: in ranks, and in a "
                   "program that is linked to MPI)");
    options.toggle("--openmp", openmp_, "Trace OpenMP regions, loops, tasks and waits");
    options.toggle("--kokkos", kokkos_, "Trace Kokkos kernels, fences, copies and regions");
    options.toggle("--nccl", nccl_, "Trace NCCL and RCCL calls, with their bytes");
    const auto locks = [this](const Words& words) {
      pthread_ = {.mutexes = true,
                  .rw_locks = true,
                  .spin_locks = true,
                  .uncontended = words == Words{"all"},
                  .barriers = true,
                  .joins = true};
    };
    options
        .each("--locks", 0, 1, locks,
              "Trace pthread joins, barriers and the locks that had to wait, or all lock calls")
        .choices({"contended", "all"});
  }

  void apply(Runtimes& runtimes) const {
    if (mpi_) runtimes.mpi = *mpi_ ? Runtimes::Mpi::kEverywhere : Runtimes::Mpi::kOff;
    runtimes.openmp = openmp_.value_or(runtimes.openmp);
    runtimes.nccl = nccl_.value_or(runtimes.nccl);
    runtimes.pthread = pthread_.value_or(runtimes.pthread);
    if (kokkos_ == false) runtimes.kokkos.reset();
    if (kokkos_ != true) return;
    if (!runtimes.kokkos) runtimes.kokkos.emplace();
    runtimes.kokkos->deep_copies = true;
  }

 private:
  std::optional<bool> mpi_;
  std::optional<bool> openmp_;
  std::optional<bool> kokkos_;
  std::optional<bool> nccl_;
  std::optional<Runtimes::Pthread> pthread_;
};

class SeriesFlags {
 public:
  void declare(Options& options) {
    options.group("Series and CPU counters");
    const auto choose = [this](const Words& words) {
      usual_kinds_ |= words.empty();
      kinds_.insert(kinds_.end(), words.begin(), words.end());
    };
    options
        .each("--series", 0, 3, choose,
              "Record over time: the processes' load, memory and I/O; each CPU's frequency and "
              "load; each GPU's load, power, clocks and memory (default: process and gpu)")
        .choices({"process", "cpu", "gpu"});
    options.value("--series-hz", hertz_, "Readings a second (default 100)").label("HZ");
    declare_indexes(options, "--series-cpus", cpus_, "Record these CPUs, such as 0-3");
    declare_indexes(options, "--series-gpus", gpus_, "Record these GPUs");
    declare_names(options, "--cpu-counters", counters_,
                  "Count these, by PAPI preset or libpfm name; 'waveprof avail -H' lists them");
  }

  void apply(SeriesPlan& series) const {
    const auto has = [this](const char* kind) { return std::ranges::count(kinds_, kind) > 0; };
    if (hertz_ && *hertz_ < 0)
      fail_usage("--series-hz: expected a number from 0, found {}", *hertz_);
    if (hertz_ > 0) series.set_rate(*hertz_);
    if ((usual_kinds_ || has("process")) && series.process == SeriesPlan::Process::kOff)
      series.process = SeriesPlan::Process::kOn;
    if (has("cpu") && series.cpus.is_none()) series.cpus = {};
    series.cpus = cpus_.value_or(series.cpus);
    if (usual_kinds_) series.gpus = std::max(series.gpus, SeriesPlan::Gpus::kInLongRuns);
    if (has("gpu")) series.gpus = SeriesPlan::Gpus::kOn;
    if (gpus_) {
      series.gpus = gpus_->is_none() ? SeriesPlan::Gpus::kOff : SeriesPlan::Gpus::kOn;
      series.request.gpus = gpus_->members();
    }
    if (!counters_.empty()) series.counters = launch::usable_cpu_events(counters_);
  }

 private:
  static void declare_indexes(Options& options, const char* flag,
                              std::optional<launch::IndexSet>& indexes, const char* help) {
    const auto set = [&indexes](const Words& words) { indexes.emplace(join(words, " ")); };
    options.each(flag, 1, Options::kUnlimited, set, help).label("LIST");
  }

  bool usual_kinds_ = false;
  Words kinds_;
  std::optional<double> hertz_;
  std::optional<launch::IndexSet> cpus_;
  std::optional<launch::IndexSet> gpus_;
  Words counters_;
};

class HostFlags final : public FlagGroup {
 public:
  void declare(Options& options, launch::Plan& plan, const std::string& amd_name) override {
    if (!amd_name.empty()) return;
    plan.runtimes.mpi = Runtimes::Mpi::kWhereExpected;
    runtimes_.declare(options);
    series_.declare(options);
    options.group("Call trees and settings");
    declare_call_graphs(options);
    declare_settings(options);
  }

  void prepare(launch::Plan& plan) override {
    outputs_.place.keys = compat::PathKeys(plan.command);
    outputs_.numbered = job_place().rank >= 0;
    settings_.apply(plan, outputs_);
    runtimes_.apply(plan.runtimes);
    series_.apply(plan.series);
    compat::CallGraphOutputs& graphs = outputs_.call_graphs;
    graphs.wanted |= wants_graphs_ || !components_.empty();
    if (flat_) graphs.options.shape = analysis::CallGraphOptions::Shape::kFlat;
    if (!components_.empty())
      graphs.components = compat::find_components(components_, "--components");
    compat::add_readings(graphs, plan);
  }

  void finished(const launch::Plan& plan) override {
    if (!outputs_.any() && plan.series.counters.empty()) return;
    if (outputs_.place.folder.empty()) outputs_.place.folder = plan.folder;
    const compat::SystemsFiles written(outputs_, plan);
  }

 private:
  void declare_call_graphs(Options& options) {
    const auto choose = [this](const Words& words) {
      wants_graphs_ = true;
      flat_ = words == Words{"flat"};
    };
    options
        .each("--profile", 0, 1, choose,
              "Print call trees of regions and samples, and save them in the capture's folder")
        .choices({"tree", "flat"});
    declare_names(options, "--components", components_,
                  "What they measure for each region; 'waveprof avail -C' lists the choices");
  }

  void declare_settings(Options& options) {
    const auto read = [this](const Words& files) { settings_.read_config(files); };
    options
        .each("--config", 0, Options::kUnlimited, read,
              "Obey the ROCPROFSYS_ variables, and these config files")
        .label("[FILE]");
    const auto set = [this](const Words& words) { settings_.set(words[0]); };
    options.each("--setting", 1, 1, set, "Change one of the settings that 'waveprof avail' lists")
        .label("NAME=VALUE");
  }

  RuntimeFlags runtimes_;
  SeriesFlags series_;
  bool wants_graphs_ = false;
  bool flat_ = false;
  Words components_;
  compat::RecordSettings settings_;
  compat::SystemsOutputs outputs_;
};

const FlagGroupRegistration<HostFlags> kRegistration(40);

}  // namespace
}  // namespace waveprof::cli
