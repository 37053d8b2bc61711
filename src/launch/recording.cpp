#include "launch/recording.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "base/error.h"
#include "base/files.h"
#include "base/job.h"
#include "base/text.h"
#include "base/variables.h"
#include "capture/clock.h"
#include "launch/host/host_watchers.h"
#include "launch/observer.h"
#include "launch/target.h"

namespace waveprof::launch {
namespace {

constexpr uint64_t kNoLimit = ~uint64_t{0};

void identify_run(Variables& variables, const CaptureFolder& folder) {
  const bool use_counter = capture::counter_is_reliable();
  const capture::ClockPair now = capture::read_clock_pair(use_counter);
  variables[variable::kFolder] = folder.working_folder();
  variables[variable::kLaunch] = folder.launch_file().launch;
  variables[variable::kLaunchFile] = folder.launch_file().path;
  variables[variable::kLaunchHost] = host_name();
  variables[variable::kLaunchTicks] = std::to_string(now.ticks);
  variables[variable::kLaunchNs] = std::to_string(now.nanoseconds);
  variables[variable::kUseCounter] = std::to_string(int{use_counter});
}

Watchers make_watchers(const Plan& plan, Variables& variables) {
  Watchers watchers = plan.watchers;
  plan.series.add_watchers(watchers);
  add_host_watchers(plan, watchers, variables);
  return watchers;
}

// What only the launcher knows of the target: how it ended and, if it had no agent, what it was.
void describe_end(Observer& observer, const Plan& plan, pid_t pid, model::Time start,
                  const Outcome& outcome, const std::string& obstacle) {
  model::Catalog& catalog = observer.catalog();
  const model::ProcessId id = observer.process(pid);
  model::Process process = catalog[id];
  process.end = capture::nanoseconds();
  if (!obstacle.empty()) {
    process.start = start;
    process.command = catalog.intern(join(plan.command, " "));
    catalog.add_note(obstacle);
    catalog.count_loss("unrecorded_processes");
    catalog.mark_incomplete();
  }
  catalog.add(process);
  const bool was_killed = outcome.signal != 0;
  catalog.add(model::Attribute{
      .process = id,
      .name = catalog.intern(was_killed ? "signal" : "exit_status"),
      .value = catalog.intern(std::to_string(was_killed ? outcome.signal : outcome.status))});
}

// By a handler, since the targets of later passes would inherit an ignored signal.
void survive_file_size_limit() {
  if (std::signal(SIGXFSZ, [](int) {}) == SIG_IGN) std::signal(SIGXFSZ, SIG_IGN);
}

Outcome run_target(const Plan& plan, Variables variables, const Watchers& watchers,
                   const CaptureFolder& folder, const std::string& obstacle) {
  identify_run(variables, folder);
  // The target must not inherit output that waits in our buffers.
  std::fflush(nullptr);
  const SignalRelay relay;
  Target target(plan.command, variables, relay);
  survive_file_size_limit();
  Observer observer(watchers, plan.pass, folder);
  const model::Time start = capture::nanoseconds();
  try {
    observer.start(target.pid());
    target.release();
  } catch (const Error&) {
    folder.discard();
    throw;
  }
  const Outcome outcome = target.wait(relay, [&] { observer.wait(relay.descriptor(), kNoLimit); });
  describe_end(observer, plan, target.pid(), start, outcome, obstacle);
  observer.finish();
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
  const std::string obstacle = why_not_recordable(program);
  if (!obstacle.empty()) warn("{}", obstacle);
  Variables variables = target_variables(plan);
  const Watchers watchers = make_watchers(plan, variables);
  const CaptureFolder folder(plan);
  const Outcome outcome = run_target(plan, std::move(variables), watchers, folder, obstacle);
  folder.finish(reader);
  return outcome;
}

void record_attached(const Plan& plan, uint32_t pid, double seconds,
                     const std::function<void(const Variables&)>& attach,
                     const std::function<void()>& detach) {
  constexpr uint64_t kLivenessCheckNs = 50'000'000;
  Variables variables = target_variables(plan);
  const Watchers watchers = make_watchers(plan, variables);
  const CaptureFolder folder(plan);
  identify_run(variables, folder);
  {
    const SignalRelay relay;
    Observer observer(watchers, plan.pass, folder);
    try {
      attach(variables);
    } catch (const Error&) {
      folder.discard();
      throw;
    }
    observer.start(pid);
    const model::Time end =
        seconds > 0 ? capture::nanoseconds() + static_cast<uint64_t>(seconds * 1e9) : kNoLimit;
    for (model::Time now = 0; (now = capture::nanoseconds()) < end && is_running(pid);) {
      observer.wait(relay.descriptor(), std::min(end - now, kLivenessCheckNs));
      const int signal = relay.take();
      if (signal != 0 && signal != SIGCHLD) break;
    }
    observer.finish();
    if (is_running(pid)) detach();
  }
  folder.finish();
}

}  // namespace waveprof::launch
