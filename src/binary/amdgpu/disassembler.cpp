#include "binary/amdgpu/disassembler.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <mutex>
#include <vector>

#include "base/text.h"
#include "base/variables.h"

namespace waveprof::binary::amdgpu {
namespace {

constexpr int kNewestLlvm = 30;
constexpr int kOldestLlvm = 16;  // the first that tells its version
constexpr size_t kLongestInstruction = 32;
constexpr uint32_t kWordSize = 4;
constexpr size_t kLongestRehearsal = 64 << 10;

// A child process must not be made while another thread is inside LLVM.
std::mutex in_llvm;

struct Llvm : LlvmLibrary {
  void* (*create)(const char* triple, const char* cpu, void*, int, void*, void*) = nullptr;
  size_t (*read)(void* context, const void* code, uint64_t size, uint64_t address, char* text,
                 size_t room) = nullptr;
  void (*dispose)(void* context) = nullptr;
};

std::vector<std::string> candidates() {
  const std::string chosen = environment(variable::kLlvm);
  if (!chosen.empty()) return {chosen};
  std::vector<std::string> names;
  for (int version = kNewestLlvm; version >= kOldestLlvm; --version) {
    names.push_back(fmt::format("libLLVM.so.{}.1", version));
    names.push_back(fmt::format("libLLVM-{}.so.1", version));
  }
  for (const std::string& rocm : {environment(variable::kRocmPath), std::string("/opt/rocm")}) {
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

size_t shown_size(std::string_view code) {
  return std::min(code.size(), kLongestInstruction);
}

Disassembly raw_word(std::string_view code) {
  uint32_t word = 0;
  std::memcpy(&word, code.data(), sizeof word);
  return {fmt::format(".long {:#010x}", word), kWordSize};
}

// No core file, no handler of the host program's, and no hang.
void prepare_to_crash_quietly() {
  prctl(PR_SET_DUMPABLE, 0);
  for (const int number : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGALRM}) {
    std::signal(number, SIG_DFL);
  }
  close(STDERR_FILENO);
  alarm(60);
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
                    "set {} to the path of a libLLVM.so",
                    chip.name, chip.first_llvm, found, variable::kLlvm));
  }
  const std::lock_guard lock(in_llvm);
  context_ = llvm().create("amdgcn-amd-amdhsa", chip.name, nullptr, 0, nullptr, nullptr);
  if (context_ == nullptr) {
    throw NoDisassembler(fmt::format("{} cannot disassemble {} code", llvm().path, chip.name));
  }
}

Disassembler::~Disassembler() {
  llvm().dispose(context_);
}

Disassembly Disassembler::ask_llvm(std::string_view code, uint64_t address) const {
  char text[512];
  const size_t size =
      llvm().read(context_, code.data(), shown_size(code), address, text, sizeof text);
  if (size == 0) return raw_word(code);
  return {std::string(trim(text)), static_cast<uint32_t>(size)};
}

// LLVM crashes on some invalid encodings, which damaged files and data among the code can hold.
// So a child process reads ahead first, and notes each word that it starts at and survives.
void Disassembler::rehearse(std::string_view code, uint64_t address) {
  enum Note : uint8_t { kNotReached, kEntered, kSurvived };
  const size_t words = std::min(code.size(), kLongestRehearsal) / kWordSize;
  void* shared = mmap(nullptr, words, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) throw std::bad_alloc();
  auto* notes = static_cast<volatile Note*>(shared);
  const pid_t child = fork();
  if (child == 0) {
    prepare_to_crash_quietly();
    for (size_t word = 0; word < words;) {
      notes[word] = kEntered;
      const uint32_t size =
          ask_llvm(code.substr(word * kWordSize), address + word * kWordSize).size;
      notes[word] = kSurvived;
      word += (size + kWordSize - 1) / kWordSize;
    }
    _exit(0);
  }
  while (child > 0 && waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }
  // Where no process can be started, the code is trusted.
  for (size_t word = 0; word < words; ++word) {
    if (child < 0 || word == 0 || notes[word] != kNotReached) {
      const size_t offset = word * kWordSize;
      is_safe_[{address + offset, shown_size(code.substr(offset))}] = notes[word] != kEntered;
    }
  }
  munmap(shared, words);
}

Disassembly Disassembler::read(std::string_view code, uint64_t address) {
  const std::lock_guard lock(in_llvm);
  const std::pair key(address, shown_size(code));
  if (!is_safe_.contains(key)) rehearse(code, address);
  return is_safe_[key] ? ask_llvm(code, address) : raw_word(code);
}

}  // namespace waveprof::binary::amdgpu
