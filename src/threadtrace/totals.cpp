#include "threadtrace/totals.h"

#include <algorithm>

namespace waveprof::threadtrace {

Cost& Cost::operator+=(const Cost& other) {
  hits += other.hits;
  latency += other.latency;
  stall += other.stall;
  idle += other.idle;
  return *this;
}

Totals& Totals::operator+=(const Totals& other) {
  for (const auto& [pc, cost] : other.costs) costs[pc] += cost;
  for (const auto& [wait, operations] : other.waited_for) {
    for (const auto& [operation, count] : operations) waited_for[wait][operation] += count;
  }
  for (const auto& [name, cost] : other.scopes) {
    ScopeCost& sum = scopes[name];
    sum = {sum.count + cost.count, sum.cycles + cost.cycles, sum.self_cycles + cost.self_cycles};
  }
  for (const auto& [operation, pattern] : other.addresses) addresses[operation] += pattern;
  for (const auto& [kernel, count] : other.waves_by_kernel) waves_by_kernel[kernel] += count;
  busy_cus.insert(other.busy_cus.begin(), other.busy_cus.end());
  // Each stream has a clock of its own, so the longest stands for all.
  if (other.last_time - other.first_time > last_time - first_time) {
    first_time = other.first_time;
    last_time = other.last_time;
  }
  traced_waves += other.traced_waves;
  unplaced_steps += other.unplaced_steps;
  return *this;
}

Tally::Tally(Program& program)
    : markers_([&program](Pc kernel) { return program.funcmap(kernel.code_object_id); }),
      waves_(Slot::kPerCu) {}

void Tally::on_wave(const Wave& wave, const InstructionTable& table) {
  while (pcs_.size() < table.size()) pcs_.push_back(table[pcs_.size()].pc);
  costs_.resize(table.size());
  links_.resize(table.size());

  WaveProgress& progress = waves_[wave.slot.within_cu()];
  if (wave.is_first_piece) {
    progress = {wave.begin};
    totals_.traced_waves += wave.steps.empty() ? 0 : 1;
  }
  int64_t busy_until = progress.busy_until;
  for (const Step& step : wave.steps) {
    // As in AMD's figures, time in a trap handler is idle time of the instruction after it.
    if (step.category == Category::kContext) continue;
    Cost& cost = costs_[step.instruction];
    ++cost.hits;
    cost.latency += step.duration;
    cost.stall += step.stall;
    cost.idle += std::max<int64_t>(step.time - busy_until, 0);
    busy_until = std::max(busy_until, step.end());
    progress.waits.execute(
        step.instruction, table[step.instruction].behaviour.memory,
        [&](std::span<const InstructionId> operations) { link(step.instruction, operations); });
  }
  progress.busy_until = busy_until;
}

// A wait is mostly for the same operations in the same order, so each search starts after the last.
void Tally::link(InstructionId wait, std::span<const InstructionId> operations) {
  std::vector<Link>& links = links_[wait];
  auto found = links.begin();
  for (const InstructionId operation : operations) {
    const auto matches = [&](const Link& link) { return link.operation == operation; };
    if (found == links.end() || !matches(*found))
      found = std::find_if(links.begin(), links.end(), matches);
    if (found == links.end()) found = links.insert(found, {operation, 0});
    ++(found++)->count;
  }
}

void Tally::on_occupancy(const Occupancy& occupancy) {
  markers_.add(occupancy);
  const auto time = static_cast<int64_t>(occupancy.time);
  totals_.first_time = std::min(totals_.first_time, time);
  totals_.last_time = std::max(totals_.last_time, time);
  if (!occupancy.start) return;
  ++totals_.waves_by_kernel[key_of(occupancy.pc)];
  totals_.busy_cus.insert(occupancy.cu);
}

void Tally::on_shader_data(const ShaderData& data, uint64_t offset) {
  markers_.add(data, offset);
}

void Tally::on_event(const Event& event) {
  markers_.add(event);
}

void Tally::add_scopes(const Markers& markers) {
  std::map<std::pair<const Funcmap*, uint32_t>, ScopeCost*> known;
  const auto cost_of = [&](const Marker& marker) -> ScopeCost& {
    ScopeCost*& cost = known[{marker.funcmap, marker.id}];
    if (cost == nullptr) cost = &totals_.scopes[marker.name()];
    return *cost;
  };
  for (const Marker& marker : markers.markers) {
    if (marker.enters() || !marker.exits()) ++cost_of(marker).count;
  }
  for (const MarkerScope& scope : markers.scopes) {
    const int64_t length = scope.end - scope.begin;
    ScopeCost& cost = cost_of(markers.markers[scope.marker]);
    cost.cycles += length;
    cost.self_cycles += length;
    if (scope.parent == MarkerScope::kNoParent) continue;
    uint64_t& parent = cost_of(markers.markers[markers.scopes[scope.parent].marker]).self_cycles;
    parent -= std::min<uint64_t>(parent, length);
  }
}

// The copies of an operation that unrolling makes are added up, if their source is known.
void Tally::add_addresses(const Markers& markers) {
  for (const Marker& marker : markers.markers) {
    const std::optional<AddressTrace> trace = read_address_trace(marker);
    if (!trace) continue;
    const std::string& source = marker.entry()->source;
    std::string name(trace->operation);
    if (source.empty()) name += " " + std::to_string(marker.id);
    totals_.addresses[{name, source}].add(*trace);
  }
}

Totals Tally::finish(std::vector<Problem>& problems) {
  for (InstructionId id = kUnplaced + 1; id < costs_.size(); ++id) {
    if (costs_[id].hits == 0) continue;
    totals_.costs[key_of(pcs_[id])] = costs_[id];
    for (const Link& link : links_[id]) {
      totals_.waited_for[key_of(pcs_[id])][key_of(pcs_[link.operation])] = link.count;
    }
  }
  if (!costs_.empty()) totals_.unplaced_steps = costs_[kUnplaced].hits;
  const Markers markers = markers_.finish();
  add_scopes(markers);
  add_addresses(markers);
  problems.insert(problems.end(), markers.problems.begin(), markers.problems.end());
  return std::move(totals_);
}

}  // namespace waveprof::threadtrace
