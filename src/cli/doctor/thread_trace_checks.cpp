#include "base/variables.h"
#include "binary/amdgpu/disassembler.h"
#include "cli/doctor/checks.h"

namespace waveprof::cli {
namespace {

void check_disassembler(Checkup& checkup) {
  const binary::amdgpu::LlvmLibrary llvm = binary::amdgpu::find_llvm();
  Check check{"AMD GPU disassembly", Check::Result::kWorks,
              fmt::format("LLVM {} ({})", llvm.version, llvm.path)};
  if (llvm.version < binary::amdgpu::kLlvmForEveryChip) {
    check.result = llvm.version == 0 ? Check::Result::kAbsent : Check::Result::kLimited;
    check.detail = llvm.version == 0 ? "no libLLVM, so `decode` needs a listing (--isa)"
                                     : check.detail + ", which does not know the newest chips";
    check.fix =
        fmt::format("install libllvm22, or set {} to the path of a libLLVM.so", variable::kLlvm);
  }
  checkup.checks.push_back(std::move(check));
}

const CheckRegistration kRegistration(60, check_disassembler);

}  // namespace
}  // namespace waveprof::cli
