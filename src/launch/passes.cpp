#include "launch/passes.h"

#include <cstring>

#include "base/error.h"
#include "base/text.h"
#include "launch/attach/attach.h"
#include "launch/other_tool.h"

namespace waveprof::launch {
namespace {

Outcome run_once(const Plan& plan, const CaptureReader& reader) {
  if (plan.by_other_tool) return run_under_other_tool(plan);
  return plan.attach ? record_process(plan) : record(plan, reader);
}

std::string describe_failure(const Outcome& outcome, size_t number, size_t count) {
  std::string end = fmt::format("exited with status {}", outcome.status);
  if (outcome.status == 0) end = "was interrupted";
  if (outcome.signal != 0)
    end = fmt::format("was ended by signal {} ({})", outcome.signal, strsignal(outcome.signal));
  return fmt::format(
      "pass {} of {} failed: the program {}{}", number, count, end,
      number < count ? fmt::format(", so the passes after {} are not run", number) : "");
}

Plan counter_pass(Plan plan, size_t index) {
  plan.pass = index + 1;
  plan.in_kernels.counter_sets = {CounterSet(plan.in_kernels.counter_sets[index])};
  if (index > 0) {
    plan.append = true;
    plan.overwrite = false;
    plan.watchers.clear();
  }
  return plan;
}

}  // namespace

Outcome run(const Plan& plan, const CaptureReader& reader) {
  const std::vector<CounterSet>& sets = plan.in_kernels.counter_sets;
  if (sets.size() < 2 || plan.in_kernels.turns != KernelRequest::Turns::kPasses)
    return run_once(plan, reader);
  if (plan.command.empty() || !plan.periods.empty()) {
    fail_usage("several passes need a program to run again, and no collection period");
  }
  return run_passes({.count = sets.size(),
                     .plan_of = [&](size_t index) { return counter_pass(plan, index); },
                     .describe = [&](size_t index) { return join(sets[index], " "); }});
}

Outcome run_passes(const Passes& passes) {
  Outcome outcome;
  for (size_t index = 0; index < passes.count; ++index) {
    const std::optional<Plan> plan = passes.plan_of(index);
    if (!plan) continue;
    if (!passes.quiet) {
      inform("pass {} of {}{}", index + 1, passes.count,
             passes.describe ? ": " + passes.describe(index) : "");
    }
    outcome = run_once(*plan, {});
    // A program that catches Ctrl-C may exit with 0, short of its work.
    const bool failed = outcome.status != 0 || outcome.interrupted;
    const std::string failure = failed ? describe_failure(outcome, index + 1, passes.count) : "";
    if (failed && !passes.advice_on_failure.empty()) {
      print_diagnostic("error: ", fmt::format("{}. {}", failure, passes.advice_on_failure));
      if (outcome.status == 0) outcome.status = 1;
      break;
    }
    if (passes.keep) passes.keep(index);
    if (!failed) continue;
    warn("{}", failure);
    break;
  }
  return outcome;
}

}  // namespace waveprof::launch
