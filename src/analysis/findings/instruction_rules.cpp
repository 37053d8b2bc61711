#include "analysis/findings/instruction_rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "analysis/operators/work_class.h"
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"

namespace waveprof::analysis {
namespace {

constexpr size_t kMostPerDispatch = 3;
constexpr uint64_t kFewestSamples = 20;

std::string place_of(uint64_t address, std::string_view source) {
  if (source.empty()) return fmt::format("{:#x}", address);
  return fmt::format("{:#x} ({})", address, file_name(source.substr(0, source.find(" -> "))));
}

// Nothing says how much of a wait can be avoided, nor how much of it other waves fill. The likely
// speed-up is the geometric mean of none and of the most.
Estimate saving_of_wait(double share, double most_saved) {
  const double most = std::min(share, most_saved);
  return {0, 1 - std::sqrt(1 - most), most};
}

std::string advice_for_wait_on(std::string_view operation) {
  if (operation.starts_with("ds_")) {
    return "Issue the LDS accesses an iteration ahead of their use, wait for only as many as are "
           "needed, and check for bank conflicts.";
  }
  if (operation.starts_with("s_")) {
    return "These are scalar loads, usually of the kernel's arguments, which each wave pays once: "
           "give a wave more work, or preload the arguments.";
  }
  if (operation.find("store") != std::string_view::npos) {
    return "Do not wait for the stores here unless another wave reads them next; wider stores make "
           "fewer to wait for.";
  }
  return "Issue these loads earlier, with independent work between them and their first use "
         "(prefetch the next tile), or run more waves to hide them.";
}

Finding describe_wait(const ThreadTraceSummary& dispatch, const TracedWait& wait) {
  std::vector<TracedOperations> kinds = dispatch.by_mnemonic(wait);
  std::stable_sort(kinds.begin(), kinds.end(),
                   [](const auto& a, const auto& b) { return a.size() > b.size(); });
  std::vector<std::string> pieces;
  pieces.reserve(kinds.size());
  for (const TracedOperations& kind : kinds) {
    pieces.push_back(fmt::format("{} {} {} {}", kind.size(), mnemonic_of(kind[0]->text),
                                 kind.size() > 1 ? "from" : "at",
                                 place_of(kind[0]->address, kind[0]->source)));
  }
  const std::string& commonest = kinds[0][0]->text;
  return {"costly-wait", fmt::format("wait for {}", mnemonic_of(commonest)),
          fmt::format(" It waits for {}.", join(pieces, ", ")), advice_for_wait_on(commonest)};
}

// The finding's title and evidence are only their ends; nothing if the instruction does not wait.
std::optional<Finding> describe(const ThreadTraceSummary& dispatch, size_t index) {
  const TracedInstruction& instruction = dispatch.instructions[index];
  for (const TracedWait& wait : dispatch.waits) {
    if (wait.instruction == index && !wait.waited_for.empty()) return describe_wait(dispatch, wait);
  }
  if (instruction.text.starts_with("s_barrier")) {
    return Finding{"costly-wait", "wait at a barrier",
                   " It waits for the slowest wave of the workgroup.",
                   "Even out the work before the barrier, or alternate between two buffers so that "
                   "fewer barriers are needed."};
  }
  if (instruction.cycles.stall * 2 < instruction.cycles.total() ||
      instruction.text.starts_with("s_")) {
    return std::nullopt;
  }
  return Finding{
      "stalled-instruction", fmt::format("stall on {}", mnemonic_of(instruction.text)),
      " Most of that passes before it can issue: its pipeline's queue is full.",
      "Use fewer, wider instructions of this kind, or spread them out between other work."};
}

metrics::SampleCounts samples_like(const metrics::InstructionHotspot& example,
                                   const metrics::KernelHotspots& kernel) {
  metrics::SampleCounts sum;
  for (const metrics::InstructionHotspot& each : kernel.instructions) {
    if (each.source == example.source && mnemonic_of(each.text) == mnemonic_of(example.text)) {
      sum.add(each.samples);
    }
  }
  return sum;
}

}  // namespace

std::string subject_of(const ThreadTraceSummary& dispatch) {
  return dispatch.kernels.empty() ? fmt::format("dispatch {}", dispatch.dispatch)
                                  : dispatch.kernels[0];
}

std::vector<Finding> find_costly_waits(const ThreadTraceSummary& dispatch, double most_saved) {
  const std::string kernel = brief_name(subject_of(dispatch));
  if (!dispatch.kernels.empty() && traits_of_kernel(dispatch.kernels[0]).is_library) return {};
  std::vector<Finding> findings;
  for (size_t index = 0; index < dispatch.instructions.size() && findings.size() < kMostPerDispatch;
       ++index) {
    const TracedInstruction& instruction = dispatch.instructions[index];
    const double cycles = instruction.cycles.latency;
    const double share = cycles / dispatch.cycles.total();
    // An unrolled loop spreads its waiting thinly, so the worst wait is raised at a lower share.
    if (!(share >= (findings.empty() ? kNoteworthyShare / 5 : kNoteworthyShare))) continue;
    std::optional<Finding> finding = describe(dispatch, index);
    if (!finding) continue;
    finding->subject = subject_of(dispatch);
    finding->title = fmt::format("Waves of {} {}", kernel, finding->title);
    finding->evidence = fmt::format(
        "`{}` at {} takes {} of the traced waves' cycles, {} each time.{}", instruction.text,
        place_of(instruction.address, instruction.source), format_percent(share),
        format_count(cycles / instruction.cycles.hits), finding->evidence);
    finding->share_of_kernel = saving_of_wait(share, most_saved);
    findings.push_back(std::move(*finding));
  }
  return findings;
}

std::optional<Finding> find_stalled_instruction(const metrics::KernelHotspots& kernel,
                                                double most_saved) {
  if (kernel.samples.total < kFewestSamples || traits_of_kernel(kernel.name).is_library)
    return std::nullopt;
  const auto worst = std::max_element(
      kernel.instructions.begin(), kernel.instructions.end(),
      [](const auto& a, const auto& b) { return a.samples.stalled < b.samples.stalled; });
  if (worst == kernel.instructions.end() || worst->samples.stall_reasons.empty())
    return std::nullopt;
  // An unrolled loop spreads its stalls over many like instructions.
  const bool is_spread = worst->samples.stalled < kNoteworthyShare * kernel.samples.total;
  const metrics::SampleCounts samples = is_spread ? samples_like(*worst, kernel) : worst->samples;
  const double share = 1.0 * samples.stalled / kernel.samples.total;
  if (share < kNoteworthyShare) return std::nullopt;
  const std::string reason = samples.main_stalls(1)[0].first;
  // AMD's CSV files have no addresses.
  std::string place = worst->source.empty() ? "" : " at " + file_name(worst->source);
  if (worst->offset != 0) place = " at " + place_of(worst->offset, worst->source);
  Finding finding{
      "stalled-instruction",
      fmt::format("Waves of {} stall on {}{}", brief_name(kernel.name), mnemonic_of(worst->text),
                  place),
      fmt::format("{} of its {} samples are stalled on `{}`{}, most often for this reason: {}.",
                  format_percent(share), format_count(kernel.samples.total), worst->text,
                  is_spread ? " and its like" : "", replace_all(to_lower(reason), "_", " ")),
      "If it waits for an operand, issue the load or instruction that makes it earlier. If its "
      "pipeline is full, use fewer instructions of this kind."};
  finding.subject = kernel.name;
  finding.share_of_kernel = saving_of_wait(share, most_saved);
  return finding;
}

}  // namespace waveprof::analysis
