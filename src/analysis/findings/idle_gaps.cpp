#include "analysis/findings/idle_gaps.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "model/by_id.h"

namespace waveprof::analysis {
namespace {

using model::at_id;
using model::index_of;
using model::Time;

// A launch that takes this long is loading or compiling its kernel.
constexpr uint64_t kSlowLaunchNs = 1'000'000;

// As std::partition_point, but quick when the answer is at or just after `hint`.
size_t search_from(std::span<const HostSpan> calls, size_t& hint, const auto& is_before) {
  constexpr size_t kNear = 8;
  if (hint == 0 || is_before(calls[hint - 1])) {
    const size_t limit = std::min(calls.size(), hint + kNear);
    while (hint < limit && is_before(calls[hint])) ++hint;
    if (hint < limit || hint == calls.size()) return hint;
  }
  return hint = std::partition_point(calls.begin(), calls.end(), is_before) - calls.begin();
}

bool holds(Interval outer, Interval inner) {
  return outer.start <= inner.start && inner.end <= outer.end;
}

void add_idle_time(DeviceIdle& sum, const DeviceIdle& more) {
  sum.idle_ns += more.idle_ns;
  for (size_t cause = 0; cause < kIdleCauses; ++cause) sum.of_cause[cause] += more.of_cause[cause];
}

class GapExplainer {
 public:
  GapExplainer(const Activity& activity, const Labels& labels, IdleGaps& result)
      : activity_(activity), labels_(labels), result_(result) {
    for (uint32_t thread = 0; thread < activity.of_thread.size(); ++thread) {
      callers_.push_back({activity.calls.of(model::ThreadId{thread})});
    }
  }

  // It passes over the gaps that lie within one of `explained`.
  void explain_lane(const WorkLane& lane, std::span<const Interval> times,
                    std::span<const Interval> explained = {}) {
    DeviceIdle whole{lane.device};
    DeviceIdle cut{lane.device};
    typical_ = lane.steps ? lane.steps->typical : Interval{0, ~Time{0}};
    Time busy_until = 0;
    previous_ = launched_ = nullptr;
    next_ = lane.work.begin();
    for (const Interval& time : times) {
      cut.window_ns += time.length();
      for (; next_ != lane.work.end(); ++next_) {
        const Interval gap{std::max(busy_until, time.start), std::min(next_->start, time.end)};
        const Interval uncut{busy_until, next_->start};
        while (!explained.empty() && explained[0].end < uncut.end) explained = explained.subspan(1);
        if (gap.start < gap.end && (explained.empty() || !holds(explained[0], uncut))) {
          device_ = holds(time, uncut) ? &whole : &cut;
          explain_gap_before_any(gap, lane);
        }
        if (next_->start >= time.end) break;
        if (next_->end > busy_until) previous_ = next_;
        busy_until = std::max(busy_until, next_->end);
      }
    }
    add_idle_time(cut, whole);
    result_.devices.push_back(cut);
    result_.in_whole_gaps.push_back(whole);
  }

 private:
  // A thread's calls, and where the last searches in them ended.
  struct Caller {
    std::span<const HostSpan> calls;
    size_t launch = 0;
    size_t first_call = 0;
  };

  // Empty if the launch was not recorded.
  std::span<const HostSpan> calls_from_launch_of(const GpuWork& work) {
    Caller& caller = callers_[index_of(work.thread)];
    const std::span<const HostSpan> calls = caller.calls;
    const size_t launch = search_from(calls, caller.launch, [&](const HostSpan& call) {
      return static_cast<int32_t>(call.correlation - work.correlation) < 0;  // they may wrap
    });
    const bool is_traced = launch < calls.size() && calls[launch].correlation == work.correlation;
    return calls.subspan(is_traced ? launch : calls.size());
  }

  // A few values that are copied to the host, and waited for at once, as item() does.
  bool is_awaited_read(const GpuWork& work) {
    if (work.kind != WorkKind::kTinyCopy) return false;
    const std::string_view direction = activity_.catalog[labels_[work.label()].kernel];
    if (direction != name_of(model::CopyKind::kDeviceToHost)) return false;
    const std::span<const HostSpan> calls = calls_from_launch_of(work);
    return calls.size() > 1 && cause_of(calls[1]) == IdleCause::kSynchronization;
  }

  // No call launches the move of a page. A short gap before one is the driver's handling of faults,
  // and a long one is the doing of the thread that launches next.
  void explain_gap_before_any(Interval gap, const WorkLane& lane) {
    if (next_->kind != WorkKind::kMigration) [[likely]] {
      return explain_gap(gap);
    }
    if (launched_ == nullptr || launched_ < next_) {
      launched_ = std::find_if(next_, lane.work.end(), [](const GpuWork& work) {
        return work.kind != WorkKind::kMigration;
      });
    }
    if (gap.length() <= kLongestFaultHandlingNs || launched_ == lane.work.end()) {
      device_->idle_ns += gap.length();
      device_->of_cause[index_of(IdleCause::kCopy)] += gap.length();
      result_.in_page_faults_ns += gap.length();
      return;
    }
    const GpuWork* move = std::exchange(next_, launched_);
    explain_gap(gap);
    next_ = move;
  }

  void explain_gap(Interval gap) {
    const GpuWork& next = *next_;
    const Time start = gap.start;
    gap_ = gap;
    now_ = start;
    causes_seen_ = 0;
    device_->idle_ns += gap.length();
    const std::span<const HostSpan> launch = calls_from_launch_of(next);
    if (launch.empty()) result_.untraced_ns += gap.length();
    const Time submitted = launch.empty() ? gap.end : std::min(launch[0].end, gap.end);

    was_queued_ = submitted <= start;
    read_ = nullptr;
    if (previous_ != nullptr && is_awaited_read(*previous_)) read_ = previous_;
    if (is_awaited_read(next)) read_ = &next;

    if (submitted > start) {
      Caller& caller = callers_[index_of(next.thread)];
      const size_t first = search_from(caller.calls, caller.first_call,
                                       [&](const HostSpan& call) { return call.end <= start; });
      follow_thread(caller.calls.subspan(first), submitted);
    }
    const uint64_t queued = gap.end - now_;
    // A fill, or a copy within the GPU, is launched like a kernel.
    const bool is_copy = labels_[next.label()].engine == Engine::kHostCopy;
    if (queued > kLaunchOverheadNs && !is_copy) {
      result_.queued_ns += queued;
      charge(IdleCause::kSynchronization, next.start);
    } else {
      charge(is_copy ? IdleCause::kCopy : IdleCause::kLaunch, next.start);
    }
  }

  void follow_thread(std::span<const HostSpan> calls, Time until) {
    if (!calls.empty() && calls[0].start < now_) charge_drain(calls[0]);
    for (const HostSpan& call : calls) {
      if (call.start >= until) break;
      between_calls(call.start);
      charge_call(call, std::min(call.end, until));
    }
    between_calls(until);
  }

  // The queue ran dry while the thread waited for it. Without that wait the thread would have been
  // ahead by as long, so that much of what follows is the wait's doing.
  void charge_drain(const HostSpan& call) {
    const IdleCause cause = cause_of(call);
    if (cause == IdleCause::kLaunch || cause == IdleCause::kHostWork) return;
    charge_call(call, call.end + (now_ - call.start));
  }

  void charge_call(const HostSpan& call, Time until) {
    const IdleCause cause = cause_of(call);
    if (cause != IdleCause::kLaunch && cause != IdleCause::kHostWork && until > now_) {
      result_.on_host[index_of(cause)][next_->thread].push_back({call.start, call.end});
    }
    charge(cause, until, call.name);
  }

  void between_calls(Time until) {
    if (until <= now_) return;
    const bool has_operator = labels_[next_->label()].has_operator();
    if (until - now_ <= (has_operator ? kOperatorOverheadNs : kLaunchOverheadNs)) {
      return charge(IdleCause::kLaunch, until);
    }
    result_.on_host[index_of(IdleCause::kHostWork)][next_->thread].push_back({now_, until});
    charge(IdleCause::kHostWork, until);
  }

  IdleCause cause_of(const HostSpan& call) {
    std::optional<IdleCause>& cause = at_id(cause_of_name_, call.name);
    if (!cause) cause = kind_of_call(activity_.catalog[call.name]);
    const uint64_t duration = call.end - call.start;
    if (*cause == IdleCause::kLaunch && duration > kSlowLaunchNs) return IdleCause::kHostWork;
    // Asking for the device or the last error is part of launching.
    if (*cause == IdleCause::kHostWork && duration <= kLaunchOverheadNs) return IdleCause::kLaunch;
    return *cause;
  }

  // Every charge starts where the last one ended, so the causes add up to the gap.
  void charge(IdleCause cause, Time until, model::StringId call = {}) {
    until = std::min(until, gap_.end);
    if (until <= now_) return;
    if (read_ != nullptr && (cause == IdleCause::kLaunch || cause == IdleCause::kCopy)) {
      cause = IdleCause::kSynchronization;
      call = {};
    }
    const uint64_t length = until - now_;
    const uint32_t index = index_of(cause);
    note_surroundings(cause, {now_, until});
    now_ = until;
    device_->of_cause[index] += length;
    result_.before_work[index][index_of(next_->kind)] += length;
    if (model::is_set(call)) at_id(result_.in_call[index], call) += length;
    if ((causes_seen_ >> index & 1) == 0) ++result_.gaps[index];
    causes_seen_ |= 1 << index;
  }

  void note_surroundings(IdleCause cause, Interval time) {
    const uint32_t index = index_of(cause);
    at_id(result_.before_label[index], next_->label()) += time.length();
    const GpuWork* copy = read_ != nullptr ? read_ : previous_;
    if (cause == IdleCause::kSynchronization && copy != nullptr &&
        labels_[copy->label()].engine == Engine::kHostCopy) {
      at_id(result_.after_reading, copy->label()) += time.length();
    }
    if (cause == IdleCause::kLaunch && (next_->kind == WorkKind::kTinyKernel || !was_queued_)) {
      const size_t part = labels_[next_->label()].is_in_optimizer ? 1 : 0;
      result_.closable[part][index_of(next_->kind)] += time.length();
    }
    Interval& longest = result_.longest[index];
    const bool is_typical = time.start >= typical_.start && time.end <= typical_.end;
    if (longest.length() == 0 || (is_typical && time.length() > longest.length())) longest = time;
    const std::vector<Interval>& loading = activity_.of_thread[index_of(next_->thread)].loading;
    if (const uint64_t ns = loading.empty() ? 0 : overlap(loading, time); ns > 0) {
      result_.loading_ns[index] += ns;
      result_.loading[next_->thread].push_back(time);
    }
  }

  const Activity& activity_;
  const Labels& labels_;
  IdleGaps& result_;
  std::vector<Caller> callers_;  // by thread
  std::vector<std::optional<IdleCause>> cause_of_name_;
  DeviceIdle* device_ = nullptr;
  Interval typical_;
  Interval gap_;
  const GpuWork* previous_ = nullptr;
  const GpuWork* next_ = nullptr;
  const GpuWork* launched_ = nullptr;  // the first from `next_` that moves no page
  const GpuWork* read_ = nullptr;      // one of those two, if the host waits to read it
  bool was_queued_ = false;
  Time now_ = 0;
  uint32_t causes_seen_ = 0;
};

}  // namespace

std::string_view name_of(IdleCause cause) {
  constexpr std::string_view kNames[] = {"launch", "synchronization", "copy", "allocation",
                                         "host_work"};
  return kNames[index_of(cause)];
}

IdleGaps explain_idle_gaps(const Activity& activity, const Labels& labels,
                           std::span<const WorkLane* const> lanes) {
  IdleGaps result;
  GapExplainer explainer(activity, labels, result);
  for (const WorkLane* lane : lanes) {
    if (activity.is_disturbed[index_of(lane->device)] == 0) {
      explainer.explain_lane(*lane, lane->steady);
    }
  }
  return result;
}

std::vector<DeviceIdle> explain_whole_run(const Activity& activity, const Labels& labels,
                                          std::span<const WorkLane* const> lanes,
                                          const IdleGaps& steady) {
  IdleGaps result;
  GapExplainer explainer(activity, labels, result);
  for (const WorkLane* lane : lanes) {
    if (activity.is_disturbed[index_of(lane->device)] != 0) continue;
    const auto known = std::ranges::find(steady.in_whole_gaps, lane->device, &DeviceIdle::device);
    if (known == steady.in_whole_gaps.end()) {
      explainer.explain_lane(*lane, lane->recorded);
    } else {
      explainer.explain_lane(*lane, lane->recorded, lane->steady);
      add_idle_time(result.devices.back(), *known);
    }
  }
  return std::move(result.devices);
}

}  // namespace waveprof::analysis
