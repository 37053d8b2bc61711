#include "analysis/digest/listing.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <tuple>

#include "analysis/digest/awaited_counts.h"
#include "analysis/digest/awaited_loads.h"
#include "analysis/findings/finding.h"
#include "base/kernel_name.h"
#include "base/units.h"

namespace waveprof::analysis {
namespace {

constexpr size_t kMostInstructions = 4000;

// The costliest, and what those wait for.
std::vector<size_t> choose_instructions(const std::vector<ListedInstruction>& all,
                                        size_t measured) {
  std::vector<size_t> chosen(std::min(measured, kMostInstructions));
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

// The first `measured` instructions come with the costliest first. The others are listed only if
// something waits for them.
Listing finished(Listing listing, std::vector<ListedInstruction> all, size_t measured) {
  const auto count = [&](const ListedInstruction& each) {
    ++listing.instruction_count;
    listing.cost += each.cost;
    if (!each.source.empty()) listing.cost_of_line[each.source] += each.cost;
  };
  std::ranges::for_each(std::span(all).first(measured), count);
  std::vector<size_t> chosen = choose_instructions(all, measured);
  for (const size_t i : chosen) {
    if (i >= measured) count(all[i]);
  }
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

// Returns what the reader should know of the links.
std::string link_amd_waits(const metrics::KernelHotspots& kernel,
                           std::vector<ListedInstruction>& all) {
  if (std::ranges::all_of(all, [](const ListedInstruction& each) { return each.address == 0; })) {
    return "Waits do not lead to their loads, as these samples have no addresses. rocprofv3's JSON "
           "has them.";
  }
  if (!kernel.architecture.starts_with("gfx")) {
    return "Waits do not lead to their loads, as the recording does not say which chip it is of.";
  }
  for (const metrics::InstructionHotspot& each : kernel.unsampled) {
    all.push_back({each.code_object, each.offset, each.text, each.source});
  }
  link_waits_to_operations(all, kernel.architecture);
  if (kernel.unsampled.empty()) {
    return "“Waits for” is inferred from the sampled instructions alone, so it misses a load that "
           "had no sample.";
  }
  return "“Waits for” is inferred from the code, along every path that a wave could take.";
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
                  std::move(all), dispatch.instructions.size());
}

Listing listing_of(const metrics::KernelHotspots& kernel) {
  std::vector<ListedInstruction> all;
  all.reserve(kernel.instructions.size());
  for (const metrics::InstructionHotspot& each : kernel.instructions) {
    const auto stalls = each.samples.main_stalls(1);
    all.push_back({each.code_object, each.offset, each.text, each.source, each.samples.total,
                   stalls.empty() ? "" : stalls[0].first});
  }
  Listing listing{brief_name(kernel.name), readable_kernel_name(kernel.name), "samples",
                  "Main stall"};
  const auto is_amd_wait = [](const auto& each) { return each.text.starts_with("s_wait"); };
  if (std::ranges::any_of(all, is_amd_wait)) listing.about_links = link_amd_waits(kernel, all);
  listing = finished(std::move(listing), std::move(all), kernel.instructions.size());
  if (link_stalls_to_loads(listing.instructions)) {
    listing.about_links =
        "“Waits for” is inferred: it has the nearest sampled instructions that load the operands.";
  }
  return listing;
}

}  // namespace waveprof::analysis
