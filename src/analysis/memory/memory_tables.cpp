// The keys of these tables are documented in docs/memory.md, and stay.
#include "analysis/memory/memory_tables.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/memory/origins.h"
#include "base/text.h"
#include "base/units.h"
#include "model/result_table.h"

namespace waveprof::analysis {
namespace {

using enum model::Unit;
using model::make_table;
using model::ResultTable;

template <class Value>
std::optional<Value> known_if(bool is_known, Value value) {
  return is_known ? std::optional(value) : std::nullopt;
}

ResultTable owners_for_programs(const std::vector<MemoryOwner>& owners) {
  const auto text = [](std::string MemoryOwner::* member) {
    return
        [member](const MemoryOwner& row) { return known_if(!(row.*member).empty(), row.*member); };
  };
  return make_table<MemoryOwner>("", "", owners,
                                 {{"name", "", kName, &MemoryOwner::name},
                                  {"bytes", "", kBytes, &MemoryOwner::bytes},
                                  {"blocks", "", kCount, &MemoryOwner::blocks},
                                  {"kind", "", kWord, &MemoryOwner::kind},
                                  {"module", "", kName, text(&MemoryOwner::module)},
                                  {"line", "", kName, text(&MemoryOwner::line)},
                                  {"user_line", "", kName, text(&MemoryOwner::user_line)}});
}

}  // namespace

ResultTable memory_table(const Summary& summary) {
  using Row = GpuMemory;
  const auto shares = [](std::vector<MemoryShare> MemoryHolders::* member) {
    return [member](const Row& row) {
      return make_table<MemoryShare>(
          "", "", row.peak.*member,
          {{"name", "", kName, &MemoryShare::name}, {"bytes", "", kBytes, &MemoryShare::bytes}});
    };
  };
  const auto source = [](const Row& row) { return row.has_tensors ? "framework" : "driver"; };
  const auto reserved = [](const Row& row) {
    return known_if(row.most_reserved_bytes > 0, row.most_reserved_bytes);
  };
  const auto outside = [](const Row& row) {
    return known_if(row.knows_outside, row.peak.level.outside_bytes);
  };
  const auto capacity = [](const Row& row) {
    return known_if(row.capacity_bytes > 0, row.capacity_bytes);
  };
  const auto growth = [](const Row& row) {
    uint64_t bytes = 0;
    for (const MemoryGrowth& line : row.growth) bytes += line.is_by_step ? line.step_bytes : 0;
    return bytes;
  };
  return make_table<Row>(
      "memory", "", summary.memory,
      {{"gpu", "", kPlain, &Row::gpu},
       {"pid", "", kPlain, &Row::pid},
       {"rank", "", kPlain, [](const Row& row) { return known_if(row.rank >= 0, row.rank); }},
       {"source", "", kWord, source},
       {"peak_bytes", "", kBytes, [](const Row& row) { return row.peak.level.used_bytes; }},
       {"peak_ns", "", kNanoseconds, [](const Row& row) { return row.peak.level.time; }},
       {"reserved_bytes", "", kBytes, reserved},
       {"outside_bytes", "", kBytes, outside},
       {"capacity_bytes", "", kBytes, capacity},
       {"step_growth_bytes", "", kBytes, growth},
       {"failures", "", kCount, [](const Row& row) { return row.failure.count; }},
       {"owners", "", kPlain, [](const Row& row) { return owners_for_programs(row.peak.owners); }},
       {"kinds", "", kPlain, shares(&MemoryHolders::kinds)},
       {"modules", "", kPlain, shares(&MemoryHolders::modules)},
       {"lines", "", kPlain, shares(&MemoryHolders::lines)}});
}

ResultTable memory_owner_table(const Summary& summary) {
  using Row = MemoryOwner;
  const GpuMemory* memory = fullest_gpu(summary);
  const uint64_t peak = memory != nullptr ? memory->peak.level.used_bytes : 0;
  std::span<const Row> owners;
  if (memory != nullptr) owners = memory->peak.owners;
  const bool says_anything = std::ranges::any_of(
      owners, [](const Row& row) { return row.name != row.kind && row.kind != kUnrecordedMemory; });
  const std::string title =
      says_anything ? fmt::format("Memory of {} at its peak", name_of_gpu(*memory, summary)) : "";
  return make_table<Row>(
      "memory_owners", title, owners,
      {{"name", "Name", kName, &Row::name},
       {"module", "", kName, &Row::module},
       {"line", "", kName, &Row::line},
       {"kind", "", kWord, &Row::kind},
       {"bytes", "Bytes", kBytes, &Row::bytes},
       {"", "Share", kShare, [peak](const Row& row) { return 1.0 * row.bytes / peak; }},
       {"blocks", "Blocks", kCount, &Row::blocks, model::kNotInTerminal | model::kDashForZero}});
}

const GpuMemory* fullest_gpu(const Summary& summary) {
  if (summary.memory.empty()) return nullptr;
  return &*std::ranges::max_element(summary.memory, {}, &GpuMemory::fullness);
}

std::string name_of_gpu(const GpuMemory& memory, const Summary& summary) {
  if (memory.rank >= 0) return fmt::format("GPU {} (rank {})", memory.gpu, memory.rank);
  const bool is_of_several = std::ranges::any_of(
      summary.memory, [&](const GpuMemory& other) { return other.pid != memory.pid; });
  return is_of_several ? fmt::format("GPU {} (pid {})", memory.gpu, memory.pid)
                       : fmt::format("GPU {}", memory.gpu);
}

std::string kinds_in_words(const MemoryHolders& holders) {
  constexpr uint64_t kSmallestPart = 100;
  std::vector<std::string> words;
  bool says_anything = false;
  for (const auto& [kind, bytes] : holders.kinds) {
    if (bytes < holders.level.used_bytes / kSmallestPart) continue;
    says_anything |= kind != kOtherMemory && kind != kUnrecordedMemory;
    words.push_back(kind + " " + format_bytes(static_cast<double>(bytes)));
  }
  return says_anything ? join(words, ", ") : "";
}

}  // namespace waveprof::analysis
