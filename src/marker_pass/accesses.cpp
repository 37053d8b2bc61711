#include "accesses.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Support/AMDGPUAddrSpace.h>

#include "placeholders.h"

namespace waveprof::marker_pass {
namespace {

using namespace llvm;
using Accesses = SmallVector<Access, 2>;

std::string name_of(Access::Kind kind) {
  if (kind == Access::Kind::kAtomic) return "atomic";
  return kind == Access::Kind::kLoad ? "load" : "store";
}

// From what follows "buffer", "global", "flat" or "ds" in an intrinsic's name or a mnemonic.
std::optional<Access::Kind> kind_named(StringRef operation) {
  if (operation.starts_with("load") || operation.starts_with("read")) return Access::Kind::kLoad;
  if (operation.starts_with("store") || operation.starts_with("write")) return Access::Kind::kStore;
  if (operation.starts_with("atomic")) return Access::Kind::kAtomic;
  return std::nullopt;
}

// Nothing for a lane's private memory, and for constants such as a kernel's arguments. A flat
// pointer of unknown origin counts as global.
std::optional<Memory> memory_of(const Value* pointer) {
  unsigned space = pointer->getType()->getPointerAddressSpace();
  if (space == AMDGPUAS::FLAT_ADDRESS) {
    space = getUnderlyingObject(pointer)->getType()->getPointerAddressSpace();
  }
  switch (space) {
    case AMDGPUAS::FLAT_ADDRESS:
    case AMDGPUAS::GLOBAL_ADDRESS:
    case AMDGPUAS::BUFFER_FAT_POINTER:
      return Memory::kGlobal;
    case AMDGPUAS::LOCAL_ADDRESS:
      return Memory::kLds;
    default:
      return std::nullopt;
  }
}

Accesses through_pointer(Value* pointer, Access::Kind kind) {
  const std::optional<Memory> memory = memory_of(pointer);
  if (!memory) return {};
  // A buffer's pointer is no address.
  const bool is_address = pointer->getType()->getPointerAddressSpace() <= AMDGPUAS::LOCAL_ADDRESS;
  if (!is_address) return {{*memory, kind}};
  return {{*memory, kind, (memory == Memory::kLds ? "lds_" : "") + name_of(kind), pointer}};
}

// `name` is like "struct.ptr.buffer.atomic.add.i32".
Accesses through_buffer(const CallInst& call, StringRef name) {
  const StringRef operation = name.split("buffer.").second;
  const std::optional<Access::Kind> kind = kind_named(operation);
  if (!kind) return {};
  Access access{Memory::kGlobal, *kind};
  // A load into LDS has other operands, for which the trace has no format.
  if (operation.contains(".lds")) return {access};

  // The data comes first.
  unsigned next = kind == Access::Kind::kLoad ? 0 : 1;
  if (operation.contains("cmpswap")) next = 2;
  const bool is_structured = name.starts_with("struct.");
  access.trace_name = (is_structured ? "struct_buffer_" : "buffer_") + name_of(*kind);
  access.resource = call.getArgOperand(next++);
  if (is_structured) access.index = call.getArgOperand(next++);
  access.address = call.getArgOperand(next++);
  access.scalar_offset = call.getArgOperand(next);
  return {access};
}

Accesses through_intrinsic(const CallInst& call, StringRef name) {
  const auto [family, operation] = name.split('.');
  if (family == "raw" || family == "struct") return through_buffer(call, name);
  if (name.starts_with("ds.permute") || name.starts_with("ds.bpermute")) {
    const std::string trace_name = "ds_" + operation.split('.').first.str();
    return {{Memory::kLds, Access::Kind::kLoad, trace_name, call.getArgOperand(0)}};
  }
  std::optional<Access::Kind> kind;
  if (family == "global" || family == "flat") kind = kind_named(operation);
  if (name.starts_with("load.to.lds") || name.starts_with("ds.read.")) kind = Access::Kind::kLoad;
  if (!kind || !call.getArgOperand(0)->getType()->isPointerTy()) return {};
  return through_pointer(call.getArgOperand(0), *kind);
}

// The first operation stands for all, and its operands are not known.
Accesses through_assembly(StringRef text) {
  SmallVector<StringRef> words;
  SplitString(text, words);
  for (const StringRef word : words) {
    const auto [family, operation] = word.split('_');
    const std::optional<Access::Kind> kind = kind_named(operation);
    if (!kind) continue;
    if (family == "ds") return {{Memory::kLds, *kind}};
    if (family == "global" || family == "flat" || family == "buffer") {
      return {{Memory::kGlobal, *kind}};
    }
  }
  return {};
}

}  // namespace

uint32_t Access::payload_words(unsigned wave_size) const {
  constexpr uint32_t kExecWords = 2;
  constexpr uint32_t kBufferWords = 3;
  const uint32_t per_lane = has_wide_address() || index != nullptr ? 2 : 1;
  return kExecWords + (resource != nullptr ? kBufferWords : 0) + per_lane * wave_size;
}

Accesses accesses_of(Instruction& instruction) {
  using Kind = Access::Kind;
  if (Value* pointer = getLoadStorePointerOperand(&instruction)) {
    return through_pointer(pointer, isa<LoadInst>(instruction) ? Kind::kLoad : Kind::kStore);
  }
  if (isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction)) {
    return through_pointer(instruction.getOperand(0), Kind::kAtomic);
  }
  if (const auto* block = dyn_cast<MemIntrinsic>(&instruction)) {
    Accesses accesses;
    if (const auto* copy = dyn_cast<MemTransferInst>(block)) {
      accesses = through_pointer(copy->getRawSource(), Kind::kLoad);
    }
    accesses.append(through_pointer(block->getRawDest(), Kind::kStore));
    return accesses;
  }
  if (StringRef name = callee_name(instruction); name.consume_front("llvm.amdgcn.")) {
    return through_intrinsic(cast<CallInst>(instruction), name);
  }
  return through_assembly(programs_assembly(instruction));
}

}  // namespace waveprof::marker_pass
