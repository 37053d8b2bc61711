#include "analysis/steps/repetition.h"

#include <algorithm>
#include <set>

#include "analysis/steps/period.h"

namespace waveprof::analysis {
namespace {

// A model's step has at least this many kinds of work, which a loop of start-up or tuning has not.
constexpr size_t kRichPlaces = 10;

// What one repeat holds.
struct Content {
  std::set<uint32_t> places;
  std::set<std::string_view> modules;
  bool has_host_copy = false;
  bool has_input_layer = false;  // an embedding or a convolution, with which models begin
};

struct Candidate {
  Period period;
  Content content;
  uint64_t weight = 0;
};

// The lane's work as a sequence of the places that call it.
class Calls {
 public:
  Calls(const WorkLane& lane, std::span<const Interval> tunings, const Labels& labels)
      : work_(lane.work), labels_(labels), is_cut_(!lane.later.all().empty()) {
    places_.reserve(work_.size());
    indices_.reserve(work_.size());
    weights_.reserve(work_.size() + 1);
    uint64_t ns = 0;
    for (uint32_t index = 0; index < work_.size(); ++index) {
      const GpuWork& work = work_[index];
      while (!tunings.empty() && tunings[0].end <= work.start) tunings = tunings.subspan(1);
      if (!tunings.empty() && tunings[0].start <= work.start) continue;
      const Label& label = labels[work.label()];
      if (!label.site->tuner.empty()) continue;
      // These run beside the rest, so their place in the order varies.
      if (label.work_class == WorkClass::kCommunication || work.kind == WorkKind::kMigration) {
        continue;
      }
      has_optimizer_ |= label.is_in_optimizer;
      if (work.starts_call) {
        places_.push_back(label.place);
        indices_.push_back(index);
        weights_.push_back(ns);
      }
      ns += work.ns();
    }
    weights_.push_back(ns);
  }

  std::optional<Repetition> find() const {
    const Positions ends = has_optimizer_ ? ends_of_optimizer() : Positions{};
    if (ends.empty()) return by_repetition();
    if (ends.size() == 1) return std::nullopt;
    const Period period = period_between(one_for_each_repeat(ends));
    std::optional<Repetition> later = is_followed_by_more(period) ? by_repetition() : std::nullopt;
    return later ? later : describe(period, "optimizer");
  }

 private:
  std::optional<Repetition> by_repetition() const {
    std::vector<Candidate> candidates;
    for (Period& period : find_periods(places_, weights_, is_cut_)) {
      Candidate candidate{std::move(period)};
      const uint32_t end = candidate.period.typical_end();
      candidate.content = content_of(end - candidate.period.length, end);
      candidate.weight = regular_weight(candidate.period, weights_);
      // A loop of tuning can take more of the GPU than all the steps after it.
      if (could_be_steps(candidate) && !is_followed_by_more(candidate.period)) {
        candidates.push_back(std::move(candidate));
      }
    }
    if (candidates.empty()) return std::nullopt;
    // Layers repeat too, but a step has more kinds of work than any of its parts.
    const auto score = [](const Candidate& each) {
      return static_cast<double>(each.weight) * static_cast<double>(each.content.places.size());
    };
    const Candidate* best = &*std::ranges::max_element(candidates, {}, score);
    for (const Candidate& each : candidates) {
      if (is_step_inside(each, *best)) best = &each;
    }
    if (!is_the_main_work(*best) || is_layers(*best)) return std::nullopt;
    return describe(best->period, "repetition");
  }

  const GpuWork& work_at(uint32_t position) const { return work_[indices_[position]]; }
  const Label& label_at(uint32_t position) const { return labels_[work_at(position).label()]; }

  Positions ends_of_optimizer() const {
    Positions ends;
    bool is_inside = false;
    for (uint32_t at = 0; at < places_.size(); ++at) {
      const Label& label = label_at(at);
      if (label.is_in_optimizer) {
        if (!is_inside) ends.emplace_back();
        ends.back() = at + 1;
      }
      // A loader may copy the next batch meanwhile.
      if (label.is_in_optimizer || label.engine != Engine::kHostCopy) {
        is_inside = label.is_in_optimizer;
      }
    }
    return ends;
  }

  static Period period_between(Positions ends) {
    const uint32_t length = ends.back() - ends[ends.size() - 2];
    const uint32_t start = ends[0] - std::min(ends[0], length);
    return {std::move(ends), start, length};
  }

  Content content_of(uint32_t start, uint32_t end) const {
    Content content;
    for (uint32_t at = start; at < end; ++at) {
      const Label& label = label_at(at);
      if (!content.places.insert(label.place).second) continue;
      if (!label.site->module.empty()) content.modules.insert(label.site->module);
      content.has_host_copy |= label.engine == Engine::kHostCopy;
      content.has_input_layer |=
          label.work_class == WorkClass::kEmbedding || label.work_class == WorkClass::kConvolution;
    }
    return content;
  }

  bool could_be_steps(const Candidate& candidate) const {
    const size_t places = candidate.content.places.size();
    if (places < 2 || (candidate.period.ends.size() < 3 && places < kRichPlaces)) return false;
    // One launch of a graph is never several steps.
    const Positions& ends = candidate.period.ends;
    const uint32_t edge = ends[(ends.size() - 1) / 2];
    return edge == places_.size() || work_at(edge).correlation == 0 ||
           work_at(edge).correlation != work_at(edge - 1).correlation;
  }

  // As the tokens are inside the calls of generate().
  static bool is_step_inside(const Candidate& inner, const Candidate& outer) {
    if (inner.period.length * 2 > outer.period.length || inner.weight < outer.weight / 2) {
      return false;
    }
    if (inner.period.ends.back() <= outer.period.start) return false;
    const size_t modules = outer.content.modules.size();
    if (modules > 1) return inner.content.modules.size() * 10 >= modules * 9;
    // A model that is compiled as a whole is one module, and its layers do not repeat any place.
    return (modules == 1 || inner.content.has_host_copy) &&
           inner.content.places.size() >= kRichPlaces;
  }

  uint64_t weight_of(const Period& period) const {
    return weights_[period.ends.back()] - weights_[period.start];
  }

  bool is_followed_by_more(const Period& period) const {
    return weights_.back() - weights_[period.ends.back()] > weight_of(period);
  }

  // Otherwise what is set apart as start-up would be the program.
  bool is_the_main_work(const Candidate& candidate) const {
    return candidate.content.places.size() >= kRichPlaces ||
           2 * weight_of(candidate.period) >= weights_.back();
  }

  // Where modules are not known, the layers of a single pass look like steps.
  bool is_layers(const Candidate& candidate) const {
    const Content& content = candidate.content;
    if (!content.modules.empty() || content.has_input_layer || content.has_host_copy) return false;
    return content_of(0, candidate.period.start).has_input_layer;
  }

  // When the call before `position` is over, with the communication that follows it.
  model::Time end_before(uint32_t position) const {
    const bool is_last = position == places_.size();
    const size_t next = is_last ? work_.size() : indices_[position];
    const model::OperationId operation = label_at(position - 1).operation;
    model::Time end = 0;
    for (size_t index = indices_[position - 1]; index < next; ++index) {
      const Label& label = labels_[work_[index].label()];
      if (label.operation != operation && label.work_class != WorkClass::kCommunication) break;
      end = std::max(end, work_[index].end);
    }
    return is_last ? end : std::min(end, work_[next].start);
  }

  Repetition describe(const Period& period, std::string_view found_by) const {
    Repetition repetition{found_by, {work_at(period.start).start}};
    for (const uint32_t end : period.ends) repetition.edges.push_back(end_before(end));
    return repetition;
  }

  std::span<const GpuWork> work_;
  const Labels& labels_;
  bool is_cut_;
  bool has_optimizer_ = false;
  SpillVector<uint32_t> places_;
  SpillVector<uint32_t> indices_;  // into work_
  SpillVector<uint64_t> weights_;  // the GPU time before each call
};

}  // namespace

std::optional<Repetition> find_repetition(const WorkLane& lane, std::span<const Interval> tunings,
                                          const Labels& labels) {
  return Calls(lane, tunings, labels).find();
}

}  // namespace waveprof::analysis
