#include "launch/monitor/step_clock.h"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

namespace waveprof::launch {
namespace {

constexpr size_t kGapsKept = 512;
// So a warm-up does not hide the slow steps after it, while a third pause of one kind is usual.
constexpr size_t kLongestLeftOut = 2;
constexpr size_t kFewestSteps = 8;
constexpr uint64_t kShortestWatchNs = 1'000'000'000;
constexpr uint64_t kBetweenLessonsNs = 100'000'000;
// A shorter delay holds too few samples to be explained.
constexpr uint64_t kLeastDelayNs = 50'000'000;

}  // namespace

uint64_t StepClock::add_beat(model::Time time, bool was_traced) {
  if (time <= last_beat_) return 0;  // threads may post out of order
  const model::Time before = std::exchange(last_beat_, time);
  if (before == 0) return 0;
  if (was_traced) return time - before;
  gaps_.push_back(time - before);
  if (gaps_.size() > kGapsKept) gaps_.pop_front();
  watched_ns_ += time - before;
  if (time >= next_lesson_) learn();
  return time - before;
}

void StepClock::learn() {
  next_lesson_ = last_beat_ + kBetweenLessonsNs;
  if (gaps_.size() < kFewestSteps + kLongestLeftOut) return;
  std::vector<uint64_t> gaps(gaps_.begin(), gaps_.end());
  std::ranges::sort(gaps);
  const uint64_t left_out_ns = std::reduce(gaps.end() - kLongestLeftOut, gaps.end());
  gaps.resize(gaps.size() - kLongestLeftOut);
  std::vector<uint64_t> sums(gaps.size());
  std::partial_sum(gaps.begin(), gaps.end(), sums.begin());
  const uint64_t usual_ns = gaps[std::ranges::lower_bound(sums, sums.back() / 2) - sums.begin()];
  const size_t steps = gaps.end() - std::ranges::lower_bound(gaps, usual_ns / 2);
  const bool is_enough = steps >= kFewestSteps && watched_ns_ - left_out_ns >= kShortestWatchNs;
  if (!is_enough && !knows_pace()) return;
  usual_ns_ = usual_ns;
  slow_ns_ = std::max({2 * usual_ns, usual_ns + kLeastDelayNs, gaps.back() + gaps.back() / 2});
}

}  // namespace waveprof::launch
