#include "binary/amdgpu/disassembler.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "base/text.h"

namespace waveprof::binary::amdgpu {
namespace {

constexpr int kNewestLlvm = 30;
constexpr int kOldestLlvm = 16;  // the first that tells its version
constexpr size_t kLongestInstruction = 32;

struct Llvm : LlvmLibrary {
  void* (*create)(const char* triple, const char* cpu, void*, int, void*, void*) = nullptr;
  size_t (*read)(void* context, const void* code, uint64_t size, uint64_t address, char* text,
                 size_t room) = nullptr;
  void (*dispose)(void* context) = nullptr;
};

std::vector<std::string> candidates() {
  const std::string chosen = environment("WAVEPROF_LLVM");
  if (!chosen.empty()) return {chosen};
  std::vector<std::string> names;
  for (int version = kNewestLlvm; version >= kOldestLlvm; --version) {
    names.push_back(fmt::format("libLLVM.so.{}.1", version));
    names.push_back(fmt::format("libLLVM-{}.so.1", version));
  }
  for (const std::string& rocm : {environment("ROCM_PATH"), std::string("/opt/rocm")}) {
    if (!rocm.empty()) names.push_back(rocm + "/llvm/lib/libLLVM.so");
  }
  return names;
}

template <class Function>
bool bind(void* library, const char* name, Function& function) {
  function = reinterpret_cast<Function>(dlsym(library, name));
  return function != nullptr;
}

// Version 0 means that `path` is no LLVM with the AMDGPU target.
Llvm load(const std::string& path) {
  void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  Llvm llvm{{path}};
  void (*get_version)(unsigned*, unsigned*, unsigned*) = nullptr;
  if (library == nullptr || !bind(library, "LLVMGetVersion", get_version) ||
      !bind(library, "LLVMCreateDisasmCPU", llvm.create) ||
      !bind(library, "LLVMDisasmInstruction", llvm.read) ||
      !bind(library, "LLVMDisasmDispose", llvm.dispose)) {
    return {};
  }
  for (const char* name : {"LLVMInitializeAMDGPUTargetInfo", "LLVMInitializeAMDGPUTargetMC",
                           "LLVMInitializeAMDGPUDisassembler"}) {
    void (*initialize)() = nullptr;
    if (!bind(library, name, initialize)) return {};
    initialize();
  }
  get_version(&llvm.version, nullptr, nullptr);
  return llvm;
}

// Stops at the first one that knows every chip, since loading takes tens of milliseconds.
Llvm find_newest() {
  Llvm newest;
  for (const std::string& path : candidates()) {
    const bool in_rocm = path.find('/') != std::string::npos;
    if (newest.version > 0 && !in_rocm) continue;
    if (Llvm found = load(path); found.version > newest.version) newest = std::move(found);
    if (newest.version >= kLlvmForEveryChip) break;
  }
  return newest;
}

const Llvm& llvm() {
  static const Llvm instance = find_newest();
  return instance;
}

}  // namespace

LlvmLibrary find_llvm() {
  return {llvm().path, llvm().version};
}

Disassembler::Disassembler(const Chip& chip) {
  if (llvm().version < chip.first_llvm) {
    const std::string found = llvm().version == 0
                                  ? "none was found"
                                  : fmt::format("{} is version {}", llvm().path, llvm().version);
    throw NoDisassembler(
        fmt::format("disassembling {} code needs LLVM {} or later, and {}; install libllvm22, or "
                    "set WAVEPROF_LLVM to the path of a libLLVM.so",
                    chip.name, chip.first_llvm, found));
  }
  context_ = llvm().create("amdgcn-amd-amdhsa", chip.name, nullptr, 0, nullptr, nullptr);
  if (context_ == nullptr) {
    throw NoDisassembler(fmt::format("{} cannot disassemble {} code", llvm().path, chip.name));
  }
}

Disassembler::~Disassembler() {
  llvm().dispose(context_);
}

Disassembly Disassembler::read(std::string_view code, uint64_t address) const {
  char text[512];
  const size_t size = llvm().read(context_, code.data(), std::min(code.size(), kLongestInstruction),
                                  address, text, sizeof text);
  if (size > 0) return {std::string(trim(text)), static_cast<uint32_t>(size)};
  uint32_t word = 0;
  std::memcpy(&word, code.data(), sizeof word);
  return {fmt::format(".long {:#010x}", word), sizeof word};
}

}  // namespace waveprof::binary::amdgpu
