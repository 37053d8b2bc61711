#include "launch/gpu/pass_planner.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <set>

namespace waveprof::launch {
namespace {

constexpr int kNowhere = -1;

// One hardware counter, under all the names that ask for it.
struct Event {
  std::set<std::string> names;
  size_t block = 0;
  bool accumulated = false;
  std::vector<size_t> groups;
  int pass = kNowhere;

  int slots() const { return accumulated ? 2 : 1; }
};

struct Block {
  int capacity = 0;
  std::vector<size_t> events;
  std::vector<int> used;  // by pass
};

std::string event_of(std::string name) {
  for (const std::string_view suffix : {"[]", "_sum", "_ACCUM"}) {
    if (name.ends_with(suffix)) return name.erase(name.size() - suffix.size());
  }
  return name;
}

std::string block_of(const std::string& event) {
  std::string prefix = event.substr(0, event.find('_'));
  if (prefix == "SQC" || prefix == "SP") return "SQ";
  if (prefix == "TX") return "TCP";
  return prefix;
}

class Planner {
 public:
  Planner(const std::vector<CounterSet>& groups, const Slots& slots) {
    std::set<std::set<size_t>> distinct;
    for (const CounterSet& group : groups) {
      std::set<size_t> members;
      for (const std::string& name : group) members.insert(add_name(name, slots));
      if (members.size() > 1) distinct.insert(members);
    }
    for (const std::set<size_t>& members : distinct) {
      for (const size_t event : members) events_[event].groups.push_back(groups_.size());
      groups_.emplace_back(members.begin(), members.end());
    }
  }

  std::vector<CounterSet> plan() {
    if (events_.empty()) return {};
    fill(fewest_passes());
    if (passes_ > 1 && !groups_.empty()) anneal();
    std::vector<CounterSet> sets(passes_);
    for (const auto& [name, index] : event_indices_) {
      Event& event = events_[index];
      if (event.names.contains(name + "[]")) {
        event.names.erase(name + "_sum");
        event.names.erase(name);
      }
      sets[event.pass].insert(sets[event.pass].end(), event.names.begin(), event.names.end());
    }
    return sets;
  }

 private:
  size_t add_name(const std::string& name, const Slots& slots) {
    const auto [known, is_new] = event_indices_.try_emplace(event_of(name), events_.size());
    if (is_new) {
      const std::string block = block_of(known->first);
      const auto [entry, is_new_block] = block_indices_.try_emplace(block, blocks_.size());
      if (is_new_block) blocks_.push_back({slots.contains(block) ? slots.at(block) : 1 << 30});
      blocks_[entry->second].events.push_back(events_.size());
      events_.push_back({.block = entry->second});
    }
    events_[known->second].names.insert(name);
    events_[known->second].accumulated |= name.ends_with("_ACCUM");
    return known->second;
  }

  int fewest_passes() const {
    int passes = 1;
    for (const Block& block : blocks_) {
      int slots = 0;
      int accumulators = 0;
      for (const size_t event : block.events) {
        slots += events_[event].slots();
        accumulators += events_[event].accumulated;
      }
      passes = std::max({passes, accumulators, (slots + block.capacity - 1) / block.capacity});
    }
    return passes;
  }

  // Accumulated events get a pass each, and stay there. The rest take one slot, so they all fit.
  void fill(int passes) {
    passes_ = passes;
    for (Block& block : blocks_) {
      block.used.assign(passes, 0);
      int pass = 0;
      for (const size_t event : block.events) {
        if (events_[event].accumulated) put(event, pass++);
      }
      pass = 0;
      for (const size_t event : block.events) {
        if (events_[event].accumulated) continue;
        while (block.used[pass] >= block.capacity) ++pass;
        put(event, pass);
      }
    }
  }

  void put(size_t index, int pass) {
    Event& event = events_[index];
    std::vector<int>& used = blocks_[event.block].used;
    if (event.pass != kNowhere) used[event.pass] -= event.slots();
    used[pass] += event.slots();
    event.pass = pass;
  }

  // Splitting a group costs 1. Each further piece costs a little, which shows the way to whole.
  double cost_around(size_t event) const {
    double cost = 0;
    for (const size_t group : events_[event].groups) {
      uint64_t passes = 0;
      for (const size_t member : groups_[group]) passes |= uint64_t{1} << events_[member].pass % 64;
      if (!std::has_single_bit(passes)) cost += 0.5 + 0.25 * std::popcount(passes);
    }
    return cost;
  }

  // Moves an event and gives the change in cost.
  double shift(size_t event, int pass) {
    const double before = cost_around(event);
    put(event, pass);
    return cost_around(event) - before;
  }

  // Simulated annealing: an event moves to the pass of one of its companions, in exchange for
  // another if that pass is full.
  void anneal() {
    constexpr size_t kStepsPerEvent = 2000;
    constexpr double kFirstTemperature = 0.6;
    const size_t steps = kStepsPerEvent * events_.size();
    for (size_t step = 0; step < steps; ++step) {
      const std::vector<size_t>& group = groups_[draw(groups_.size())];
      const size_t event = group[draw(group.size())];
      const int from = events_[event].pass;
      const int to = draw(8) == 0 ? draw(passes_) : events_[group[draw(group.size())]].pass;
      if (from == to || events_[event].accumulated) continue;

      const Block& block = blocks_[events_[event].block];
      const bool full = block.used[to] >= block.capacity;
      const size_t evicted = full ? some_event_in(block, to) : event;
      if (full && evicted == events_.size()) continue;
      double change = shift(event, to);
      if (full) change += shift(evicted, from);

      const double temperature = kFirstTemperature * (steps - step) / steps;
      if (change <= 0 || erand48(random_state_) < std::exp(-change / temperature)) continue;
      if (full) put(evicted, to);
      put(event, from);
    }
  }

  // One that can move, or the number of events if there is none.
  size_t some_event_in(const Block& block, int pass) {
    size_t chosen = events_.size();
    size_t seen = 0;
    for (const size_t event : block.events) {
      if (events_[event].pass != pass || events_[event].accumulated) continue;
      if (draw(++seen) == 0) chosen = event;
    }
    return chosen;
  }

  size_t draw(size_t count) { return nrand48(random_state_) % count; }

  std::vector<Event> events_;
  std::vector<Block> blocks_;
  std::vector<std::vector<size_t>> groups_;
  std::map<std::string, size_t> event_indices_;
  std::map<std::string, size_t> block_indices_;
  int passes_ = 0;
  unsigned short random_state_[3] = {1, 2, 3};
};

}  // namespace

std::vector<CounterSet> plan_passes(const std::vector<CounterSet>& groups, const Slots& slots) {
  return Planner(groups, slots).plan();
}

}  // namespace waveprof::launch
