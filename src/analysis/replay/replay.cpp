#include "analysis/replay/replay.h"

#include <algorithm>

namespace waveprof::analysis {
namespace {

using model::index_of;

// The host needs some steps to get as far ahead of the GPU as it will be in a long run.
constexpr uint64_t kStepsToSettle = 6;

// A moment in the replay, and the stretch of time that led to it.
struct Moment {
  double time = 0;
  int32_t cause = -1;  // a place in the history
};

Moment later_of(Moment a, Moment b) {
  return b.time > a.time ? b : a;
}

struct Factors {
  double gpu = 1;
  double host = 1;
  double gaps = 1;
  bool runs_beside = false;
  bool is_awaited = true;
};

PathKind path_kind_of(const Label& label) {
  switch (label.busy()) {
    case Busy::kCommunication:
      return PathKind::kCommunication;
    case Busy::kCopy:
      return PathKind::kCopies;
    default:
      return PathKind::kKernels;
  }
}

struct Event {
  PathStretch stretch;
  int32_t cause;
};

// Room for two rounds. It is used again, as fresh memory costs more than the replay that fills it.
std::span<Event> room_for_history(const StepGraph& graph) {
  constexpr size_t kEventsOfCall = 4;
  constexpr size_t kEventsOfWork = 2;
  thread_local SpillVector<Event> room;
  const size_t rounds = graph.repeats ? 2 : 1;
  const size_t events =
      rounds * (kEventsOfCall * graph.calls.size() + kEventsOfWork * graph.work.size());
  if (room.size() < events) room.resize(events);
  return room;
}

template <bool kWithPath>
class Replayer {
 public:
  Replayer(const StepGraph& graph, const Labels& labels, const Scenario& scenario)
      : graph_(graph),
        labels_(labels),
        scenario_(scenario),
        change_(scenario.change != nullptr ? *scenario.change : no_change_),
        factors_(labels.size()),
        chains_(graph.chains),
        queues_(graph.queues),
        ends_(graph.work.size()) {
    const Outlook outlook = scenario.outlook;
    for (const auto& [label, left] : change_.of_label) {
      const double launches = left.launches.*outlook;
      factors_[index_of(label)] = {left.gpu.*outlook, launches * left.host.*outlook,
                                   launches * left.gaps.*outlook, left.runs_beside,
                                   left.is_awaited};
    }
  }

  Replayed run() {
    const uint64_t lead_in = graph_.repeats ? (kStepsToSettle - 1) / graph_.steps + 1 : 0;
    if (kWithPath) history_ = room_for_history(graph_);
    // The path may begin in the round before the last.
    for (uint64_t round = 0; round < lead_in; ++round) {
      keeps_history_ = round + 1 == lead_in;
      run_round();
    }
    keeps_history_ = true;
    const Moment host_before = host_end();
    const Moment gpu_before = all_work_;
    beside_ = {};
    run_round();
    // Where the host runs ahead for ever, the two advance by different amounts.
    const bool gpu_is_last = all_work_.time - gpu_before.time >= host_end().time - host_before.time;
    const Moment end = gpu_is_last ? all_work_ : host_end();
    const double start = gpu_is_last ? gpu_before.time : host_before.time;
    if (beside_.ns > end.time - start) return {beside_.ns, {beside_}};
    return {end.time - start, path_to(end, start)};
  }

 private:
  [[gnu::always_inline]] Moment after(Moment from, double ns, PathKind kind, LabelId label,
                                      model::StringId call = {}) {
    if (!kWithPath || !keeps_history_ || ns == 0) return {from.time + ns, from.cause};
    // Filled in place, as copying a struct that was just written stalls the CPU.
    Event& event = history_[events_];
    event.stretch.kind = kind;
    event.stretch.label = label;
    event.stretch.call = call;
    event.stretch.ns = ns;
    event.cause = from.cause;
    return {from.time + ns, events_++};
  }

  Moment host_end() const {
    Moment end;
    for (const Moment& chain : chains_) end = later_of(end, chain);
    return end;
  }

  void run_round() {
    elsewhere_.assign(change_.host_work.size(), 0);
    for (const CallNode& call : graph_.calls) run_call(call);
    for (const double ns : elsewhere_) {
      if (ns > beside_.ns) beside_ = {.kind = PathKind::kHostWork, .ns = ns};
    }
  }

  // The share of the gap before a call that the change takes away.
  double share_removed(const CallNode& call, double ns) {
    double removed = 0;
    for (size_t i = 0; i < change_.host_work.size() && call.before > 0; ++i) {
      const Change::HostWork& work = change_.host_work[i];
      const auto times = work.times.find(call.thread);
      if (times == work.times.end()) continue;
      const double share = static_cast<double>(overlap(times->second, call.gap)) / call.before;
      removed += share * (1 - work.left.*scenario_.outlook);
      elsewhere_[i] += ns * share * work.elsewhere.*scenario_.outlook;
    }
    return std::min(removed, 1.0);
  }

  [[gnu::always_inline]] void run_call(const CallNode& call) {
    const double host = factors_[index_of(call.label)].host;
    const Change::CallsLeft& left = change_.of_calls[index_of(call.kind)];
    Moment& now = chains_[call.chain];

    const double before = std::max(call.before - scenario_.own_cost * call.own_before, 0.0);
    const double kept = change_.host_work.empty() ? 1 : 1 - share_removed(call, before);
    const double launching = std::min(before, call.longest_launching);
    now = after(now, kept * (before - launching), PathKind::kHostWork, call.label);
    now = after(now, kept * launching * host, PathKind::kLaunching, call.label);

    // Asking for the device or the last error is part of launching.
    const bool launches = !call.waits() && call.kind != CallKind::kAllocation &&
                          (!call.work.empty() || call.entry <= kLaunchOverheadNs);
    const double share = left.time.*scenario_.outlook * (launches ? host : 1);
    const PathKind kind = launches ? PathKind::kLaunching : PathKind::kCalls;
    const double entry = std::max(call.entry - scenario_.own_cost * call.own_entry, 0.0);
    now = after(now, share * entry, kind, call.label, call.name);
    for (uint32_t place = call.work.first; place < call.work.end; ++place) run_work(place, now);

    const Moment handed_over = now;
    if (call.waits() && (!left.wait || !is_still_awaited(call))) return;
    if (call.awaits_all) now = later_of(now, all_work_);
    now = awaiting(now, call.awaited);
    // A call can return before the copy that it staged ends, but not before it began.
    const double exit = std::max(share * call.exit, handed_over.time - now.time);
    now = after(now, exit, kind, call.label, call.name);
  }

  bool is_still_awaited(const CallNode& call) const {
    if (call.awaited.empty() || call.awaits_all) return true;
    return factors_[index_of(graph_.work[graph_.edges[call.awaited.first]].label)].is_awaited;
  }

  Moment awaiting(Moment moment, IndexRange edges) const {
    for (uint32_t edge = edges.first; edge < edges.end; ++edge) {
      moment = later_of(moment, ends_[graph_.edges[edge]]);
    }
    return moment;
  }

  [[gnu::always_inline]] void run_work(uint32_t place, Moment handed_over) {
    const WorkNode& work = graph_.work[place];
    const Factors& factors = factors_[index_of(work.label)];
    Moment now = awaiting(queues_[work.queue], work.awaited);
    if (work.is_real) {
      const double duration = work.duration * factors.gpu;
      // A kernel can begin while the last one ends, and then its gap is negative.
      const double gap = work.gap - scenario_.own_cost * work.own_gap;
      const double scaled_gap =
          gap < 0 ? std::max(gap * std::min(factors.gpu, 1.0), -duration) : gap * factors.gaps;
      now = handed_over.time + work.latency > now.time + scaled_gap
                ? after(handed_over, work.latency, PathKind::kGaps, work.label)
                : after(now, scaled_gap, PathKind::kGaps, work.label);
      const PathKind kind =
          kWithPath || factors.runs_beside ? path_kind_of(labels_[work.label]) : PathKind{};
      now = after(now, duration, kind, work.label);
      if (factors.runs_beside) beside_ = {kind, work.label, {}, beside_.ns + work.duration};
    }
    ends_[place] = queues_[work.queue] = now;
    all_work_ = later_of(all_work_, now);
  }

  std::vector<PathStretch> path_to(Moment end, double start) const {
    std::vector<PathStretch> path;
    path.reserve(events_ / 2);
    double left = end.time - start;
    for (int32_t cause = end.cause; cause >= 0 && left > 0; cause = history_[cause].cause) {
      PathStretch& stretch = path.emplace_back(history_[cause].stretch);
      stretch.ns = std::min(stretch.ns, left);
      left -= stretch.ns;
    }
    return path;
  }

  const Change no_change_;
  const StepGraph& graph_;
  const Labels& labels_;
  const Scenario& scenario_;
  const Change& change_;
  std::vector<Factors> factors_;  // by label

  std::vector<Moment> chains_;
  std::vector<Moment> queues_;
  std::vector<Moment> ends_;  // of each piece of work
  Moment all_work_;
  // What was moved beside the rest still has to fit into the steps.
  PathStretch beside_;
  std::vector<double> elsewhere_;
  std::span<Event> history_;
  int32_t events_ = 0;
  bool keeps_history_ = false;
};

}  // namespace

Replayed replay(const StepGraph& graph, const Labels& labels, const Scenario& scenario,
                bool with_path) {
  return with_path ? Replayer<true>(graph, labels, scenario).run()
                   : Replayer<false>(graph, labels, scenario).run();
}

}  // namespace waveprof::analysis
