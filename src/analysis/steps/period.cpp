#include "analysis/steps/period.h"

#include <algorithm>
#include <map>
#include <optional>

#include "base/spill_vector.h"

namespace waveprof::analysis {
namespace {

constexpr size_t kMostPerRepeat = 4;
constexpr size_t kMostPeriods = 24;
constexpr size_t kRepeatsCompared = 5;
constexpr double kLeastLikeness = 0.7;

bool is_about(uint32_t length, uint32_t typical) {
  return 10 * static_cast<uint64_t>(std::max(length, typical) - std::min(length, typical)) <=
         typical;
}

// How evenly some positions are spaced.
struct Spacing {
  explicit Spacing(std::span<const uint32_t> anchors) {
    if (anchors.size() < 2) return;
    Positions lengths(anchors.size() - 1);
    for (size_t i = 0; i < lengths.size(); ++i) lengths[i] = anchors[i + 1] - anchors[i];
    Positions sorted = lengths;
    const auto middle = sorted.begin() + static_cast<ptrdiff_t>(sorted.size() / 2);
    std::ranges::nth_element(sorted, middle);
    length = *middle;
    const auto is_regular = [this](uint32_t each) { return is_about(each, length); };
    regular = std::ranges::count_if(lengths, is_regular);
    first = std::ranges::find_if(lengths, is_regular) - lengths.begin();
    last = lengths.rend() - std::find_if(lengths.rbegin(), lengths.rend(), is_regular);
  }

  size_t irregular() const { return last - first - regular; }
  int64_t merit() const { return static_cast<int64_t>(regular - irregular()); }

  uint32_t length = 0;
  size_t regular = 0;
  // The anchors at which the first regular repeat starts and the last one ends.
  size_t first = 0;
  size_t last = 0;
};

Positions every(size_t stride, std::span<const uint32_t> positions) {
  Positions kept;
  for (size_t i = (positions.size() - 1) % stride; i < positions.size(); i += stride) {
    kept.push_back(positions[i]);
  }
  return kept;
}

// Where each number occurs.
class Occurrences {
 public:
  explicit Occurrences(std::span<const uint32_t> sequence) : positions_(sequence.size()) {
    starts_.resize(std::ranges::max(sequence) + size_t{3});
    for (const uint32_t number : sequence) ++starts_[number + 2];
    for (size_t i = 1; i < starts_.size(); ++i) starts_[i] += starts_[i - 1];
    for (uint32_t at = 0; at < sequence.size(); ++at) positions_[starts_[sequence[at] + 1]++] = at;
  }

  size_t numbers() const { return starts_.size() - 2; }
  std::span<const uint32_t> of(size_t number) const {
    return {positions_.data() + starts_[number], starts_[number + 1] - starts_[number]};
  }

 private:
  SpillVector<uint32_t> positions_;
  std::vector<uint32_t> starts_;
};

struct Candidate {
  Positions anchors;
  uint32_t length = 0;
  int64_t merit = 0;
  uint64_t weight = 0;
};

// The repeats begin and end where the sequence stops following them, on either side of the anchors.
Period widened(std::span<const uint32_t> sequence, const Candidate& candidate, bool is_cut) {
  const Positions& anchors = candidate.anchors;
  const uint32_t last = anchors.back();
  const uint32_t before_last = anchors[anchors.size() - 2];
  uint32_t ahead = 1;
  while (!is_cut && last + ahead < sequence.size() && before_last + ahead < last &&
         sequence[last + ahead] == sequence[before_last + ahead]) {
    ++ahead;
  }
  uint32_t behind = 0;
  while (behind < anchors[0] && behind + ahead < candidate.length &&
         sequence[anchors[0] - behind - 1] == sequence[anchors[1] - behind - 1]) {
    ++behind;
  }
  if (is_cut) ahead = candidate.length - behind;
  const uint32_t before_anchor = candidate.length - std::min(ahead, candidate.length);
  const uint32_t usual_ending =
      sequence[std::min<size_t>(before_last + ahead, sequence.size()) - 1];
  Period period{.start = anchors[0] - behind, .length = candidate.length};
  for (size_t i = 0; i < anchors.size(); ++i) {
    const uint32_t end = anchors[i] + ahead;
    if (i + 1 < anchors.size()) {
      // A longer repeat that does not end as usual has its extra work inside it, not after it.
      const uint32_t next_start = anchors[i + 1] - std::min(anchors[i + 1], before_anchor);
      const bool goes_on = next_start > end && sequence[end - 1] != usual_ending;
      period.ends.push_back(goes_on ? next_start : std::min(end, anchors[i + 1]));
    } else if (end <= sequence.size()) {
      period.ends.push_back(end);
    }
  }
  if (!is_about(period.ends[0] - period.start, period.length)) {
    period.start = period.ends[0];
    period.ends.erase(period.ends.begin());
  }
  return period;
}

bool are_alike(std::span<const uint32_t> sequence, uint32_t end, uint32_t earlier_end,
               uint32_t length) {
  uint32_t same = 0;
  for (uint32_t back = 1; back <= std::min(length, earlier_end); ++back) {
    same += sequence[end - back] == sequence[earlier_end - back] ? 1 : 0;
  }
  return same >= kLeastLikeness * length;
}

// Evenly spaced anchors can be chance. A repeat of another sort may come in between, as a step does
// that was compiled for other sizes.
bool repeats_its_content(std::span<const uint32_t> sequence, const Period& period) {
  const Positions& ends = period.ends;
  if (ends.empty()) return false;
  const size_t step = std::max<size_t>(ends.size() / kRepeatsCompared, 1);
  size_t compared = 0;
  size_t alike = 0;
  for (size_t i = ends.size() - 1; i > 0; i -= std::min(i, step), ++compared) {
    const bool is_alike = are_alike(sequence, ends[i], ends[i - 1], period.length) ||
                          (i > 1 && are_alike(sequence, ends[i], ends[i - 2], period.length));
    alike += is_alike ? 1 : 0;
  }
  return alike > 0 && 2 * alike >= compared;
}

}  // namespace

uint32_t Period::typical_end() const {
  for (size_t i = ends.size() - 1; i > 0; --i) {
    if (is_about(ends[i] - ends[i - 1], length)) return std::max(ends[i], length);
  }
  return std::max(ends.back(), length);
}

Positions one_for_each_repeat(std::span<const uint32_t> positions) {
  for (size_t stride = 1; stride <= kMostPerRepeat && stride < positions.size(); ++stride) {
    Positions anchors = every(stride, positions);
    const Spacing spacing(anchors);
    if (spacing.regular > 2 * spacing.irregular() && 2 * spacing.regular + 1 >= anchors.size()) {
      return anchors;
    }
  }
  return {positions.begin(), positions.end()};
}

std::vector<Period> find_periods(std::span<const uint32_t> sequence,
                                 std::span<const uint64_t> weights, bool is_cut) {
  if (sequence.empty()) return {};
  const Occurrences occurrences(sequence);
  std::map<uint32_t, Candidate> by_length;
  for (size_t number = 0; number < occurrences.numbers(); ++number) {
    if (occurrences.of(number).size() < 2) continue;
    const Positions anchors = one_for_each_repeat(occurrences.of(number));
    const Spacing spacing(anchors);
    if (spacing.length < 2 || spacing.merit() <= 0) continue;
    Candidate& best = by_length[spacing.length];
    const std::span kept(&anchors[spacing.first], spacing.last - spacing.first + 1);
    // The numbers themselves depend on the format of the file, so they must not break a tie.
    if (spacing.merit() < best.merit ||
        (spacing.merit() == best.merit && kept.back() < best.anchors.back())) {
      continue;
    }
    best = {{kept.begin(), kept.end()},
            spacing.length,
            spacing.merit(),
            weights[kept.back()] - weights[kept.front()]};
  }
  std::vector<Candidate> candidates;
  candidates.reserve(by_length.size());
  for (auto& [length, candidate] : by_length) candidates.push_back(std::move(candidate));
  std::ranges::stable_sort(candidates, std::greater(), &Candidate::weight);
  candidates.resize(std::min(candidates.size(), kMostPeriods));
  std::vector<Period> periods;
  for (const Candidate& candidate : candidates) {
    Period period = widened(sequence, candidate, is_cut);
    if (repeats_its_content(sequence, period)) periods.push_back(std::move(period));
  }
  return periods;
}

uint64_t regular_weight(const Period& period, std::span<const uint64_t> weights) {
  uint64_t weight = 0;
  for (uint32_t start = period.start; const uint32_t end : period.ends) {
    if (is_about(end - start, period.length)) weight += weights[end] - weights[start];
    start = end;
  }
  return weight;
}

}  // namespace waveprof::analysis
