#include "analysis/digest/listing.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "analysis/findings/finding.h"
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"

namespace waveprof::analysis {
namespace {

constexpr size_t kMostInstructions = 4000;
constexpr uint64_t kContextLines = 2;
constexpr size_t kLongestLine = 200;

// A report gets passed around, so a trace must not be able to pull just any file into it.
bool is_source_file(std::string_view path) {
  const std::string suffix = to_lower(path.substr(path.rfind('.') + 1));
  for (const char* known : {"c", "cc", "cpp", "cxx", "h", "hpp", "inc", "inl", "cu", "cuh", "hip",
                            "cl", "py", "s", "f", "f90", "mlir"}) {
    if (suffix == known) return true;
  }
  return false;
}

void add_lines(const std::string& path, const std::set<uint64_t>& wanted, Listing& listing) {
  const MappedFile file(path);
  std::string_view rest = file.bytes();
  for (uint64_t number = 1; !rest.empty(); ++number) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(rest.size(), line.size() + 1));
    const auto nearest = wanted.lower_bound(number - std::min(number, kContextLines));
    if (nearest == wanted.end()) return;
    if (*nearest <= number + kContextLines)
      listing.source_text[fmt::format("{}:{}", path, number)] = line.substr(0, kLongestLine);
  }
}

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
  std::map<std::string, std::set<uint64_t>> lines_of_file;
  for (const ListedInstruction& instruction : instructions) {
    const size_t colon = instruction.source.rfind(':');
    const auto line = parse_unsigned(std::string_view(instruction.source).substr(colon + 1));
    if (line && *line > 0) lines_of_file[instruction.source.substr(0, colon)].insert(*line);
  }
  for (const auto& [path, lines] : lines_of_file) {
    try {
      if (is_source_file(path)) add_lines(path, lines, listing);
    } catch (const Error&) {
      continue;  // it was built elsewhere; the line numbers are still shown
    }
  }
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
