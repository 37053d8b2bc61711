#include "binary/patch/displacement.h"

#include <algorithm>

#include "binary/patch/image.h"

namespace waveprof::binary::patch {
namespace {

constexpr uint64_t kShortReach = 126;

class Displacer {
 public:
  Displacer(const Body& body, SpareBytes& shared)
      : body_(body), steps_(body.steps()), shared_(shared) {
    moved_steps_.reserve(16);
  }

  // A door that does not fit first has its surroundings moved, which frees bytes for a relay. If
  // that is not enough, its instruction stays where it is.
  Displacement run(std::vector<uint32_t> wanted) {
    for (;;) {
      result_ = {.moved = std::vector<bool>(steps_.size())};
      moved_steps_.clear();
      for (const uint32_t step : wanted) move(step);
      // The list grows as doors displace more.
      for (size_t next = 0; next < moved_steps_.size(); ++next) make_room(moved_steps_[next]);
      const std::vector<uint32_t> failed = place_doors();
      if (failed.empty()) return std::move(result_);
      for (const uint64_t relay : borrowed_) shared_.add(relay, relay + kNearJumpBytes);
      borrowed_.clear();
      failures_.resize(steps_.size());
      for (const uint32_t step : failed) {
        if (++failures_[step] == 1) add_surroundings(step, wanted);
      }
    }
  }

 private:
  bool can_move(uint32_t step) const {
    return !steps_[step].instruction.is_immovable && (failures_.empty() || failures_[step] < 2);
  }

  void move(uint32_t step) {
    if (result_.moved[step] || steps_[step].is_dead || !can_move(step)) return;
    result_.moved[step] = true;
    moved_steps_.push_back(step);
  }

  // Calls `test` for each step that leads directly to this one, until it fails.
  bool all_sources(uint32_t step, const auto& test) const {
    const std::span<const Edge> jumps = body_.jumps_to(step);
    return (!steps_[step].follows || test(step - 1)) &&
           std::all_of(jumps.begin(), jumps.end(), [&](Edge jump) { return test(jump.from); });
  }

  bool needs_door(uint32_t step) const {
    return steps_[step].is_pinned ||
           !all_sources(step, [this](uint32_t source) { return result_.moved[source]; });
  }

  // Moves a step along with all that lead to it, so that nothing reaches its old place.
  bool vacate(uint32_t step) {
    if (steps_[step].is_dead) return true;
    if (steps_[step].is_pinned || !can_move(step)) return false;
    if (!all_sources(step, [this](uint32_t source) { return can_move(source); })) return false;
    move(step);
    return all_sources(step, [this](uint32_t source) {
      move(source);
      return true;
    });
  }

  void make_room(uint32_t door) {
    if (!needs_door(door)) return;
    const uint64_t door_end = steps_[door].address + kNearJumpBytes;
    uint32_t last = door;
    while (steps_[last].end() < door_end && body_.touches_next(last) && vacate(last + 1)) ++last;
    if (steps_[last].end() < door_end) vacate(door);
  }

  bool is_vacant(uint32_t step) const {
    return steps_[step].is_dead || (result_.moved[step] && !needs_door(step));
  }

  // Returns the steps whose doors do not fit.
  std::vector<uint32_t> place_doors() {
    std::vector<uint32_t> failed;
    std::vector<uint32_t> short_doors;
    for (uint32_t step = 0; step < steps_.size(); ++step) {
      if (!result_.moved[step] && !steps_[step].is_dead) continue;
      const uint32_t first = step;
      while (body_.touches_next(step) && is_vacant(step + 1)) ++step;
      uint64_t start = steps_[first].address;
      const uint64_t room = steps_[step].end() - start;
      if (is_vacant(first)) {
        result_.left_over.add(start, start + room);
      } else if (room >= kNearJumpBytes) {
        result_.doors.push_back({first});
        result_.left_over.add(start + kNearJumpBytes, start + room);
      } else {
        (room >= kShortJumpBytes ? short_doors : failed).push_back(first);
      }
    }
    for (const uint32_t step : short_doors) {
      std::optional<uint64_t> relay = result_.left_over.take_near(steps_[step].address);
      if (!relay) {
        relay = shared_.take_near(steps_[step].address);
        if (relay) borrowed_.push_back(*relay);
      }
      if (!relay) failed.push_back(step);
      result_.doors.push_back({step, relay});
    }
    return failed;
  }

  void add_surroundings(uint32_t door, std::vector<uint32_t>& wanted) const {
    constexpr uint32_t kSteps = 16;
    const uint32_t end = std::min<size_t>(door + kSteps, steps_.size());
    for (uint32_t step = door - std::min(door, kSteps); step < end; ++step) {
      if (!steps_[step].instruction.is_call()) wanted.push_back(step);
    }
  }

  const Body& body_;
  const std::vector<Step>& steps_;
  SpareBytes& shared_;
  std::vector<uint8_t> failures_;  // of each step's door; empty until there is one
  std::vector<uint32_t> moved_steps_;
  std::vector<uint64_t> borrowed_;
  Displacement result_;
};

}  // namespace

void SpareBytes::add(uint64_t start, uint64_t end) {
  if (end - start >= kNearJumpBytes) spans_[start] = end;
}

std::optional<uint64_t> SpareBytes::take_near(uint64_t door) {
  const uint64_t lowest = door - std::min(door, kShortReach);
  auto span = spans_.upper_bound(lowest);
  if (span != spans_.begin()) --span;
  for (; span != spans_.end() && span->first <= door + kShortReach; ++span) {
    const auto [start, end] = *span;
    const uint64_t relay = std::max(start, lowest);
    if (relay + kNearJumpBytes > end) continue;
    spans_.erase(span);
    add(start, relay);
    add(relay + kNearJumpBytes, end);
    return relay;
  }
  return std::nullopt;
}

Displacement displace(const Body& body, std::vector<uint32_t> wanted, SpareBytes& shared) {
  return Displacer(body, shared).run(std::move(wanted));
}

}  // namespace waveprof::binary::patch
