#include "analysis/findings/host_work_finding.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/findings/idle_fixes.h"
#include "base/units.h"
#include "formats/xplane/threads.h"

namespace waveprof::analysis {
namespace {

double share_of(const HostWork& work, uint64_t ns) {
  return std::min(1.0 * ns / work.total_ns, 1.0);
}

double explain_starving(const HostWork& work, Finding& finding) {
  finding.rule = "cpu-contention";
  finding.title = "The GPU waits while its launching thread has no CPU";
  finding.evidence += fmt::format(
      " For {} of that time the thread was ready to run, but other threads had the "
      "CPUs or the job had used up its quota.",
      format_percent(share_of(work, work.preempted_ns)));
  finding.advice = kAdviceOnStarving;
  return share_of(work, work.preempted_ns);
}

double explain_blocking(const HostWork& work, Finding& finding) {
  if (work.waits_for_gil() || work.blocked_in.share >= kLeadingShare) {
    finding.title = "The GPU waits while the host " + work.describe_blocking();
  }
  if (work.waits_for_gil()) {
    finding.rule = "gil-contention";
    finding.evidence += fmt::format(" The launching thread waited for the GIL for {} of that time.",
                                    format_percent(share_of(work, work.gil_ns)));
    finding.advice = kAdviceOnGil;
    return share_of(work, work.gil_ns);
  }
  const BlamedCode& place = work.blocked_in;
  finding.evidence += fmt::format(
      " The launching thread was blocked for {} of that time, {} of it in {}.",
      format_percent(share_of(work, work.blocked_ns)), format_percent(place.share), place.place);
  finding.advice =
      "Do that waiting in another thread, or after the next step's work has been launched.";
  return share_of(work, work.blocked_ns);
}

double explain_chore(const LeadingChore& chore, Finding& finding) {
  finding.title = fmt::format("The GPU waits while the host {}", chore.kind->activity);
  finding.evidence += fmt::format(" {} of the samples then show that, under {}.",
                                  format_percent(chore.share), chore.caller.place);
  finding.advice = chore.kind->advice;
  finding.subject = chore.caller.function;
  return chore.share;
}

void explain_code(const BlamedCode& code, Finding& finding) {
  // A script's top level or its `main` is one function, and holds the whole loop.
  constexpr double kMostOfFunction = 0.8;
  if (code.line_share >= kMostOfFunction * code.share) {
    finding.evidence +=
        fmt::format(" {} of the samples then are in {}.", format_percent(code.share), code.place);
  } else {
    finding.evidence += fmt::format(
        " {} of the samples then are in {}, and {} in that function's other lines.",
        format_percent(code.line_share), code.place, format_percent(code.share - code.line_share));
  }
  if (code.share < kLeadingShare) return;
  finding.title = fmt::format("The GPU waits while the host runs {}", code.place);
  finding.subject = code.function;
}

bool name_leading_span(const HostWork& work, const SteadyState& steady, Finding& finding) {
  const auto share_at = [&](size_t place) {
    return place < work.spans.size() ? share_of(work, work.spans[place].second) : 0;
  };
  if (share_at(0) < kLeadingShare) return false;
  const std::string span = brief_name(work.spans[0].first);
  finding.title = "The GPU waits while the host is in " + span;
  finding.evidence +=
      fmt::format(" {} of the host's time then is in {}.", format_percent(share_at(0)), span);
  if (share_at(1) >= kLeadingShare) {
    finding.evidence += fmt::format(" Another {} is in {}.", format_percent(share_at(1)),
                                    brief_name(work.spans[1].first));
  }
  if (steady.framework == Framework::kJax && formats::is_xla_runtime(work.spans[0].first)) {
    finding.advice =
        "That is XLA's runtime, which moves inputs and starts programs. Put inputs that do not "
        "change on their GPUs once, with the sharding that the program expects. Call "
        "jax.device_put for the next batch before this step's result is read, and run fewer, "
        "larger programs.";
  }
  return true;
}

// With no leading span, and with too few stacks to name the code.
void explain_by_spans(const HostWork& work, const SteadyState& steady, bool has_launch_calls,
                      Finding& finding) {
  uint64_t covered_ns = 0;
  for (const auto& [name, ns] : work.spans) covered_ns += ns;
  if (2 * covered_ns >= work.total_ns && covered_ns > 0) {
    finding.evidence += " The host's time then is spread over " + work.list_spans() + ".";
    finding.advice = steady.advice(
        "No one call stands out, so make fewer of them: a larger batch, or a CUDA or HIP graph.",
        kGraphHints);
  } else if (work.has_samples) {
    finding.evidence += " Too few samples and waits fall in that time to name the code.";
    finding.advice = "Record for longer, or with a higher --sample-hz.";
  } else {
    finding.evidence +=
        fmt::format(" The trace has no {}, so what the host did is unknown.",
                    has_launch_calls ? "samples, nor an operator or range in most of that time"
                                     : "launch calls or samples for this work");
    finding.advice =
        "Record with `waveprof record`, which keeps API calls and stack samples, to get the "
        "function's name.";
  }
}

}  // namespace

double explain_host_work(const HostWork& work, const SteadyState& steady, bool has_launch_calls,
                         Finding& finding) {
  // Whatever call the thread happened to be in is not to blame for that.
  if (work.is_starved()) return explain_starving(work, finding);
  if (!work.is_blocked() && work.chore.kind != nullptr) {
    return explain_chore(work.chore, finding);
  }
  const bool has_leading_span = name_leading_span(work, steady, finding);
  if (work.is_blocked()) return explain_blocking(work, finding);
  if (work.is_sampled()) {
    explain_code(work.code, finding);
  } else if (!has_leading_span) {
    explain_by_spans(work, steady, has_launch_calls, finding);
  }
  return 1;
}

}  // namespace waveprof::analysis
