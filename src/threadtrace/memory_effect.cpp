// Which counters an instruction raises or waits on.
#include <algorithm>

#include "base/text.h"
#include "threadtrace/instruction_set.h"

namespace waveprof::threadtrace {
namespace {

constexpr std::pair<std::string_view, Counter> kCounterNames[] = {
    {"lgkmcnt", kSharedCounter}, {"dscnt", kSharedCounter},     {"vmcnt", kLoadCounter},
    {"loadcnt", kLoadCounter},   {"vscnt", kStoreCounter},      {"storecnt", kStoreCounter},
    {"kmcnt", kScalarCounter},   {"samplecnt", kSampleCounter}, {"bvhcnt", kBvhCounter},
};

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  return std::any_of(prefixes.begin(), prefixes.end(),
                     [&](std::string_view prefix) { return text.starts_with(prefix); });
}

// "s_waitcnt vmcnt(1) lgkmcnt(0)", "s_waitcnt_vscnt null, 0x0" or "s_wait_loadcnt_dscnt 0x100".
MemoryEffect wait_effect(std::string_view text) {
  const std::vector<std::string_view> words = split(text, " \t,()&");
  MemoryEffect effect;
  const auto set_limit = [&](std::string_view name, uint64_t limit) {
    for (const auto& [known, counter] : kCounterNames) {
      if (name != known) continue;
      effect.waits = true;
      effect.limits[counter] = std::min<uint64_t>(limit, MemoryEffect::kNoLimit);
    }
  };
  if (words[0] == "s_waitcnt") {
    if (words.size() == 2 && parse_unsigned(words[1]) == 0) {
      return wait_effect("s_waitcnt vmcnt(0) lgkmcnt(0)");
    }
    for (size_t i = 1; i + 1 < words.size(); i += 2) {
      set_limit(words[i], parse_unsigned(words[i + 1]).value_or(0));
    }
    return effect;
  }
  // Each counter in the mnemonic has a byte of the operand, the last one the lowest.
  uint64_t operand = parse_unsigned(words.back()).value_or(0);
  const std::vector<std::string_view> names = split(words[0], "_");
  for (auto name = names.rbegin(); name != names.rend(); ++name, operand >>= 8) {
    set_limit(*name, operand & 0x3f);
  }
  return effect;
}

Counter vector_counter(std::string_view text, int generation) {
  if (generation == 9) return kLoadCounter;
  const bool returns_value = contains(text, " glc") || contains(text, "ATOMIC_RETURN");
  if (contains(text, "_store") || text.starts_with("global_wb") ||
      (contains(text, "_atomic") && !returns_value)) {
    return kStoreCounter;
  }
  if (generation < 12) return kLoadCounter;
  if (text.starts_with("image_bvh")) return kBvhCounter;
  const bool samples = starts_with_any(text, {"image_sample", "image_gather", "image_msaa"});
  return samples ? kSampleCounter : kLoadCounter;
}

MemoryEffect raising(Counter counter, bool out_of_order = false) {
  return {.raises = static_cast<uint8_t>(1 << counter), .returns_out_of_order = out_of_order};
}

}  // namespace

MemoryEffect memory_effect(std::string_view text, int generation) {
  if (text.starts_with("s_wait")) return wait_effect(text);
  const Counter scalar = generation >= 12 ? kScalarCounter : kSharedCounter;
  if (starts_with_any(text, {"s_load", "s_store", "s_buffer_", "s_scratch", "s_atomic", "s_mem"})) {
    return raising(scalar, true);
  }
  if (text.starts_with("s_sendmsg")) return raising(scalar);
  if (text.starts_with("ds_")) return raising(kSharedCounter);
  if (text.starts_with("flat_")) {
    MemoryEffect effect = raising(vector_counter(text, generation), generation == 9);
    effect.raises |= 1 << kSharedCounter;
    return effect;
  }
  if (starts_with_any(text, {"global_", "buffer_", "tbuffer_", "scratch_", "image_"}) &&
      !text.starts_with("buffer_gl")) {
    return raising(vector_counter(text, generation));
  }
  return {};
}

}  // namespace waveprof::threadtrace
