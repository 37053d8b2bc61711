#include "emitter.h"

#include <llvm/Config/llvm-config.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "placeholders.h"
#include "user_markers.h"

namespace waveprof::marker_pass {
namespace {

using namespace llvm;

// s_ttracedata must not come straight after the write to m0.
const std::string kWriteM0 = "s_nop 0\n\ts_ttracedata";

std::string unless_m0_is_zero(const std::string& assembly) {
  const std::string label = ".Lsqtt_skip${:uid}";
  return "s_cmp_eq_u32 m0, 0\n\ts_cbranch_scc1 " + label + "\n\t" + assembly + "\n" + label + ":";
}

MDNode* not_to_be_unrolled(LLVMContext& context) {
  MDNode* hint = MDNode::get(context, MDString::get(context, "llvm.loop.unroll.disable"));
  MDNode* loop = MDNode::getDistinct(context, {nullptr, hint});
  loop->replaceOperandWith(0, loop);
  return loop;
}

}  // namespace

Emitter::Emitter(Function& function, const Chip& chip, const Settings& settings,
                 const MarkerLayout& layout, bool keeps_m0)
    : builder_(start_of_body(function)),
      chip_(chip),
      boundary_(settings.boundary),
      layout_(layout),
      keeps_m0_(keeps_m0),
      scope_mask_(find_scope_mask(settings.scope)) {}

void Emitter::emit(const Site& site, uint32_t id) {
  builder_.SetInsertPoint(site.before);
  emit_boundary();
  Value* saved_m0 = keeps_m0_ ? assemble("", "={m0}") : nullptr;

  // A branch inside the assembly leaves the block whole, and so changes the least about how the
  // code around it is compiled. It serves one word that is not 0. The program's own word may be
  // data, and so 0.
  Value* word = marker_word(site, id);
  const bool is_one_word = site.label.payload_words == 0 &&
                           (site.own_word == nullptr || known_bits(site.own_word).isNonZero());
  if (scope_mask_ != nullptr && is_one_word && !chip_.has_branch_hazard) {
    write_if_in_scope(word);
  } else {
    if (scope_mask_ != nullptr) branch_on_scope();
    write(word);
    if (site.data != nullptr) write_data(first_lane(site.data));
    if (site.traced) write_addresses(*site.traced);
  }

  builder_.SetInsertPoint(site.before);
  // The wait is for whatever reads m0 next.
  if (saved_m0 != nullptr) assemble("s_nop 0", "{m0}", saved_m0);
  emit_boundary();
}

Value* Emitter::read(HardwareField field) {
  auto* call = cast<CallInst>(builder_.CreateIntrinsic(
      builder_.getInt32Ty(), Intrinsic::amdgcn_s_getreg, builder_.getInt32(field.operand())));
  call->setOnlyAccessesInaccessibleMemory();
  return call;
}

Value* Emitter::find_scope_mask(const ScopeMasks& masks) {
  const std::pair<uint32_t, HardwareField> filters[] = {{masks.wave, chip_.wave},
                                                        {masks.simd, chip_.simd},
                                                        {masks.cu, chip_.cu},
                                                        {masks.workgroup, chip_.workgroup}};
  Value* bit = nullptr;
  for (const auto& [mask, field] : filters) {
    const bool admits_all = countr_one(mask) >= 1 << field.size;
    if (admits_all) continue;
    Value* shifted = builder_.CreateLShr(builder_.getInt32(mask), read(field));
    bit = builder_.CreateAnd(shifted, bit != nullptr ? bit : builder_.getInt32(1));
  }
  return bit != nullptr ? builder_.CreateNeg(bit) : nullptr;
}

Value* Emitter::clock_sample() {
  Value* sample = read({*chip_.clock_register, layout_.clock_shift, layout_.clock_bits});
  return builder_.CreateShl(sample, 32 - layout_.clock_bits);
}

Value* Emitter::first_lane(Value* word) {
  if (isa<ConstantInt>(word)) return word;
  return builder_.CreateIntrinsic(word->getType(), Intrinsic::amdgcn_readfirstlane, word);
}

Value* Emitter::marker_word(const Site& site, uint32_t id) {
  const bool has_clock = layout_.clock_bits > 0;
  if (site.own_word == nullptr) {
    Value* word = builder_.getInt32(id << kFlagBits | site.flags);
    return has_clock ? builder_.CreateOr(clock_sample(), word) : word;
  }
  // The program's words stay as they are. But a decoder cannot tell its exits from ours.
  const KnownBits known = known_bits(site.own_word);
  Value* word = known.isConstant() ? builder_.getInt(known.One) : first_lane(site.own_word);
  if (!has_clock || known.One.ugt(kExit)) return word;
  return builder_.CreateSelect(builder_.CreateICmpEQ(word, builder_.getInt32(kExit)),
                               builder_.CreateOr(clock_sample(), kExit), word);
}

Value* Emitter::half(Value* wide, unsigned index) {
  return builder_.CreateTrunc(builder_.CreateLShr(wide, 32 * index), builder_.getInt32Ty());
}

Value* Emitter::assemble(const std::string& text, StringRef constraints,
                         ArrayRef<Value*> operands) {
  CallInst* call = insert_assembly(&*builder_.GetInsertPoint(), text, constraints, operands);
  call->setDebugLoc(builder_.getCurrentDebugLocation());
  return call;
}

void Emitter::emit_boundary() {
  builder_.CreateIntrinsic(builder_.getVoidTy(), Intrinsic::amdgcn_sched_barrier,
                           builder_.getInt32(0));
  if (boundary_ == Boundary::kAsm) assemble("", "~{memory}");
  // A fence within the wave binds the compiler like any other, and needs no instruction. A wider
  // one would wait for LDS at every marker.
  if (boundary_ == Boundary::kFence) {
    builder_.CreateFence(AtomicOrdering::AcquireRelease,
                         builder_.getContext().getOrInsertSyncScopeID("wavefront"));
  }
}

void Emitter::branch_on_scope() {
  builder_.SetInsertPoint(SplitBlockAndInsertIfThen(
      builder_.CreateIsNotNull(scope_mask_), builder_.GetInsertPoint(), /*Unreachable=*/false));
}

std::optional<std::string> Emitter::short_form(Value* word) const {
  const auto* constant = dyn_cast<ConstantInt>(word);
  if (!chip_.has_short_markers || constant == nullptr || constant->getZExtValue() > UINT8_MAX) {
    return std::nullopt;
  }
  return "s_ttracedata_imm " + std::to_string(constant->getZExtValue());
}

void Emitter::write(Value* word) {
  if (const auto assembly = short_form(word)) {
    assemble(*assembly, "");
  } else {
    write_data(word);
  }
}

void Emitter::write_data(Value* word) {
  // Only the scalar unit can write m0, yet before version 21 LLVM has v_readlane write it. Passing
  // the word through empty assembly keeps it in another register first.
  if (LLVM_VERSION_MAJOR < 21 && !isa<ConstantInt>(word)) word = assemble("", "=s,0", word);
  assemble(kWriteM0, "{m0}", word);
}

void Emitter::write_if_in_scope(Value* word) {
  if (const auto assembly = short_form(word)) {
    assemble(unless_m0_is_zero(*assembly), "{m0},~{scc}", scope_mask_);
  } else if (const auto* constant = dyn_cast<ConstantInt>(word)) {
    // With `mask & word` as the operand, each marker of a loop would come to hold a register.
    const std::string load = "s_mov_b32 m0, " + std::to_string(constant->getZExtValue()) + "\n\t";
    assemble(unless_m0_is_zero(load + kWriteM0), "={m0},{m0},~{scc}", scope_mask_);
  } else {
    assemble(unless_m0_is_zero("s_ttracedata"), "{m0},~{scc}",
             builder_.CreateAnd(word, scope_mask_));
  }
}

// Lane by lane, inactive ones too.
void Emitter::write_lanes(ArrayRef<Value*> words) {
  Instruction* after = &*builder_.GetInsertPoint();
  BasicBlock* before = after->getParent();
  BasicBlock* loop = SplitBlock(before, after->getIterator());
  BasicBlock* rest = SplitBlock(loop, after->getIterator());

  Instruction* end = loop->getTerminator();
  builder_.SetInsertPoint(end);
  Type* type = builder_.getInt32Ty();
  PHINode* lane = builder_.CreatePHI(type, 2);
  for (Value* word : words) {
    write_data(builder_.CreateIntrinsic(type, Intrinsic::amdgcn_readlane, {word, lane}));
  }
  Value* next = builder_.CreateAdd(lane, builder_.getInt32(1));
  lane->addIncoming(builder_.getInt32(0), before);
  lane->addIncoming(next, loop);
  builder_
      .CreateCondBr(builder_.CreateICmpULT(next, builder_.getInt32(chip_.wave_size)), loop, rest)
      ->setMetadata(LLVMContext::MD_loop, not_to_be_unrolled(builder_.getContext()));
  end->eraseFromParent();
  builder_.SetInsertPoint(after);
}

void Emitter::write_addresses(const Access& access) {
  Value* exec = builder_.CreateIntrinsic(builder_.getIntNTy(chip_.wave_size),
                                         Intrinsic::amdgcn_ballot, builder_.getTrue());
  write_data(half(exec, 0));
  write_data(chip_.wave_size == 64 ? half(exec, 1) : builder_.getInt32(0));

  if (Value* resource = access.resource) {
    resource = builder_.CreateBitOrPointerCast(resource, builder_.getInt128Ty());
    for (Value* word : {half(resource, 0), half(resource, 1), access.scalar_offset}) {
      write_data(first_lane(word));
    }
  }
  if (access.has_wide_address()) {
    Value* address = builder_.CreatePtrToInt(access.address, builder_.getInt64Ty());
    write_lanes({half(address, 0), half(address, 1)});
  } else {
    // The lower half of a flat pointer into LDS is the offset.
    write_lanes(builder_.CreateBitOrPointerCast(access.address, builder_.getInt32Ty()));
  }
  if (access.index != nullptr) write_lanes(access.index);
}

}  // namespace waveprof::marker_pass
