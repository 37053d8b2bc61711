#include "analysis/threadtrace/hidden_latency.h"

#include <algorithm>
#include <mutex>

#include "base/parallel.h"
#include "formats/threadtrace/decoded_trace.h"

namespace waveprof::analysis {
namespace {

using namespace threadtrace;

// In order of priority: a pipe's issue is only hidden by those before it.
enum Pipe : uint8_t { kMatrix, kVector, kMemory, kScalar, kNoPipe };

Pipe pipe_of(Category category, bool is_matrix) {
  switch (category) {
    case Category::kVectorAlu:
      return is_matrix ? kMatrix : kVector;
    case Category::kVectorMemory:
    case Category::kFlat:
    case Category::kLds:
      return kMemory;
    case Category::kScalarAlu:
    case Category::kScalarMemory:
      return kScalar;
    default:
      return kNoPipe;
  }
}

using Interval = std::pair<int64_t, int64_t>;  // begin and end

// When something is busy.
class Coverage {
 public:
  Coverage() = default;

  // A pipe does one thing at a time, so work that overlaps queues up.
  static Coverage of_pipe(std::vector<Interval> work) {
    std::sort(work.begin(), work.end());
    return {work, [](int64_t end, Interval next) { return end + (next.second - next.first); }};
  }

  static Coverage of_either(const Coverage& a, const Coverage& b) {
    std::vector<Interval> both(a.busy_.size() + b.busy_.size());
    std::merge(a.busy_.begin(), a.busy_.end(), b.busy_.begin(), b.busy_.end(), both.begin());
    return {both, [](int64_t end, Interval next) { return std::max(end, next.second); }};
  }

  uint64_t between(int64_t begin, int64_t end) const {
    return end > begin ? until(end) - until(begin) : 0;
  }

 private:
  Coverage(const std::vector<Interval>& sorted, int64_t (*extend)(int64_t, Interval)) {
    for (const Interval& next : sorted) {
      if (busy_.empty() || next.first > busy_.back().second) {
        before_.push_back(
            busy_.empty() ? 0 : before_.back() + busy_.back().second - busy_.back().first);
        busy_.push_back(next);
      } else {
        busy_.back().second = extend(busy_.back().second, next);
      }
    }
  }

  int64_t until(int64_t time) const {
    const auto after = std::partition_point(busy_.begin(), busy_.end(),
                                            [&](Interval i) { return i.first < time; });
    if (after == busy_.begin()) return 0;
    return before_[after - busy_.begin() - 1] + std::min(time, after[-1].second) - after[-1].first;
  }

  std::vector<Interval> busy_;
  std::vector<int64_t> before_;  // busy cycles before each interval
};

struct Execution {
  int64_t idle_since;
  int64_t time;
  int32_t stall;
  int32_t duration;
  InstructionId instruction;
  Pipe pipe;

  int64_t issue() const { return time + stall; }
  int64_t end() const { return std::max(issue(), time + duration); }

  HiddenCycles behind(const Coverage& busy, bool hides_issue) const {
    return {busy.between(idle_since, time), busy.between(time, issue()),
            hides_issue ? busy.between(issue(), end()) : 0};
  }
};

class SimdWork : public Listener {
 public:
  void on_wave(const Wave& wave, const InstructionTable& table) override {
    while (pcs_.size() < table.size()) pcs_.push_back(table[pcs_.size()].pc);
    int64_t busy_until = wave.begin;
    for (const Step& step : wave.steps) {
      const Pipe pipe = pipe_of(step.category, table[step.instruction].behaviour.is_matrix);
      simds_[wave.slot.simd].push_back(
          {busy_until, step.time, step.stall, step.duration, step.instruction, pipe});
      busy_until = std::max(busy_until, step.end());
    }
  }

  void on_neighbour_issue(const NeighbourIssue& issue) override {
    neighbour_.emplace_back(issue.time, issue.time + issue.cycles);
  }

  std::vector<HiddenCycles> score() const {
    std::vector<HiddenCycles> hidden(pcs_.size());
    for (const std::vector<Execution>& executions : simds_) {
      if (!executions.empty()) score_simd(executions, hidden);
    }
    return hidden;
  }

  Pc pc(InstructionId id) const { return pcs_[id]; }

 private:
  std::array<Coverage, kNoPipe> busy_pipes(const std::vector<Execution>& executions) const {
    std::array<std::vector<Interval>, kNoPipe> work;
    work[kMemory] = neighbour_;
    for (const Execution& e : executions) {
      if (e.pipe != kNoPipe) work[e.pipe].emplace_back(e.issue(), e.end());
      // A matrix instruction also holds the vector pipe for three quarters of its time.
      if (e.pipe == kMatrix)
        work[kVector].emplace_back(e.issue(), e.issue() + 3 * (e.end() - e.issue()) / 4);
    }
    std::array<Coverage, kNoPipe> busy;
    for (size_t pipe = 0; pipe < busy.size(); ++pipe)
      busy[pipe] = Coverage::of_pipe(std::move(work[pipe]));
    return busy;
  }

  void score_simd(const std::vector<Execution>& executions,
                  std::vector<HiddenCycles>& hidden) const {
    const std::array<Coverage, kNoPipe> own = busy_pipes(executions);
    std::array<Coverage, kNoPipe + 1> above;
    for (size_t pipe = 1; pipe < above.size(); ++pipe) {
      above[pipe] = Coverage::of_either(above[pipe - 1], own[pipe - 1]);
    }
    for (const Execution& e : executions) {
      const HiddenCycles by_own = e.pipe == kNoPipe ? HiddenCycles{} : e.behind(own[e.pipe], false);
      const HiddenCycles by_others =
          e.pipe == kMatrix ? e.behind(own[kVector], false) : e.behind(above[e.pipe], true);
      hidden[e.instruction] += by_others.total() > by_own.total() ? by_others : by_own;
    }
  }

  std::array<std::vector<Execution>, 4> simds_;
  std::vector<Interval> neighbour_;
  std::vector<Pc> pcs_;  // by InstructionId
};

}  // namespace

std::map<PcKey, HiddenCycles> find_hidden_latency(const formats::DecodedDispatch& dispatch) {
  std::map<PcKey, HiddenCycles> by_pc;
  std::mutex mutex;
  parallel_for(dispatch.streams.size(), [&](size_t i) {
    SimdWork work;
    dispatch.replay(dispatch.streams[i], work);
    const std::vector<HiddenCycles> hidden = work.score();
    const std::lock_guard lock(mutex);
    for (InstructionId id = kUnplaced + 1; id < hidden.size(); ++id)
      by_pc[key_of(work.pc(id))] += hidden[id];
  });
  return by_pc;
}

}  // namespace waveprof::analysis
