#include "analysis/replay/step_graph.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "analysis/replay/hidden_times.h"

namespace waveprof::analysis {
namespace {

using model::index_of;
using model::is_set;
using model::Time;
using trace::Dependency;
using trace::WorkId;

constexpr uint32_t kNone = UINT32_MAX;
// With so much work outstanding, a launch may wait for room in the queue.
constexpr size_t kDeepQueue = 32;

double between(Time from, Time to) {
  return static_cast<double>(static_cast<int64_t>(to - from));
}

// PyTorch's autograd thread launches while the thread that called backward() waits for it.
bool threads_take_turns(std::span<const model::Span> calls) {
  size_t overlaps = 0;
  Time busy_until = 0;
  for (const model::Span& call : calls) {
    overlaps += call.start < busy_until ? 1 : 0;
    busy_until = std::max(busy_until, call.end);
  }
  return 100 * overlaps <= calls.size();
}

class GraphBuilder {
 public:
  GraphBuilder(const WorkLog& log, const ReplayWindow& window)
      : log_(log),
        window_(window),
        store_(window.store),
        take_turns_(threads_take_turns(store_.spans)),
        place_of_(window.work.size(), kNone) {
    graph_.steps = window.steps;
    graph_.calls.reserve(store_.spans.size());
    graph_.work.reserve(window.work.size());
    by_launch_.resize(window.work.size() - 1);
    std::iota(by_launch_.begin(), by_launch_.end(), 1);
    std::ranges::stable_sort(by_launch_, {}, [&](uint32_t id) {
      return std::pair(window.links[id].launch, window.work[id]->start);
    });
    for (const uint32_t id : by_launch_) by_end_.emplace_back(window.work[id]->end, id);
    std::ranges::sort(by_end_);
    for (const Dependency& each : window.dependencies) {
      if (is_set(each.waiter)) awaited_by_work_.emplace(each.waiter, each.awaited);
      if (!is_set(each.waiter)) awaited_by_call_.emplace(each.call, each);
    }
  }

  StepGraph build() && {
    std::span<const uint32_t> rest = by_launch_;
    for (const model::Span& call : store_.spans) {
      const auto is_its = [&](uint32_t id) {
        return window_.links[id].launch == store_.id_of(call);
      };
      const size_t count = std::ranges::find_if_not(rest, is_its) - rest.begin();
      add_call(call, rest.first(count));
      rest = rest.subspan(count);
    }
    close_chains();
    name_calls_by_next_work();
    shorten_blocked_calls(graph_, maybe_blocked_);
    settle_delays(graph_);
    const Time last_end = std::max(by_end_.back().first, window_.on_host.end);
    graph_.recorded_ns = window_.steps > 0 ? static_cast<double>(window_.recorded_ns)
                                           : between(window_.on_host.start, last_end);
    return std::move(graph_);
  }

 private:
  struct Chain {
    uint32_t first_call = 0;
    Time returned = 0;
  };

  void add_call(const model::Span& span, std::span<const uint32_t> launched) {
    const auto [found, is_new] =
        chains_.try_emplace(take_turns_ ? model::ThreadId{} : span.thread, graph_.chains);
    if (is_new) {
      ++graph_.chains;
      chain_states_.push_back({static_cast<uint32_t>(graph_.calls.size()), window_.on_host.start});
    }
    Time& returned = chain_states_[found->second].returned;
    CallNode call{.gap = {std::min(returned, span.start), span.start},
                  .thread = span.thread,
                  .name = span.name,
                  .kind = kind_of(span.name),
                  .chain = found->second};
    call.before = static_cast<double>(call.gap.length());
    returned = std::max(returned, span.end);

    const bool is_queue_deep = outstanding_at(span.start) >= kDeepQueue;
    Time handed_over = span.end;
    if (!launched.empty()) {
      handed_over = std::clamp(window_.work[launched[0]]->start, span.start, span.end);
    }
    const bool waits_for_own = waits_for_own_copy(span, call.kind, launched);
    if (waits_for_own) handed_over = std::min<Time>(handed_over, span.start + kLongestLaunchNs);
    call.work.first = graph_.work.size();
    add_launched(launched, handed_over);
    call.work.end = graph_.work.size();

    const Time awaited_end = find_awaited(span, waits_for_own, call);
    if (call.waits() && launched.empty()) handed_over = span.start;
    call.entry = between(span.start, handed_over);
    call.exit = between(std::max(handed_over, awaited_end), span.end);
    if (is_queue_deep && !call.waits() && call.kind != CallKind::kAllocation) {
      maybe_blocked_.push_back(graph_.calls.size());
    }
    graph_.calls.push_back(call);
  }

  CallKind kind_of(model::StringId name) {
    const auto [known, is_new] = kinds_.try_emplace(name);
    if (is_new) known->second = kind_of_call(log_.labels.catalog()[name]);
    return known->second;
  }

  size_t outstanding_at(Time time) {
    while (ended_ < by_end_.size() && by_end_[ended_].first <= time) ++ended_;
    // The window's first calls also queue behind work that was launched before it.
    const Time first_start = window_.work[by_launch_[0]]->start;
    const size_t earlier =
        time < first_start ? window_.lane->work_in({time, first_start}).size() : 0;
    return earlier + launched_ - std::min(launched_, ended_);
  }

  // A copy from pageable memory keeps its call until nearly all of it is staged.
  bool waits_for_own_copy(const model::Span& span, CallKind kind,
                          std::span<const uint32_t> launched) const {
    if (kind != CallKind::kCopy || launched.empty()) return false;
    if (awaited_by_call_.contains(store_.id_of(span))) return true;
    const GpuWork& copy = *window_.work[launched.back()];
    return copy.start + kLaunchOverheadNs < span.end ||
           (copy.end <= span.end && log_.labels[copy.label()].engine == Engine::kHostCopy);
  }

  // Returns when it ended.
  Time find_awaited(const model::Span& span, bool waits_for_own, CallNode& call) {
    call.awaited.first = graph_.edges.size();
    Time end = 0;
    const auto await = [&](uint32_t place) {
      if (place == kNone) return;
      graph_.edges.push_back(place);
      end = std::max(end, recorded_[place].end);
    };
    if (waits_for_own) await(call.work.end - 1);
    const auto known = awaited_by_call_.find(store_.id_of(span));
    if (known != awaited_by_call_.end() && !waits_for_own) {
      await(place_of_[index_of(known->second.awaited)]);
    }
    call.awaited.end = graph_.edges.size();
    // Freeing memory waits for the whole GPU.
    const std::string_view name = log_.labels.catalog()[span.name];
    const bool may_await_all =
        call.kind == CallKind::kAllocation
            ? name.ends_with("Free") || name.ends_with("FreeHost") || name.ends_with("HostFree")
            : call.kind == CallKind::kSynchronization &&
                  (name.find("Device") != name.npos || name.find("Ctx") != name.npos);
    call.awaits_all = may_await_all && all_ended_ <= span.end + kUnexplainedNs;
    if (call.kind == CallKind::kSynchronization && launched_ == 0 && graph_.steps > 0) {
      end = end_of_earlier_work({span.start, span.end});
      call.awaits_all |= end != 0;
      return end;
    }
    return call.awaits_all ? all_ended_ : end;
  }

  // When the last work ended in that time, of what was launched before the window. Else 0.
  Time end_of_earlier_work(Interval time) const {
    const std::span<const GpuWork> earlier = window_.lane->work_in({0, time.end});
    Time end = 0;
    for (const GpuWork& work : earlier.last(std::min(earlier.size(), kDeepQueue))) {
      if (work.end > time.start && work.end <= time.end) end = std::max(end, work.end);
    }
    return end;
  }

  uint32_t queue_of(uint32_t id) {
    const auto key = store_.visit(
        WorkId{id}, [](const auto& row) { return std::tuple(row.device, row.stream, row.queue); });
    const auto [found, is_new] = queues_.try_emplace(key, graph_.queues);
    if (is_new) last_of_queue_.resize(++graph_.queues, kNone);
    return found->second;
  }

  // A graph's branches begin after all that is in its stream, and all that follows waits for them.
  void add_launched(std::span<const uint32_t> launched, Time handed_over) {
    if (launched.empty()) return;
    launched_ += launched.size();
    const uint32_t queue = queue_of(launched[0]);
    const LabelId label = window_.work[launched[0]]->label();
    const bool has_branches = std::ranges::any_of(
        launched.subspan(1), [&](uint32_t id) { return queue_of(id) != queue; });
    if (!has_branches) {
      for (const uint32_t id : launched) add_work(id, handed_over, kNone);
      return;
    }
    const uint32_t fork = add_junction(queue, label, {});
    for (const uint32_t id : launched) add_work(id, handed_over, fork);
    std::vector<uint32_t> leaves;
    std::ranges::copy_if(last_of_queue_, std::back_inserter(leaves),
                         [fork](uint32_t last) { return last != kNone && last > fork; });
    const uint32_t join = add_junction(queue, label, leaves);
    for (const uint32_t id : launched) place_of_[id] = join;
  }

  uint32_t add_junction(uint32_t queue, LabelId label, std::span<const uint32_t> awaited) {
    WorkNode node{.label = label, .queue = queue, .is_real = false};
    node.awaited.first = graph_.edges.size();
    graph_.edges.insert(graph_.edges.end(), awaited.begin(), awaited.end());
    node.awaited.end = graph_.edges.size();
    const Time time = ready_time(node);
    return append(node, {time, time});
  }

  Time ready_time(const WorkNode& node) const {
    const uint32_t previous = last_of_queue_[node.queue];
    Time ready = previous == kNone ? 0 : recorded_[previous].end;
    for (uint32_t edge = node.awaited.first; edge < node.awaited.end; ++edge) {
      ready = std::max(ready, recorded_[graph_.edges[edge]].end);
    }
    return ready;
  }

  uint32_t append(const WorkNode& node, Interval time) {
    graph_.work.push_back(node);
    recorded_.push_back(time);
    all_ended_ = std::max(all_ended_, time.end);
    return last_of_queue_[node.queue] = graph_.work.size() - 1;
  }

  void add_work(uint32_t id, Time handed_over, uint32_t fork) {
    const GpuWork& work = *window_.work[id];
    WorkNode node{.duration = static_cast<double>(work.ns()),
                  .label = work.label(),
                  .queue = queue_of(id),
                  .is_in_graph = work.graph_node != 0 || work.kind == WorkKind::kGraphKernel};
    node.awaited.first = graph_.edges.size();
    if (fork != kNone) graph_.edges.push_back(fork);
    for (auto [each, end] = awaited_by_work_.equal_range(WorkId{id}); each != end; ++each) {
      const uint32_t place = place_of_[index_of(each->second)];
      if (place != kNone) graph_.edges.push_back(place);
    }
    node.awaited.end = graph_.edges.size();
    Time ready = ready_time(node);
    if (between(std::max(ready, handed_over), work.start) > kUnexplainedNs) {
      ready = std::max(ready, infer_awaited(work, std::max(ready, handed_over), node));
    }
    node.latency = between(handed_over, work.start);
    node.gap = ready == 0 ? node.latency : between(ready, work.start);
    place_of_[id] = append(node, {work.start, work.end});
  }

  // It waited for room on the GPU, or for an event that is not recorded. Returns until when.
  Time infer_awaited(const GpuWork& work, Time since, WorkNode& node) {
    const auto later = std::ranges::upper_bound(by_end_, std::pair(work.start, kNone));
    if (later != by_end_.begin()) {
      const auto [end, id] = later[-1];
      const uint32_t place = place_of_[id];
      if (end > since && place != kNone && recorded_[place].end <= work.start) {
        graph_.edges.push_back(place);
        ++node.awaited.end;
        return end;
      }
    }
    // The first work of a queue may wait for some that was launched before the window.
    return last_of_queue_[node.queue] == kNone ? end_of_earlier_work({since, work.start}) : 0;
  }

  // What a chain does after its last call comes before its first in the next round.
  void close_chains() {
    if (window_.steps == 0) return;
    for (const Chain& chain : chain_states_) {
      const Interval tail{std::min(chain.returned, window_.on_host.end), window_.on_host.end};
      CallNode last{.before = static_cast<double>(tail.length()), .gap = tail};
      last.thread = graph_.calls[chain.first_call].thread;
      last.chain = graph_.calls[chain.first_call].chain;
      last.kind = CallKind::kHostWork;
      graph_.calls.push_back(last);
    }
  }

  void name_calls_by_next_work() {
    LabelId next = graph_.work[0].label;
    for (auto call = graph_.calls.rbegin(); call != graph_.calls.rend(); ++call) {
      if (!call->work.empty()) next = graph_.work[call->work.first].label;
      call->label = next;
      // As for the causes of idle time, a short gap is part of launching.
      if (log_.labels[next].has_operator()) {
        call->longest_launching = kOperatorOverheadNs;
      } else if (call->before <= kLaunchOverheadNs) {
        call->longest_launching = kLaunchOverheadNs;
      }
    }
  }

  const WorkLog& log_;
  const ReplayWindow& window_;
  const trace::Store& store_;
  const bool take_turns_;
  StepGraph graph_;

  // Of the window's work, by its ids.
  std::vector<uint32_t> by_launch_;
  std::vector<std::pair<Time, uint32_t>> by_end_;
  std::vector<uint32_t> place_of_;  // of the node to wait for
  std::multimap<WorkId, WorkId> awaited_by_work_;
  std::map<trace::SpanId, Dependency> awaited_by_call_;

  std::map<model::StringId, CallKind> kinds_;
  std::map<model::ThreadId, uint32_t> chains_;
  std::vector<Chain> chain_states_;
  std::map<std::tuple<model::DeviceId, model::StreamId, uint64_t>, uint32_t> queues_;
  std::vector<uint32_t> last_of_queue_;
  std::vector<Interval> recorded_;  // of each node
  std::vector<uint32_t> maybe_blocked_;
  Time all_ended_ = 0;
  size_t launched_ = 0;
  size_t ended_ = 0;
};

}  // namespace

StepGraph make_step_graph(const WorkLog& log, const ReplayWindow& window) {
  return GraphBuilder(log, window).build();
}

}  // namespace waveprof::analysis
