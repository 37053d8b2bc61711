#include "base/error.h"
#include "cli/record/flag_group.h"
#include "launch/sampling.h"
#include "launch/series/cpu_events.h"

namespace waveprof::cli {
namespace {

class SamplingFlags final : public FlagGroup {
 public:
  void declare(Options& options, launch::Plan& plan, const std::string& amd_name) override {
    if (!amd_name.empty()) return;
    options.group("CPU sampling");
    options
        .value("--sample-hz", plan.sample_hz,
               "Stacks per second of each thread's CPU time; 0 for none (default 1000)")
        .label("HZ");
    options.flag("--no-sampling", no_sampling_, "Record neither stacks nor time off the CPU");
    options
        .value("--wall-hz", sampling_.wall_hz,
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
    options.value("--sample-duration", sampling_.duration_seconds, "Stop sampling after this long")
        .label("SECONDS");
    options.toggle("--off-cpu", plan.off_cpu,
                   "Record when threads are blocked or wait for a CPU (default on)");
    options
        .value("--python-frames", python_,
               "Python functions in stacks: in place of the interpreter's own (merged, the "
               "default), beside them (all), or not at all (off)")
        .choices({"merged", "all", "off"});
  }

  void prepare(launch::Plan& plan) override {
    using Python = launch::StackSampling::Python;
    if (no_sampling_) {
      if (sampling_.wall_hz != 0 || !event_name_.empty())
        fail_usage("--no-sampling contradicts --wall-hz and --sample-event");
      plan.sample_hz = 0;
      plan.off_cpu = false;
    }
    if (!event_name_.empty()) {
      for (const launch::CpuEvent& event : launch::usable_cpu_events({event_name_})) {
        sampling_.overflow_event = {event.name, event.type, event.config, event_period_};
      }
    }
    sampling_.cpu = sampling_.wall = sampling_.overflow = rule_;
    if (python_ == "all") sampling_.python = Python::kWithInterpreter;
    if (python_ == "off") sampling_.python = Python::kOff;
    launch::add_sampling(plan, sampling_);
  }

 private:
  launch::StackSampling sampling_;
  launch::SampleRule rule_;
  std::string event_name_;
  uint64_t event_period_ = 0;
  bool no_sampling_ = false;
  std::string python_ = "merged";
};

const FlagGroupRegistration<SamplingFlags> kRegistration(20);

}  // namespace
}  // namespace waveprof::cli
