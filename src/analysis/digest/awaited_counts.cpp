#include "analysis/digest/awaited_counts.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <tuple>

#include "base/text.h"
#include "formats/capture/amd_instructions.h"
#include "threadtrace/instruction_set.h"

namespace waveprof::analysis {
namespace {

using threadtrace::MemoryEffect;
using threadtrace::Role;

// For one count of one wait. Only code that was made to be odd has so many paths.
constexpr size_t kMostPositions = 20'000;

// 9 for "gfx90a", and 12 for "gfx1201".
int generation_of(std::string_view architecture) {
  if (architecture.starts_with("gfx9")) return 9;
  return static_cast<int>(parse_unsigned(architecture.substr(3, 2)).value_or(0));
}

// An instruction that matters to a wait.
struct Node {
  size_t instruction = 0;
  MemoryEffect effect;
  std::vector<size_t> before;  // the nodes that can run last before it
};

// By address.
std::vector<Node> make_graph(std::span<const ListedInstruction> instructions, int generation) {
  const auto place_of = [&](size_t index) {
    return std::pair(instructions[index].code_object, instructions[index].address);
  };
  std::vector<size_t> order(instructions.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, place_of);

  std::vector<Node> nodes;
  std::vector<threadtrace::Behaviour> behaviours;
  for (const size_t index : order) {
    const auto behaviour =
        threadtrace::classify(instructions[index].text, {.generation = generation});
    if (!formats::matters_to_waits(behaviour)) continue;
    nodes.push_back({index, behaviour.memory});
    behaviours.push_back(behaviour);
  }
  for (size_t from = 0; from < nodes.size(); ++from) {
    const ListedInstruction& instruction = instructions[nodes[from].instruction];
    const auto go_on_at = [&](uint64_t address) {
      const auto to =
          std::ranges::lower_bound(nodes, std::pair(instruction.code_object, address), {},
                                   [&](const Node& node) { return place_of(node.instruction); });
      if (to != nodes.end() && place_of(to->instruction).first == instruction.code_object) {
        to->before.push_back(from);
      }
    };
    const Role role = behaviours[from].role;
    if (role == Role::kBranch && behaviours[from].has_target) {
      go_on_at(instruction.address + behaviours[from].target_offset);
    }
    // A function that is called waits for all that is in flight.
    const bool leaves = role == Role::kCall || role == Role::kIndirectJump || role == Role::kEnd;
    if (!leaves && !instruction.text.starts_with("s_branch")) go_on_at(instruction.address + 1);
  }
  return nodes;
}

// How far a walk backwards from a wait has come. Both counts are of operations that return in
// order, from here backwards.
struct Position {
  size_t node = 0;
  uint8_t spared = 0;                          // the wait lets so many stay in flight
  uint8_t in_flight = MemoryEffect::kNoLimit;  // earlier waits have left at most so many

  auto operator<=>(const Position&) const = default;
};

void find_awaited(std::span<const Node> nodes, size_t wait, size_t counter,
                  std::set<size_t>& awaited) {
  // One that may return out of order, such as a scalar load, is only certain to be back at 0.
  const uint8_t limit = nodes[wait].effect.limits[counter];
  std::set<Position> seen;
  std::vector<Position> open{{wait, limit}};
  while (!open.empty() && seen.size() < kMostPositions) {
    const Position after = open.back();
    open.pop_back();
    for (const size_t node : nodes[after.node].before) {
      const MemoryEffect& effect = nodes[node].effect;
      Position position{node, after.spared, std::min(after.in_flight, effect.limits[counter])};
      const bool raises = (effect.raises >> counter & 1) != 0;
      if (raises && effect.returns_out_of_order) {
        if (limit == 0) awaited.insert(node);
      } else if (raises && position.in_flight > 0) {
        if (position.spared == 0) awaited.insert(node);
        if (position.spared > 0) --position.spared;
        if (position.in_flight != MemoryEffect::kNoLimit) --position.in_flight;
      }
      const bool goes_on =
          limit == 0 ? effect.limits[counter] != 0 : position.in_flight > position.spared;
      if (goes_on && seen.insert(position).second) open.push_back(position);
    }
  }
}

}  // namespace

void link_waits_to_operations(std::span<ListedInstruction> instructions,
                              std::string_view architecture) {
  const std::vector<Node> nodes = make_graph(instructions, generation_of(architecture));
  for (size_t wait = 0; wait < nodes.size(); ++wait) {
    ListedInstruction& instruction = instructions[nodes[wait].instruction];
    if (instruction.cost == 0) continue;
    std::set<size_t> awaited;
    for (size_t counter = 0; counter < threadtrace::kCounterCount; ++counter) {
      if (nodes[wait].effect.limits[counter] == MemoryEffect::kNoLimit) continue;
      find_awaited(nodes, wait, counter, awaited);
    }
    for (const size_t node : awaited) instruction.waits_for.push_back(nodes[node].instruction);
  }
}

}  // namespace waveprof::analysis
