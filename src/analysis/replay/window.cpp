#include "analysis/replay/window.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/units.h"
#include "trace/link/waits.h"

namespace waveprof::analysis {
namespace {

using model::Time;

// Steps differ by chance, so several are replayed.
constexpr size_t kFewestSteps = 8;
constexpr size_t kFewestPieces = 1000;
constexpr size_t kMostPieces = 8000;
constexpr size_t kMostPiecesWithoutSteps = 200'000;
constexpr double kNearEnough = 0.002;
constexpr size_t kMostTried = 64;
constexpr double kLeastLaunchedShare = 0.9;

// Runs of whole, steady steps with nothing between them.
std::vector<std::span<const Step>> runs_of(const WorkLane& lane, const Steps& steps) {
  const auto is_whole = [&](const Step& step) {
    return step.is_steady() && overlap(lane.unrecorded, step.time) == 0;
  };
  std::vector<std::span<const Step>> runs;
  for (std::span<const Step> rest = steps.all; !rest.empty();) {
    size_t count = is_whole(rest[0]) ? 1 : 0;
    while (count > 0 && count < rest.size() && is_whole(rest[count]) &&
           rest[count].time.start <= rest[count - 1].time.end + steps.median_ns / 50) {
      ++count;
    }
    // Without markers, the host's part of a step ends where that of the next begins.
    const bool needs_next = count > 1 && rest[0].on_host.length() == 0;
    if (count > 0) runs.push_back(rest.first(needs_next ? count - 1 : count));
    rest = rest.subspan(std::max<size_t>(count, 1));
  }
  return runs;
}

// Where slow steps are part of the steady state, a step's usual time has its share of them.
double usual_step_ns(const Steps& steps) {
  if (std::ranges::count(steps.all, Step::Role::kOftenSlow, &Step::role) == 0) {
    return static_cast<double>(steps.median_ns);
  }
  uint64_t ns = 0;
  for (const Step& step : steps.all) ns += step.is_steady() ? step.ns : 0;
  return 1.0 * ns / steps.steady_count;
}

// Some steps in a row, whose mean is nearest to the usual time.
std::span<const Step> steps_to_replay(const WorkLane& lane, const Steps& steps, double usual_ns) {
  const std::vector<std::span<const Step>> runs = runs_of(lane, steps);
  if (runs.empty()) return {};
  const size_t pieces = std::max<size_t>(lane.work_in(steps.typical).size(), 1);
  const size_t slow = std::ranges::count(steps.all, Step::Role::kOftenSlow, &Step::role);
  const size_t fewest = slow > 0 ? (steps.steady_count + slow / 2) / slow : 1;
  size_t count = std::min(std::max(kFewestSteps, kFewestPieces / pieces), kMostPieces / pieces);
  count = std::max(count / fewest, size_t{1}) * fewest;
  count = std::min(count, std::ranges::max(runs, {}, &std::span<const Step>::size).size());
  std::span<const Step> best;
  double least_error = 0;
  size_t tried = 0;
  for (const std::span<const Step> run : runs) {
    for (size_t first = 0; first + count <= run.size(); ++first) {
      const uint64_t ns = run[first + count - 1].time.end - run[first].time.start;
      const double error = std::abs(1.0 * ns / count / usual_ns - 1);
      if (best.empty() || error < least_error) {
        best = run.subspan(first, count);
        least_error = error;
      }
      // A summary keeps only the first steps of a long run, and should choose the same.
      if (error < kNearEnough || ++tried == kMostTried) return best;
    }
  }
  return best;
}

class WindowMaker {
 public:
  WindowMaker(const WorkLog& log, ReplayWindow& window)
      : log_(log), catalog_(log.labels.catalog()), lane_(*window.lane), window_(window) {}

  // Says why not, if it cannot.
  std::string make() {
    Interval on_gpu{lane_.work[0].start, ~Time{0}};
    if (lane_.steps) {
      window_.step_ns = usual_step_ns(*lane_.steps);
      const std::span<const Step> steps = steps_to_replay(lane_, *lane_.steps, window_.step_ns);
      if (steps.empty()) return "no step was recorded whole";
      on_gpu = {steps[0].time.start, steps.back().time.end};
      window_.steps = steps.size();
      window_.recorded_ns = on_gpu.length();
      window_.on_host = {steps[0].on_host.start, steps.back().on_host.end};
    } else if (lane_.work.size() > kMostPiecesWithoutSteps) {
      return "the run has no steps, and more than " + format_count(kMostPiecesWithoutSteps) +
             " kernels and copies; choose a part with --start and --end";
    }
    if (!find_launches(on_gpu)) return "the input lacks the calls that launched the GPU's work";
    if (!add_calls()) return "the steps come after more calls than a summary keeps";
    add_work();
    link();
    return "";
  }

 private:
  const HostSpan* launch_of(const GpuWork& work) const {
    return log_.calls.find(work.thread, work.correlation);
  }

  // Without markers, the host's part of a step begins with the launch of its first work.
  bool find_launches(Interval on_gpu) {
    size_t pieces = 0;
    size_t launched = 0;
    const HostSpan* first = nullptr;
    Interval launching{~Time{0}, 0};
    for (const GpuWork& work : lane_.work_in(on_gpu)) {
      if (work.kind == WorkKind::kMigration) continue;
      ++pieces;
      const HostSpan* launch = launch_of(work);
      if (launch == nullptr) continue;
      ++launched;
      if (first == nullptr) first = launch;
      threads_.insert(work.thread);
      launching = {std::min(launching.start, launch->start), std::max(launching.end, launch->end)};
    }
    if (first == nullptr) return false;
    // A trace may begin with work whose launches came before it.
    if (window_.on_host.length() > 0) return true;
    window_.on_host = launching;
    if (window_.steps > 0) {
      const std::span<const GpuWork> later = lane_.work_in({on_gpu.end, ~Time{0}});
      const HostSpan* next = later.empty() ? nullptr : launch_of(later[0]);
      if (next != nullptr && next->start > first->start) {
        window_.on_host = {first->start, next->start};
        window_.recorded_ns = later[0].start - lane_.work_in(on_gpu)[0].start;
      }
    }
    return launched >= kLeastLaunchedShare * pieces;
  }

  bool add_calls() {
    const Interval time = window_.on_host;
    SpillVector<model::Span>& spans = window_.store.spans;
    for (const model::ThreadId thread : threads_) {
      if (!log_.calls.is_whole_until(thread, time.end)) return false;
      const std::span<const HostSpan> calls = log_.calls.of(thread);
      for (auto call = std::ranges::lower_bound(calls, time.start, {}, &HostSpan::start);
           call != calls.end() && call->start < time.end; ++call) {
        spans.push_back({.start = call->start,
                         .end = call->end,
                         .correlation = call->correlation,
                         .thread = thread,
                         .name = call->name,
                         .domain = model::Domain::kCudaRuntime});
      }
    }
    if (threads_.size() > 1) std::ranges::stable_sort(spans, {}, &model::Span::start);
    for (const model::Span& span : spans) {
      if (span.correlation != 0) launches_[lane_.process].add(span, window_.store.id_of(span));
    }
    return true;
  }

  // The work of all the process's GPUs that those calls launched.
  void add_work() {
    std::vector<std::pair<const GpuWork*, trace::SpanId>> copies;
    window_.work.push_back(nullptr);
    window_.links.emplace_back();
    const auto number = [&](const GpuWork* work, trace::SpanId launch) {
      window_.work.push_back(work);
      window_.links.push_back({launch});
    };
    for (const WorkLane& lane : log_.lanes) {
      if (lane.process != lane_.process) continue;
      size_t strangers = 0;
      for (const GpuWork& work : lane.work_in({window_.on_host.start, ~Time{0}})) {
        const trace::Launch* launch = launches_[lane.process].find(work.correlation, work.start);
        if (launch == nullptr) {
          // So much later work cannot have overtaken the window's.
          if (work.start > window_.on_host.end && ++strangers > kMostPieces) break;
          continue;
        }
        strangers = 0;
        if (log_.labels[work.label()].engine == Engine::kHostCopy) {
          window_.store.copies.push_back(row_of<model::Copy>(work, lane));
          copies.emplace_back(&work, launch->span);
        } else {
          window_.store.kernels.push_back(row_of<model::Kernel>(work, lane));
          number(&work, launch->span);
        }
      }
    }
    for (const auto& [work, launch] : copies) number(work, launch);
  }

  template <class Row>
  Row row_of(const GpuWork& work, const WorkLane& lane) const {
    return {.start = work.start,
            .end = work.end,
            .correlation = work.correlation,
            .queue = work.is_on_stream ? 0U : work.queue,
            .graph_node = lane.graph_nodes[work.graph_node],
            .device = lane.device,
            .stream = model::StreamId{work.is_on_stream ? work.queue : 0U},
            .thread = work.thread};
  }

  void link() {
    for (model::Wait wait : log_.calls.of(lane_.process).waits) {
      if (wait.kind != model::Wait::Kind::kNodeForNode) {
        if (wait.end < window_.on_host.start) continue;
        wait.correlation = static_cast<uint32_t>(wait.correlation);
        wait.event_correlation = static_cast<uint32_t>(wait.event_correlation);
        if (launches_[lane_.process].find(wait.correlation, wait.start) == nullptr) continue;
      }
      window_.store.waits.push_back(wait);
    }
    window_.dependencies = trace::link_waits(catalog_, window_.store, launches_, window_.links);
  }

  const WorkLog& log_;
  const model::Catalog& catalog_;
  const WorkLane& lane_;
  ReplayWindow& window_;
  std::set<model::ThreadId> threads_;
  trace::Launches launches_;
};

}  // namespace

std::unique_ptr<ReplayWindow> choose_window(const WorkLog& log,
                                            std::span<const WorkLane* const> lanes) {
  auto window = std::make_unique<ReplayWindow>();
  if (lanes.empty()) {
    window->why_empty = "the input has no work on a GPU";
    return window;
  }
  window->lane = *std::ranges::min_element(lanes, {}, &WorkLane::pace);
  window->why_empty = log.why_gaps_mislead();
  if (window->why_empty.empty()) window->why_empty = WindowMaker(log, *window).make();
  if (window->why_empty.empty() && window->store.work_count() == 0) {
    window->why_empty = "the input lacks the calls that launched the GPU's work";
  }
  return window;
}

}  // namespace waveprof::analysis
