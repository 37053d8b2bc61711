#include "threadtrace/instruction_set.h"

#include <vector>

#include "base/text.h"

namespace waveprof::threadtrace {
namespace {

using enum Category;

constexpr CategorySet kControl = set_of(kImmediate, kMessage);
constexpr CategorySet kGlobal = set_of(kVectorMemory, kFlat);
// Which unit runs these differs between generations.
constexpr CategorySet kAnyScalar = kControl | set_of(kScalarAlu, kScalarMemory);

struct Family {
  std::string_view prefixes;
  CategorySet categories;
  Role role = Role::kPlain;
};

// The first match counts.
constexpr Family kFamilies[] = {
    {"v_mfma_scale_", set_of(kVectorAlu), Role::kScaledMatrix},
    {"v_mov_b64", set_of(kVectorAlu), Role::kDoubleMove},
    {"v_", set_of(kVectorAlu)},
    {"ds_bvh", set_of(kLds, kBvh)},
    {"ds_gws ds_ordered", set_of(kLds, kImmediate)},
    {"ds_ lds_", set_of(kLds)},
    {"image_bvh", set_of(kBvh, kVectorMemory)},
    {"buffer_nop exp s_delay_alu s_wait_alu s_set_vgpr", 0, Role::kSilent},
    {"global_ flat_ scratch_ buffer_ tbuffer_ image_", kGlobal},
    {"s_branch s_cbranch", set_of(kJump, kNext), Role::kBranch},
    {"s_subvector_loop", set_of(kJump, kNext, kScalarAlu), Role::kBranch},
    {"s_call", set_of(kScalarAlu, kJump), Role::kCall},
    {"s_setpc s_swappc s_set_pc s_swap_pc s_rfe", set_of(kScalarAlu, kJump), Role::kIndirectJump},
    {"s_endpgm", kControl, Role::kEnd},
    {"s_waitcnt_depctr s_wait_dep s_singleuse", set_of(kImmediate), Role::kSometimesSilent},
    // The trap handler's time is a CONTEXT step, which may be all that s_trap leaves.
    {"s_trap", kControl, Role::kSometimesSilent},
    {"s_barrier_wait", kControl, Role::kHiddenBarrier},
    {"s_barrier_", kAnyScalar},
    {"s_barrier", kControl, Role::kTwoPartBarrier},
    {"s_wait s_nop s_clause", set_of(kImmediate)},
    {"s_load s_store s_buffer s_scratch s_atomic s_atc s_prefetch s_mem", set_of(kScalarMemory)},
    {"s_sendmsg s_sleep s_wakeup s_set s_inst_prefetch s_version s_icache s_dcache s_gl1 "
     "s_incperf s_decperf s_ttrace s_round_mode s_denorm_mode s_monitor s_get_ s_alloc",
     kAnyScalar},
    {"s_code_end", 0},
    {"s_", set_of(kScalarAlu)},
};

const Family* family_of(std::string_view mnemonic) {
  static const auto by_prefix = [] {
    std::vector<std::pair<std::string_view, const Family*>> all;
    for (const Family& family : kFamilies) {
      for (const std::string_view prefix : split(family.prefixes, " ")) {
        all.emplace_back(prefix, &family);
      }
    }
    return all;
  }();
  for (const auto& [prefix, family] : by_prefix) {
    if (mnemonic.starts_with(prefix)) return family;
  }
  return nullptr;
}

// The last operand is a count of words from the next instruction, in 16 bits.
void read_target(std::string_view text, Behaviour& behaviour) {
  const std::string_view operand = text.substr(text.find_last_of(" \t,") + 1);
  std::optional<int64_t> words = parse_integer(operand);
  if (!words) words = parse_unsigned(operand);
  behaviour.has_target = words.has_value();
  behaviour.target_offset = 4 + 4 * static_cast<int16_t>(words.value_or(0));
}

bool applies(Role role, const StreamHeader& header) {
  switch (role) {
    case Role::kScaledMatrix:
    case Role::kTwoPartBarrier:
      return header.generation == 9;
    case Role::kDoubleMove:
      return header.generation == 12;
    case Role::kHiddenBarrier:
      return header.hides_barrier_wait;
    default:
      return true;
  }
}

}  // namespace

Behaviour classify(std::string_view text, const StreamHeader& header) {
  text = trim(text.substr(0, std::min(text.find("//"), text.find(';'))));
  const Family* family = family_of(text);
  if (family == nullptr) return {};

  Behaviour behaviour{.usual = family->categories, .possible = family->categories};
  if (applies(family->role, header)) behaviour.role = family->role;
  const bool is_arithmetic_or_branch = (family->categories & set_of(kScalarAlu, kJump)) != 0;
  if (header.generation > 9 && family->categories != 0 && !is_arithmetic_or_branch) {
    behaviour.possible |= set_of(kImmediate);
  }
  if (behaviour.role == Role::kBranch || behaviour.role == Role::kCall) {
    read_target(text, behaviour);
  }
  for (const char* prefix : {"v_mfma", "v_smfma", "v_wmma", "v_swmma"}) {
    behaviour.is_matrix |= text.starts_with(prefix);
  }
  if (!text.starts_with("v_")) behaviour.memory = memory_effect(text, header.generation);
  return behaviour;
}

}  // namespace waveprof::threadtrace
