#include "launch/other_tool.h"

#include <poll.h>
#include <unistd.h>

#include <cstdio>

#include "base/error.h"
#include "capture/clock.h"
#include "launch/amd/attach.h"
#include "launch/target.h"

namespace waveprof::launch {
namespace {

Outcome run_without_agent(const Plan& plan) {
  std::fflush(nullptr);
  const SignalRelay relay(SignalRelay::Signals::kAll);
  Target target(plan.command, plan.environment, relay);
  target.release();
  return target.wait(relay, [&relay](uint64_t limit_ns) {
    pollfd signals{.fd = relay.descriptor(), .events = POLLIN};
    poll(&signals, 1, static_cast<int>(limit_ns / 1'000'000));
  });
}

// Ends with the duration or, without one, on Enter; or on a signal, or with the process.
void stay_attached(const AttachTarget& target, const Variables& environment) {
  constexpr int kLivenessCheckMilliseconds = 20;
  const bool timed = target.seconds > 0;
  const SignalRelay relay;
  const AmdAttachment attachment(target.pid, environment);
  inform("attached to process {}{}", target.pid, timed ? "" : "; press Enter to detach");
  const model::Time start = capture::nanoseconds();
  const auto has_time = [&] { return (capture::nanoseconds() - start) / 1e9 < target.seconds; };
  pollfd events[] = {{.fd = relay.descriptor(), .events = POLLIN},
                     {.fd = timed ? -1 : STDIN_FILENO, .events = POLLIN}};
  while (is_running(target.pid) && (!timed || has_time())) {
    poll(events, std::size(events), kLivenessCheckMilliseconds);
    if (const int signal = relay.take(); signal != 0 && signal != SIGCHLD) return;
    char typed[256];
    if (events[1].revents == 0) continue;
    if (read(STDIN_FILENO, typed, sizeof typed) > 0) return;
    events[1].fd = -1;  // a script with no input still has signals
  }
}

}  // namespace

Outcome run_under_other_tool(const Plan& plan) {
  if (!plan.attach) return run_without_agent(plan);
  stay_attached(*plan.attach, plan.environment);
  return {};
}

}  // namespace waveprof::launch
