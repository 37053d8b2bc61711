#include "launch/recording.h"

#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "base/job.h"
#include "base/variables.h"
#include "capture/clock.h"
#include "launch/host/sampler.h"
#include "launch/host/tasks.h"
#include "launch/monitor/monitor.h"
#include "launch/nvidia/thread_holder.h"
#include "launch/observer.h"
#include "launch/process_accounts.h"
#include "launch/stacks/stall_watcher.h"
#include "launch/target.h"

namespace waveprof::launch {
namespace {

constexpr uint64_t kNoLimit = ~uint64_t{0};

// Returns the time of the launch.
model::Time identify_run(Variables& variables, const CaptureFolder& folder) {
  const bool use_counter = capture::counter_is_reliable();
  const capture::ClockPair now = capture::read_clock_pair(use_counter);
  variables[variable::kFolder] = folder.working_folder();
  variables[variable::kLaunch] = folder.launch_file().launch;
  variables[variable::kLaunchFile] = folder.launch_file().path;
  variables[variable::kLaunchHost] = host_name();
  variables[variable::kLaunchTicks] = std::to_string(now.ticks);
  variables[variable::kLaunchNs] = std::to_string(now.nanoseconds);
  variables[variable::kUseCounter] = std::to_string(int{use_counter});
  return now.nanoseconds;
}

Watchers make_watchers(const Plan& plan) {
  Watchers watchers = plan.watchers;
  plan.series.add_watchers(watchers);
  return watchers;
}

// By a handler, since the targets of later passes would inherit an ignored signal.
void survive_failing_writes() {
  for (const int signal : {SIGXFSZ, SIGPIPE}) {
    if (std::signal(signal, [](int) {}) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

Watchers with_those_of_host(Watchers watchers, HostRun& host) {
  host.add_watchers(watchers);
  return watchers;
}

// Null unless the plan asks for one.
std::shared_ptr<Monitor> add_monitor(HostRun& host, Observer& observer) {
  if (!host.plan.monitoring) return nullptr;
  auto monitor = std::make_shared<Monitor>(host, observer);
  observer.add(monitor);
  return monitor;
}

// Null unless collectors may have to leave a program that goes on.
std::unique_ptr<ThreadHolder> make_thread_holder(HostRun& host) {
  const bool goes_on = host.plan.attach || host.plan.monitoring || host.plan.duration_ns > 0;
  if (!goes_on || host.reports.board() == nullptr) return nullptr;
  return std::make_unique<ThreadHolder>(host.reports.board()->hold);
}

// Returns with the capture still to be finished, unless the plan's duration was up before the end.
Outcome run_target(const Plan& plan, Variables variables, const Watchers& plans_watchers,
                   const CaptureFolder& folder, const std::function<void()>& finish_early) {
  survive_failing_writes();
  HostRun host(plan, folder, identify_run(variables, folder), variables);
  const Watchers watchers = with_those_of_host(plans_watchers, host);
  // The target must not inherit output that waits in our buffers.
  std::fflush(nullptr);
  const SignalRelay relay(SignalRelay::Signals::kAll);
  Target target(plan.command, variables, relay);
  Observer observer(watchers, plan, folder);
  const std::shared_ptr<Monitor> monitor = add_monitor(host, observer);
  const std::unique_ptr<ThreadHolder> holder = make_thread_holder(host);
  StartedProcess started{static_cast<uint32_t>(target.pid())};
  try {
    observer.start(target.pid());
    started.start = capture::nanoseconds();
    target.release();
  } catch (const Error&) {
    observer.finish_watchers();
    folder.discard();
    throw;
  }
  folder.remove_replaced();

  const auto stop_watching = [&] {
    started.end = capture::nanoseconds();
    observer.finish_watchers();
    if (!started.outcome) folder.wait_for_parts_to_close();
    account_for_processes(host, started, observer);
    if (host.stalls) host.stalls->close(observer, started.outcome);
    observer.finish();
  };
  const model::Time deadline = plan.duration_ns > 0 ? host.launched + plan.duration_ns : kNoLimit;
  const auto watch = [&](uint64_t limit_ns) {
    const model::Time now = capture::nanoseconds();
    pollfd signals{relay.descriptor(), POLLIN, 0};
    if (started.end != 0) return wait_until(now + limit_ns, {&signals, 1});
    if (now < deadline)
      return observer.wait(relay.descriptor(), std::min(limit_ns, deadline - now));
    stop_watching();
    finish_early();
  };
  started.outcome = target.wait(relay, watch, [&](int signal) {
    if (host.stalls && started.end == 0) host.stalls->on_signal(signal);
  });
  started.peak_bytes = target.peak_bytes();
  if (started.end == 0) stop_watching();
  const Outcome outcome = *started.outcome;
  if (monitor) keep_status_through([&] { monitor->save_the_rest(outcome.status != 0); });
  return outcome;
}

}  // namespace

Outcome record(const Plan& plan, const CaptureReader& reader) {
  if (plan.command.empty()) fail_usage("no program to run; put it after --");
  const std::string& name = plan.command[0];
  const std::string program = find_program(name);
  if (program.empty()) {
    fail("cannot run {}: no such program{}", name,
         exists(name) ? fmt::format("; try ./{}", name) : "");
  }
  Variables variables = target_variables(plan);
  const Watchers watchers = make_watchers(plan);
  const CaptureFolder folder(plan);
  bool is_finished = false;
  const auto finish = [&] {
    if (!std::exchange(is_finished, true)) keep_status_through([&] { folder.finish(reader); });
  };
  const Outcome outcome = run_target(plan, std::move(variables), watchers, folder, [&] {
    finish();
    inform("the time is up: the capture in {} is finished, and the program goes on", plan.folder);
  });
  finish();
  return outcome;
}

void keep_status_through(const std::function<void()>& write_results) {
  try {
    write_results();
    if (std::fflush(stdout) != 0) fail_errno("write", "the output");
  } catch (const std::exception& error) {
    print_diagnostic("error: ", error.what());
  }
  std::clearerr(stdout);
}

void record_attached(const Plan& plan, uint32_t pid, double seconds,
                     const std::function<void(const Variables&)>& attach,
                     const std::function<void()>& detach) {
  constexpr uint64_t kLongestStartNs = 3'000'000'000;
  constexpr uint64_t kLivenessCheckNs = 50'000'000;
  Variables variables = target_variables(plan);
  const Watchers plans_watchers = make_watchers(plan);
  const CaptureFolder folder(plan);
  {
    survive_failing_writes();
    HostRun host(plan, folder, identify_run(variables, folder), variables);
    host.is_attached = true;
    const Watchers watchers = with_those_of_host(plans_watchers, host);
    const SignalRelay relay;
    Observer observer(watchers, plan, folder);
    const std::shared_ptr<Monitor> monitor = add_monitor(host, observer);
    const std::unique_ptr<ThreadHolder> holder = make_thread_holder(host);
    const SeenProcess target{.pid = pid, .start = host.launched, .found_command = command_of(pid)};
    observer.start(pid);
    try {
      attach(variables);
    } catch (const Error&) {
      observer.finish_watchers();
      folder.discard();
      throw;
    }
    folder.remove_replaced();
    const model::Time ready_by = capture::nanoseconds() + kLongestStartNs;
    while (host.reports.are_collectors_starting() && capture::nanoseconds() < ready_by) {
      observer.wait(-1, kLongestStartNs / 1000);
    }
    const model::Time end =
        seconds > 0 ? capture::nanoseconds() + static_cast<uint64_t>(seconds * 1e9) : kNoLimit;
    for (model::Time now = 0; (now = capture::nanoseconds()) < end && is_running(pid);) {
      observer.wait(relay.descriptor(), std::min(end - now, kLivenessCheckNs));
      const int signal = relay.take();
      if (signal != 0 && signal != SIGCHLD) break;
    }
    host.reports.set_collecting(false);
    observer.finish_watchers();
    detach();
    if (host.history.empty()) host.history.push_back(target);  // no sampler has seen it
    account_for_processes(host, std::nullopt, observer);
    if (host.stalls) host.stalls->close(observer, std::nullopt);
    observer.finish();
    // How a process that is not our child ended cannot be known.
    if (monitor) monitor->save_the_rest(false);
  }
  folder.finish();
}

}  // namespace waveprof::launch
