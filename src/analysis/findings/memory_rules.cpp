#include "analysis/findings/memory_rules.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/memory/memory_tables.h"
#include "analysis/memory/origins.h"
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"

namespace waveprof::analysis {
namespace {

constexpr char kWhyNoGain[] = "it is about memory, not time";
// A long training run has about so many.
constexpr uint64_t kMostStepsLeft = 1'000'000;
// PyTorch asks the driver for up to this much more than a tensor needs.
constexpr uint64_t kLargestRounding = 20 << 20;

uint64_t less(uint64_t bytes, uint64_t taken) {
  return bytes - std::min(bytes, taken);
}

std::string subject_of(const MemoryOwner& owner) {
  if (!owner.user_line.empty()) return owner.user_line;
  if (!owner.line.empty()) return owner.line;
  if (!owner.module.empty()) return owner.module;
  return owner.name != owner.kind ? owner.name : "";
}

std::string flag_hint(const GpuMemory& memory) {
  if (memory.has_tensors || !(memory.has_operators || memory.failure.is_of_framework)) return "";
  return " Only the pieces that PyTorch reserved were recorded, each under the line that first "
         "needed it. For the tensors in them, use `waveprof record` without --no-tensor-memory.";
}

std::string others_too(size_t count) {
  return count > 1 ? fmt::format(" It happens on {} too.", format_counted(count - 1, "other GPU"))
                   : "";
}

// Growth

bool has_failed(const GpuMemory& memory) {
  return memory.failure.count > 0 && !memory.failure.has_gone_on;
}

uint64_t growth_rate(const GpuMemory& memory) {
  uint64_t bytes = 0;
  for (const MemoryGrowth& line : memory.growth) {
    if (line.is_by_step == memory.growth[0].is_by_step) bytes += line.step_bytes;
  }
  return bytes;
}

// The cache of a framework gives way before it fails, so that counts as room.
std::optional<uint64_t> steps_left(const GpuMemory& memory) {
  if (memory.capacity_bytes == 0) return std::nullopt;
  const uint64_t taken = std::max(memory.peak.level.used_bytes + memory.peak.level.outside_bytes,
                                  memory.growth[0].is_outside ? memory.most_taken_bytes : 0);
  return less(memory.capacity_bytes, taken) / growth_rate(memory);
}

bool is_growth_noteworthy(const GpuMemory& memory) {
  if (memory.growth.empty() || growth_rate(memory) == 0) return false;
  uint64_t kept = 0;
  for (const MemoryGrowth& line : memory.growth) kept += line.owner.bytes;
  if (has_failed(memory)) return kept >= memory.failure.held.level.used_bytes / 10;
  const std::optional<uint64_t> left = steps_left(memory);
  return left ? *left <= kMostStepsLeft : kept >= memory.peak.level.used_bytes / 100;
}

std::string growth_advice(const GpuMemory& memory, const MemoryGrowth& line) {
  if (!memory.has_tensors || line.is_outside) {
    return "Free what is allocated there, or allocate it once and use it again." +
           flag_hint(memory);
  }
  if (line.is_concatenated && !line.owner.module.empty()) {
    return "If that is a cache of keys and values, generate fewer or shorter sequences at a time.";
  }
  if (line.is_concatenated) {
    return "Bound the length of that tensor, or gather its pieces on the CPU.";
  }
  if (line.places > 1 && line.owner.kind == "activations") {
    return "Several operators' results under that line are kept, as happens when one of them is "
           "kept with its autograd graph. Add up `loss.item()`, not `loss`; `.detach()` what you "
           "keep; and evaluate under `torch.no_grad()`.";
  }
  return "Find the list, dictionary, cache or hook that keeps that line's tensors. Keep "
         "`.item()` or `.detach().cpu()` instead, or drop the old ones.";
}

std::string what_is_kept(const MemoryGrowth& line, std::string_view turn) {
  const MemoryOwner& owner = line.owner;
  const std::string turns = format_counted(line.steps, turn);
  if (line.is_concatenated) {
    return fmt::format("torch.cat made one tensor longer in each of {}, up to {} with its copy.",
                       turns, format_bytes(owner.bytes));
  }
  const std::string text =
      fmt::format("After {}, {} in {} were still held{}", turns, format_bytes(owner.bytes),
                  format_counted(owner.blocks, "block"), line.is_outside ? " outside PyTorch" : "");
  if (owner.name == owner.kind) return text + ".";
  return fmt::format("{}{} {}.", text, line.places > 1 ? ", above all" : ":", owner.name);
}

Finding growth_finding(const GpuMemory& memory, const Summary& summary, size_t gpus) {
  const MemoryGrowth& line = memory.growth[0];
  const std::string turn = line.is_by_step ? "step" : "call";
  const std::string subject = subject_of(line.owner);
  Finding finding{.rule = "memory-growth", .subject = subject, .instance = {line.start, line.end}};
  finding.title = fmt::format("{}'s memory grows by {} a {}", name_of_gpu(memory, summary),
                              format_bytes(growth_rate(memory)), turn);
  if (!subject.empty()) finding.title += ", from " + file_name(subject);
  finding.evidence = what_is_kept(line, turn);
  if (memory.growth.size() > 1 && memory.growth[1].step_bytes >= line.step_bytes / 10) {
    finding.evidence += fmt::format(" Next is {}, with {} a {}.", memory.growth[1].owner.name,
                                    format_bytes(memory.growth[1].step_bytes),
                                    memory.growth[1].is_by_step ? "step" : "call");
  }
  if (has_failed(memory)) {
    finding.evidence += " Then the memory ran out.";
  } else if (const std::optional<uint64_t> left = steps_left(memory)) {
    finding.evidence +=
        fmt::format(" At this rate, at most {} remain until its {} are full.",
                    format_counted(*left, turn), format_bytes(memory.capacity_bytes));
  }
  finding.evidence += others_too(gpus);
  finding.advice = growth_advice(memory, line);
  finding.urgency = Urgency::kThreat;
  return finding;
}

// Running out

// Where the GPU's memory was when a request failed.
struct Shortage {
  explicit Shortage(const GpuMemory& memory) {
    const MemoryFailure& failure = memory.failure;
    const MemoryLevel& level = failure.held.level;
    const uint64_t wanted = failure.request.bytes;
    const uint64_t free = std::max<int64_t>(failure.free_bytes, 0);
    cached = less(level.reserved_bytes, level.used_bytes);
    is_capped = failure.is_of_framework && free >= wanted + kLargestRounding;
    // A full GPU always has some crumbs, and joining those would only put the failure off.
    is_fragmented = failure.is_of_framework && cached + (is_capped ? 0 : free) >= wanted &&
                    cached >= level.reserved_bytes / 20;
    if (failure.free_bytes >= 0) {
      elsewhere =
          less(memory.capacity_bytes, free + level.used_bytes + cached + level.outside_bytes);
    }
  }

  uint64_t cached = 0;
  uint64_t elsewhere = 0;  // in other processes and in contexts
  bool is_capped = false;
  bool is_fragmented = false;
};

std::string largest_holders(const MemoryHolders& held) {
  constexpr size_t kMostNamed = 3;
  std::vector<std::string> words;
  for (const MemoryOwner& owner : held.owners) {
    if (words.size() == kMostNamed || owner.bytes < held.level.used_bytes / 50) break;
    if (owner.name == kOtherMemory) continue;
    words.push_back(fmt::format("{}, {}", owner.name, format_bytes(owner.bytes)));
  }
  return words.empty() ? "" : " The largest holders: " + join(words, "; ") + ".";
}

std::string request_in_words(const MemoryFailure& failure) {
  const MemoryOwner& request = failure.request;
  std::string asker = failure.operator_name;
  if (asker.empty() && request.module.empty() && request.line.empty() &&
      request.name != request.kind) {
    asker = request.name;  // a function or a range
  }
  std::string text = "A request for " + format_bytes(request.bytes);
  if (!asker.empty()) text += " by " + brief_name(asker);
  if (!request.module.empty()) text += " in " + end_of_module_path(request.module);
  // The title has the user's line.
  if (!request.line.empty() && request.line != subject_of(request)) {
    text += " (" + file_name(request.line) + ")";
  }
  return text;
}

std::string failure_evidence(const GpuMemory& memory, const Shortage& shortage) {
  const MemoryFailure& failure = memory.failure;
  const MemoryLevel& level = failure.held.level;
  const std::string capacity =
      memory.capacity_bytes > 0 ? " of " + format_bytes(memory.capacity_bytes) : "";
  std::string text = fmt::format("{} failed, with {}{} in use", request_in_words(failure),
                                 format_bytes(level.used_bytes), capacity);
  const std::string kinds = kinds_in_words(failure.held);
  text += kinds.empty() ? "." : ": " + kinds + ".";
  text += largest_holders(failure.held);

  std::vector<std::string> rest;
  if (level.reserved_bytes > 0)
    rest.push_back(format_bytes(shortage.cached) + " reserved by PyTorch but unused");
  if (level.outside_bytes > 0)
    rest.push_back(format_bytes(level.outside_bytes) + " allocated outside it");
  if (shortage.elsewhere > 0) {
    rest.push_back(format_bytes(shortage.elsewhere) + " in contexts, other processes or unseen");
  }
  if (failure.free_bytes >= 0) rest.push_back(format_bytes(failure.free_bytes) + " free");
  if (!rest.empty()) text += " Beside that: " + join(rest, ", ") + ".";
  if (shortage.is_fragmented) {
    text += " That is fragmentation: enough was unused, but not in one piece.";
  }
  if (shortage.is_capped) text += " The GPU had room, so a limit of the process's own refused it.";
  if (failure.count > 1)
    text +=
        fmt::format(" It is the last of {} that failed.", format_counted(failure.count, "request"));
  return text;
}

std::string_view advice_for_kind(std::string_view kind) {
  if (kind == "activations") {
    return "Use a smaller batch with gradient accumulation, activation checkpointing or bfloat16. "
           "If no backward pass follows, run under `torch.no_grad()`.";
  }
  if (kind == "parameters") {
    return "Load the model in bfloat16 or quantized, or shard it over GPUs with FSDP.";
  }
  if (kind == "optimizer state") {
    return "Shard the optimizer (FSDP or ZeroRedundancyOptimizer), or use one with less state, "
           "such as an 8-bit one.";
  }
  if (kind == "gradients") {
    return "Use a smaller batch, freeze the parameters that need no training, or shard the model "
           "with FSDP.";
  }
  return "Free the largest holders before this request, or work on smaller pieces at a time.";
}

std::string failure_advice(const GpuMemory& memory, const Shortage& shortage) {
  const MemoryFailure& failure = memory.failure;
  const MemoryHolders& held = failure.held;
  if (has_failed(memory) && is_growth_noteworthy(memory)) {
    const std::string line = file_name(subject_of(memory.growth[0].owner));
    return fmt::format(
        "Stop the growth{}, which the next finding describes. Using less elsewhere would only put "
        "this off.",
        line.empty() ? "" : " from " + line);
  }
  if (shortage.is_fragmented) {
    return "Set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True, which lets the unused pieces "
           "join up.";
  }
  const uint64_t beside = shortage.elsewhere + held.level.outside_bytes;
  const bool would_fit_alone = !shortage.is_capped && beside >= failure.request.bytes;
  if (would_fit_alone && shortage.elsewhere > memory.capacity_bytes / 4) {
    return "Other processes hold much of this GPU. See `nvidia-smi`, and end them or choose "
           "another GPU.";
  }
  if (would_fit_alone && held.level.outside_bytes > held.level.used_bytes) {
    return "Most is allocated outside PyTorch. Limit the other library's pool; JAX and TensorFlow "
           "take most of a GPU at their start.";
  }
  const bool is_request_to_blame =
      failure.request.bytes > held.level.used_bytes || held.kinds.empty();
  std::string advice(is_request_to_blame
                         ? "This one request is larger than all that was held. Check its size, or "
                           "do that work in smaller pieces."
                         : advice_for_kind(held.kinds[0].name));
  if (shortage.is_capped) advice += " Or raise `torch.cuda.set_per_process_memory_fraction`.";
  return advice + flag_hint(memory);
}

// As when a child process tries a size out.
bool has_job_gone_on(const Summary& summary, model::Time failure) {
  constexpr uint64_t kEndingNs = 1'000'000'000;
  return summary.exit_status == 0 &&
         std::ranges::any_of(summary.memory, [&](const GpuMemory& each) {
           return each.failure.count == 0 && each.peak.level.time > failure + kEndingNs;
         });
}

Finding failure_finding(const GpuMemory& memory, const Summary& summary, size_t gpus) {
  constexpr uint64_t kShownNs = 1'000'000;
  const MemoryFailure& failure = memory.failure;
  const MemoryOwner& request = failure.request;
  const model::Time time = failure.held.level.time;
  const Shortage shortage(memory);
  const std::string subject = subject_of(request);
  const std::string place = request.line.empty() ? "" : " at " + file_name(subject);
  return {.rule = "out-of-memory",
          .title = fmt::format("{} ran out of memory{}{}", name_of_gpu(memory, summary), place,
                               failure.has_gone_on ? ", and the program went on" : ""),
          .evidence = failure_evidence(memory, shortage) + others_too(gpus),
          .advice = failure_advice(memory, shortage),
          .subject = subject,
          .instance = {less(time, kShownNs), time},
          .urgency = failure.has_gone_on || has_job_gone_on(summary, time) ? Urgency::kThreat
                                                                           : Urgency::kFatal};
}

}  // namespace

void find_memory_problems(const Summary& summary, std::vector<Finding>& findings) {
  std::vector<const GpuMemory*> failed;
  std::vector<const GpuMemory*> growing;
  for (const GpuMemory& memory : summary.memory) {
    if (memory.failure.count > 0) failed.push_back(&memory);
    if (is_growth_noteworthy(memory)) growing.push_back(&memory);
  }
  const auto add = [&](Finding finding) {
    finding.prediction.why_none = kWhyNoGain;
    findings.push_back(std::move(finding));
  };
  if (!failed.empty()) {
    const GpuMemory* first = std::ranges::min(failed, {}, [](const GpuMemory* each) {
      return std::pair(each->failure.has_gone_on, each->failure.held.level.time);
    });
    add(failure_finding(*first, summary, failed.size()));
  }
  if (!growing.empty()) {
    const GpuMemory* worst = std::ranges::max(growing, {}, [](const GpuMemory* each) {
      return std::pair(has_failed(*each), growth_rate(*each));
    });
    add(growth_finding(*worst, summary, growing.size()));
  }
}

}  // namespace waveprof::analysis
