#include "agent/cuda/rivals.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <unistd.h>

#include <atomic>
#include <span>
#include <string_view>

#include "agent/agent.h"
#include "agent/cuda/libraries.h"

namespace waveprof::cuda {
namespace {

template <CUptiResult result>
CUptiResult turn_away() {
  static std::atomic<bool> has_warned = false;
  if (!has_warned.exchange(true)) {
    agent::warn(
        "another profiler in this process (torch.profiler, for example) asked for CUPTI, which "
        "serves one tool at a time. It gets no GPU events; run it without waveprof");
  }
  return result;
}

struct Guarded {
  const char* name;
  CUptiResult (*stand_in)();
};

// Only cuptiSubscribe fails in CUPTI itself, so a program need not expect that of the others.
constexpr Guarded kGuarded[] = {
    {"cuptiSubscribe", turn_away<CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED>},
    {"cuptiActivityRegisterCallbacks", turn_away<CUPTI_SUCCESS>},
    {"cuptiActivityRegisterTimestampCallback", turn_away<CUPTI_SUCCESS>},
    {"cuptiActivityEnable", turn_away<CUPTI_SUCCESS>},
    {"cuptiActivityDisable", turn_away<CUPTI_SUCCESS>},
    {"cuptiFinalize", turn_away<CUPTI_SUCCESS>},
};

// Writes to read-only pages too, without changing their protection under other threads.
class OwnMemory {
 public:
  OwnMemory() = default;
  OwnMemory(const OwnMemory&) = delete;
  OwnMemory& operator=(const OwnMemory&) = delete;
  ~OwnMemory() { close(file_); }

  // If this fails, a rival can take the records, which is found out and said at the exit.
  bool write(uintptr_t address, uintptr_t value) const {
    return pwrite(file_, &value, sizeof value, static_cast<off_t>(address)) > 0;
  }

  uintptr_t cupti_base = 0;

 private:
  int file_ = open("/proc/self/mem", O_RDWR | O_CLOEXEC);
};

// For dlsym(), and for libraries that are loaded later.
void redirect_symbol(const Guarded& function, OwnMemory& memory) {
  Dl_info library{};
  void* symbol = nullptr;
  void* real = keep_cupti_function(function.name);
  if (real == nullptr || dladdr1(real, &library, &symbol, RTLD_DL_SYMENT) == 0) return;
  const auto* entry = static_cast<const Elf64_Sym*>(symbol);
  if (entry == nullptr) return;
  memory.cupti_base = reinterpret_cast<uintptr_t>(real) - entry->st_value;
  memory.write(reinterpret_cast<uintptr_t>(&entry->st_value),
               reinterpret_cast<uintptr_t>(function.stand_in) - memory.cupti_base);
}

// For libraries that have the addresses already.
int redirect_imports(dl_phdr_info* library, size_t /*size*/, void* argument) {
  const auto& memory = *static_cast<const OwnMemory*>(argument);
  uintptr_t tags[DT_NUM] = {};
  for (const Elf64_Phdr& segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
    if (segment.p_type != PT_DYNAMIC) continue;
    for (const auto* tag = reinterpret_cast<const Elf64_Dyn*>(library->dlpi_addr + segment.p_vaddr);
         tag->d_tag != DT_NULL; ++tag) {
      if (tag->d_tag >= 0 && tag->d_tag < DT_NUM) tags[tag->d_tag] = tag->d_un.d_val;
    }
  }
  // The loader makes these absolute, unless the section is read-only.
  const auto address = [&](int tag) {
    return tags[tag] < library->dlpi_addr ? tags[tag] + library->dlpi_addr : tags[tag];
  };
  const auto* symbols = reinterpret_cast<const Elf64_Sym*>(address(DT_SYMTAB));
  const auto* names = reinterpret_cast<const char*>(address(DT_STRTAB));
  for (const auto& [table, size] : {std::pair(DT_JMPREL, DT_PLTRELSZ), {DT_RELA, DT_RELASZ}}) {
    const auto* first = reinterpret_cast<const Elf64_Rela*>(address(table));
    for (const Elf64_Rela& slot : std::span(first, tags[size] / sizeof(Elf64_Rela))) {
      const uint64_t type = ELF64_R_TYPE(slot.r_info);
      if (type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT) continue;
      const char* name = names + symbols[ELF64_R_SYM(slot.r_info)].st_name;
      if (name[0] != 'c' || name[1] != 'u') continue;
      for (const Guarded& function : kGuarded) {
        if (std::string_view(name) != function.name) continue;
        const bool is_cupti = library->dlpi_addr == memory.cupti_base;
        memory.write(library->dlpi_addr + slot.r_offset,
                     is_cupti ? reinterpret_cast<uintptr_t>(cupti_function(name))
                              : reinterpret_cast<uintptr_t>(function.stand_in));
      }
    }
  }
  return 0;
}

}  // namespace

void keep_rivals_from_cupti() {
  OwnMemory memory;
  for (const Guarded& function : kGuarded) redirect_symbol(function, memory);
  dl_iterate_phdr(redirect_imports, &memory);
}

}  // namespace waveprof::cuda
