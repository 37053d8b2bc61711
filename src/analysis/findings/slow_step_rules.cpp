// Findings about the slow steps that are set apart from the steady state.
#include <fmt/core.h>

#include <algorithm>

#include "analysis/findings/host_work.h"
#include "analysis/findings/rules.h"
#include "analysis/steps/slow_steps.h"
#include "base/text.h"
#include "base/units.h"

namespace waveprof::analysis {
namespace {

// With dynamic shapes, torch.compile compiles once for the first shape and once more for all.
constexpr size_t kUsualCompilations = 2;

constexpr char kAdviceOnSlowSteps[] =
    "If that is logging, evaluation or a checkpoint, do it less often or on another "
    "thread. If it is a new shape, pad the inputs to a few sizes. If it is another "
    "rank, record that one too.";

struct SlowOnes {
  std::vector<const Step*> steps;  // the slowest first
  uint64_t extra_ns = 0;

  void add(const Step& step, uint64_t median_ns) {
    const auto place = std::ranges::upper_bound(steps, step.ns, std::greater(), &Step::ns);
    steps.insert(place, &step);
    extra_ns += step.ns - std::min(step.ns, median_ns);
  }

  // "Steps 4, 7 and 2 more"
  std::string names() const {
    constexpr size_t kMostNamed = 5;
    std::vector<std::string> numbers;
    for (const Step* step : std::span(steps).first(std::min(steps.size(), kMostNamed))) {
      numbers.push_back(std::to_string(step->number));
    }
    const size_t more = steps.size() - numbers.size();
    return (steps.size() > 1 ? "Steps " : "Step ") + join(numbers, ", ") +
           (more > 0 ? fmt::format(" and {} more", more) : "");
  }
};

// Goes on from a sentence, or is empty.
std::string describe_host(const HostWork& work) {
  if (work.is_starved()) {
    // The code may still be why this step is longer than the others.
    const std::string code = work.code.place.empty() ? "" : " runs " + work.code.place + " but";
    return ", while the host" + code + " mostly waits for a CPU";
  }
  if (work.is_blocked()) return ", while the host " + work.describe_blocking();
  if (work.chore.kind != nullptr) {
    return fmt::format(", while the host {} for {}", work.chore.kind->activity,
                       work.chore.caller.place);
  }
  if (work.is_sampled()) return ", while the host runs " + work.code.place;
  if (work.spans.empty() || work.spans[0].second < kLeadingShare * work.total_ns) return "";
  return ", while the host is in " + brief_name(work.spans[0].first);
}

std::string advice_on_slow_step(const HostWork& work) {
  if (work.is_starved()) return kAdviceOnStarving;
  if (work.is_blocked()) return work.waits_for_gil() ? kAdviceOnGil : kAdviceOnSlowSteps;
  const Chore* chore = work.chore.kind;
  return chore != nullptr && chore->is_occasional ? std::string(chore->advice) : kAdviceOnSlowSteps;
}

// What the launching thread did while the GPU was idle in that step. Nothing if that time is too
// short to explain `extra_ns`.
HostWork work_in_gaps(const WorkLane& lane, const Step& step, uint64_t extra_ns,
                      const Activity& activity) {
  ThreadIntervals gaps;
  model::Time busy_until = step.time.start;
  model::ThreadId thread{};
  for (const GpuWork& work : lane.work_in(step.time)) {
    thread = work.thread;
    if (work.start > busy_until) gaps[thread].push_back({busy_until, work.start});
    busy_until = std::max(busy_until, work.end);
  }
  if (busy_until < step.time.end) gaps[thread].push_back({busy_until, step.time.end});
  const HostWork work = name_host_work(activity, gaps);
  return 2 * work.total_ns < extra_ns ? HostWork{} : work;
}

// A sentence if the GPU was seen to work for a good part of that time.
std::string describe_gpu(const WorkLog& log, Interval time) {
  if (log.is_on_cpu()) return "";
  std::map<model::StringId, uint64_t> kernels;
  uint64_t busy_ns = 0;
  for (const WorkLane& lane : log.lanes) {
    for (const GpuWork& work : lane.work_in(time)) {
      kernels[log.labels[work.label()].kernel] += work.ns();
      busy_ns += work.ns();
    }
  }
  if (4 * busy_ns < time.length()) return "";
  const auto [name, ns] =
      *std::ranges::max_element(kernels, {}, [](const auto& each) { return each.second; });
  return fmt::format(" The GPU worked for {} of it, most in {} ({}).", format_duration(busy_ns),
                     brief_name(log.labels.catalog()[name]), format_duration(ns));
}

std::string compare(const SlowOnes& slow, const Steps& steps) {
  return fmt::format("{} took {}{}, against a median of {}", slow.names(),
                     slow.steps.size() > 1 ? "up to " : "", format_duration(slow.steps[0]->ns),
                     format_duration(steps.median_ns));
}

Finding recompilation(const SlowOnes& slow, const Steps& steps) {
  return {.rule = "recompilation",
          .title = "torch.compile keeps compiling",
          .evidence = fmt::format("{}, as the compiler ran in {}. That adds {} in all.",
                                  compare(slow, steps), slow.steps.size() > 1 ? "each" : "it",
                                  format_duration(slow.extra_ns)),
          .advice =
              "Run with TORCH_LOGS=recompiles to see which guard fails. For sizes that vary, "
              "pass dynamic=True, mark them with torch._dynamo.mark_dynamic, or pad them to "
              "a few. Pass numbers that change as tensors.",
          .subject = "torch.compile",
          .instance = slow.steps[0]->time};
}

}  // namespace

void find_late_step(const WorkLog& log, const Activity& activity, std::vector<Finding>& findings) {
  if (activity.late_steps.empty()) return;
  const auto length_of = [](const model::Span& step) { return step.end - step.start; };
  const model::Span step = std::ranges::max(activity.late_steps, {}, length_of);
  const Interval time{step.start, step.end};
  const HostWork host = name_host_work(activity, {{step.thread, {time}}});
  findings.push_back(
      {.rule = "slow-steps",
       .title = "One step was much slower than the rest",
       .evidence =
           fmt::format("It took {}, against a usual {}{}.{}", format_duration(time.length()),
                       format_duration(step.value), describe_host(host), describe_gpu(log, time)),
       .advice = advice_on_slow_step(host),
       .cost_ns = time.length() - std::min(time.length(), step.value),
       .instance = time,
       .urgency = Urgency::kThreat});
  findings.back().prediction.why_none = "a stretch does not show how often that happens";
}

void find_slow_steps(const SteadyState& steady, const Activity& activity,
                     std::vector<Finding>& findings) {
  // Ranks wait for each other, so one's slow steps are everybody's.
  if (steady.steps == 0) return;
  const WorkLane& lane = *steady.lanes[0];
  if (!lane.steps) return;
  const Steps& steps = *lane.steps;
  SlowOnes compiling;
  SlowOnes others;
  size_t early_compilations = 0;
  uint64_t all_ns = 0;
  uint64_t early_ns = 0;
  for (const Step& step : steps.all) {
    const bool is_early = step.role == Step::Role::kWarmUp;
    if (step.compiles && (is_early ? ++early_compilations > kUsualCompilations : step.is_slow())) {
      compiling.add(step, steps.median_ns);
      if (is_early) early_ns += step.ns;
    } else if (step.role == Step::Role::kSlow) {
      others.add(step, steps.median_ns);
    }
    if (!is_early) all_ns += step.ns;
  }
  if (!compiling.steps.empty() && compiling.extra_ns >= kNoteworthyShare * all_ns) {
    // Shapes that vary cost one more compilation, and kernels that are a little slower.
    const auto ns = static_cast<double>(compiling.extra_ns);
    const auto but_one =
        static_cast<double>(compiling.extra_ns - compiling.steps[0]->ns + steps.median_ns);
    findings.emplace_back(recompilation(compiling, steps))
        .set_saving({but_one, ns, ns}, static_cast<double>(all_ns + early_ns), Gain::Of::kRun);
  }
  if (!activity.late_steps.empty()) return;  // which has a finding of its own
  if (others.steps.empty() || others.extra_ns < 2 * kNoteworthyShare * all_ns) return;
  const Step& slowest = *others.steps[0];
  const HostWork host = work_in_gaps(lane, slowest, slowest.ns - steps.median_ns, activity);
  const bool recurs = others.steps.size() > 1;
  findings.push_back(
      {.rule = "slow-steps",
       .title = recurs ? "Some steps are much slower than the rest"
                       : fmt::format("Step {} is much slower than the rest", slowest.number),
       .evidence =
           fmt::format("{}. In step {}, {}{}.", compare(others, steps), slowest.number,
                       describe_slowness(lane, steps, slowest, steady.labels), describe_host(host)),
       .advice = advice_on_slow_step(host),
       .instance = slowest.time});
  const auto ns = static_cast<double>(others.extra_ns);
  if (recurs) {
    findings.back().set_saving({0, ns, ns}, static_cast<double>(all_ns), Gain::Of::kRun);
  } else {
    findings.back().prediction.why_none = "nothing says that what happened once will happen again";
  }
}

}  // namespace waveprof::analysis
