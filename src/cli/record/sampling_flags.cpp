#include "base/error.h"
#include "command/flag_group.h"
#include "launch/gpu/vendor.h"
#include "launch/sampling.h"
#include "launch/series/cpu_events.h"

namespace waveprof::cli {
namespace {

// A thread that launches kernels has no time to spare, and its deep stacks make samples dear.
constexpr double kHzBesideGpus = 250;
constexpr double kHzOfMonitor = 50;

class SamplingFlags final : public FlagGroup {
 public:
  void declare(Options& options, launch::Plan& plan, const std::string& amd_name) override {
    if (!amd_name.empty()) return;
    is_ours_ = true;
    options.group("CPU sampling");
    options
        .value("--sample-hz", hertz_,
               "Stacks per second of each thread's CPU time; 0 for none (default 1000, 250 on "
               "a machine with a GPU, or 50 with --monitor)")
        .label("HZ");
    options.flag("--no-sampling", no_sampling_, "Sample no stacks, and record no time off the CPU");
    options
        .value("--wall-hz", plan.sampling.wall_hz,
               "Also sample by the wall clock, which shows where threads block")
        .label("HZ");
    const auto set_event = [this](const Options::Words& words) {
      event_name_ = words[0];
      parse_word(words[1], event_period_);
      if (event_period_ == 0) fail_usage("the period of --sample-event must be at least 1");
    };
    options
        .each("--sample-event", 2, 2, set_event,
              "Also sample at every PERIOD-th occurrence of a CPU event; `avail -H` lists them")
        .label("EVENT PERIOD");
    options
        .list("--sample-threads", rule_.threads,
              "Sample only these threads: 0 is the main one, then in order of creation")
        .label("N...");
    options
        .value("--sample-delay", rule_.delay_seconds,
               "Skip this much of each thread's CPU time, or of the wall clock")
        .label("SECONDS");
    options
        .value("--sample-duration", plan.sampling.duration_seconds, "Stop sampling after this long")
        .label("SECONDS");
    options.toggle("--off-cpu", plan.sampling.off_cpu,
                   "Record when threads are blocked or wait for a CPU (default on)");
    options
        .value("--python-frames", python_,
               "Python functions in stacks: in place of the interpreter's own (merged, the "
               "default), beside them (all), or not at all (off)")
        .choices({"merged", "all", "off"});
  }

  void prepare(launch::Plan& plan) override {
    using Python = launch::StackSampling::Python;
    launch::StackSampling& sampling = plan.sampling;
    if (is_ours_ && launch::has_gpu_driver()) sampling.cpu_hz = kHzBesideGpus;
    if (plan.monitoring) sampling.cpu_hz = kHzOfMonitor;
    sampling.cpu_hz = hertz_.value_or(sampling.cpu_hz);
    if (no_sampling_) {
      if (sampling.wall_hz != 0 || !event_name_.empty())
        fail_usage("--no-sampling contradicts --wall-hz and --sample-event");
      sampling.cpu_hz = 0;
      sampling.off_cpu = false;
    }
    if (!event_name_.empty()) {
      for (const launch::CpuEvent& event : launch::usable_cpu_events({event_name_})) {
        sampling.overflow_event = {event.name, event.type, event.config, event_period_};
      }
    }
    sampling.cpu = sampling.wall = sampling.overflow = rule_;
    if (python_ == "all") sampling.python = Python::kWithInterpreter;
    if (python_ == "off") sampling.python = Python::kOff;
  }

 private:
  bool is_ours_ = false;
  std::optional<double> hertz_;
  launch::SampleRule rule_;
  std::string event_name_;
  uint64_t event_period_ = 0;
  bool no_sampling_ = false;
  std::string python_ = "merged";
};

const FlagGroupRegistration<SamplingFlags> kRegistration(20);

}  // namespace
}  // namespace waveprof::cli
