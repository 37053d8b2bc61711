#include "analysis/digest/listing.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "analysis/findings/finding.h"
#include "base/units.h"

namespace waveprof::analysis {
namespace {

constexpr size_t kMostInstructions = 4000;

// The instructions come with the costliest first.
Listing finished(Listing listing) {
  std::vector<ListedInstruction>& instructions = listing.instructions;
  if (instructions.size() > kMostInstructions) {
    listing.title += fmt::format(" (the costliest {} of {} instructions)", kMostInstructions,
                                 instructions.size());
    instructions.resize(kMostInstructions);
  }
  std::sort(instructions.begin(), instructions.end(), [](const auto& a, const auto& b) {
    return std::tie(a.code_object, a.address) < std::tie(b.code_object, b.address);
  });
  return listing;
}

}  // namespace

Listing listing_of(const ThreadTraceSummary& dispatch) {
  Listing listing{fmt::format("Dispatch {} {}", dispatch.dispatch,
                              dispatch.kernels.empty() ? "" : brief_name(dispatch.kernels[0])),
                  "cycles"};
  for (const TracedInstruction& each : dispatch.instructions) {
    listing.instructions.push_back({each.code_object_id, each.address, each.text,
                                    each.source.substr(0, each.source.find(" -> ")),
                                    each.cycles.total(), format_counted(each.cycles.hits, "hit")});
  }
  for (const TracedWait& wait : dispatch.waits) {
    if (wait.waited_for.empty()) continue;
    std::string& remark = listing.instructions[wait.instruction].remark += ", waits for";
    for (const TracedWait::Operation& operation : wait.waited_for) {
      remark += fmt::format(" {:#x}", dispatch.instructions[operation.instruction].address);
    }
  }
  return finished(std::move(listing));
}

Listing listing_of(const metrics::KernelHotspots& kernel) {
  Listing listing{brief_name(kernel.name), "samples"};
  for (const metrics::InstructionHotspot& each : kernel.instructions) {
    const auto stalls = each.samples.main_stalls(1);
    listing.instructions.push_back({each.code_object, each.offset, each.text, each.source,
                                    each.samples.total, stalls.empty() ? "" : stalls[0].first});
  }
  return finished(std::move(listing));
}

}  // namespace waveprof::analysis
