#include "analysis/digest/listing.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <tuple>

#include "analysis/digest/awaited_loads.h"
#include "analysis/findings/finding.h"
#include "base/kernel_name.h"
#include "base/units.h"

namespace waveprof::analysis {
namespace {

constexpr size_t kMostInstructions = 4000;

// The costliest, and what those wait for.
std::vector<size_t> choose_instructions(const std::vector<ListedInstruction>& all) {
  std::vector<size_t> chosen(std::min(all.size(), kMostInstructions));
  std::iota(chosen.begin(), chosen.end(), 0);
  std::vector<bool> is_chosen(chosen.size(), true);
  is_chosen.resize(all.size());
  for (size_t i = 0; i < chosen.size(); ++i) {
    for (const size_t awaited : all[chosen[i]].waits_for) {
      if (!is_chosen[awaited]) chosen.push_back(awaited);
      is_chosen[awaited] = true;
    }
  }
  return chosen;
}

// The instructions come with the costliest first.
Listing finished(Listing listing, std::vector<ListedInstruction> all) {
  listing.instruction_count = all.size();
  for (const ListedInstruction& each : all) {
    listing.cost += each.cost;
    if (!each.source.empty()) listing.cost_of_line[each.source] += each.cost;
  }
  std::vector<size_t> chosen = choose_instructions(all);
  std::ranges::stable_sort(chosen, {},
                           [&](size_t i) { return std::pair(all[i].code_object, all[i].address); });
  std::vector<size_t> new_place(all.size());
  for (size_t place = 0; place < chosen.size(); ++place) new_place[chosen[place]] = place;
  for (const size_t i : chosen) {
    for (size_t& awaited : all[i].waits_for) awaited = new_place[awaited];
    listing.instructions.push_back(std::move(all[i]));
  }
  return listing;
}

}  // namespace

Listing listing_of(const ThreadTraceSummary& dispatch) {
  const std::string kernel = dispatch.kernels.empty() ? "" : dispatch.kernels[0];
  std::vector<ListedInstruction> all;
  all.reserve(dispatch.instructions.size());
  for (const TracedInstruction& each : dispatch.instructions) {
    all.push_back({each.code_object_id, each.address, each.text,
                   each.source.substr(0, each.source.find(" -> ")), each.cycles.total(),
                   format_count(each.cycles.hits)});
  }
  for (const TracedWait& wait : dispatch.waits) {
    for (const TracedWait::Operation& operation : wait.waited_for) {
      all[wait.instruction].waits_for.push_back(operation.instruction);
    }
  }
  return finished({fmt::format("Dispatch {} {}", dispatch.dispatch, brief_name(kernel)),
                   readable_kernel_name(kernel), "cycles", "Hits"},
                  std::move(all));
}

Listing listing_of(const metrics::KernelHotspots& kernel) {
  std::vector<ListedInstruction> all;
  all.reserve(kernel.instructions.size());
  for (const metrics::InstructionHotspot& each : kernel.instructions) {
    const auto stalls = each.samples.main_stalls(1);
    all.push_back({each.code_object, each.offset, each.text, each.source, each.samples.total,
                   stalls.empty() ? "" : stalls[0].first});
  }
  Listing listing = finished(
      {brief_name(kernel.name), readable_kernel_name(kernel.name), "samples", "Main stall"},
      std::move(all));
  link_stalls_to_loads(listing.instructions);
  return listing;
}

}  // namespace waveprof::analysis
