#include "agent/gpu/redirection.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <vector>

namespace waveprof::agent {
namespace {

class Redirector {
 public:
  Redirector(std::span<const Redirection> functions, InnerCalls inner_calls)
      : functions_(functions), inner_calls_(inner_calls), has_inner_call_(functions.size()) {}
  Redirector(const Redirector&) = delete;
  Redirector& operator=(const Redirector&) = delete;
  ~Redirector() { close(memory_); }

  bool run() {
    for (const Redirection& function : functions_) redirect_symbol(function);
    redirect_all_imports();
    return std::ranges::count(has_inner_call_, 0) == 0;
  }

  void run_in(const link_map& library) {
    only_at_ = library.l_addr;
    redirect_all_imports();
  }

 private:
  void redirect_all_imports() {
    dl_iterate_phdr(
        [](dl_phdr_info* library, size_t /*size*/, void* data) {
          auto& self = *static_cast<Redirector*>(data);
          if (!self.only_at_ || self.only_at_ == library->dlpi_addr)
            self.redirect_imports(*library);
          return 0;
        },
        this);
  }

  // Writes to read-only pages too, without changing their protection under other threads.
  bool write(uintptr_t address, uintptr_t value) const {
    return pwrite(memory_, &value, sizeof value, static_cast<off_t>(address)) > 0;
  }

  // For dlsym(), and for libraries that are loaded later.
  void redirect_symbol(const Redirection& function) {
    Dl_info library{};
    void* symbol = nullptr;
    if (function.real == nullptr ||
        dladdr1(function.real, &library, &symbol, RTLD_DL_SYMENT) == 0 || symbol == nullptr) {
      return;
    }
    const auto* entry = static_cast<const Elf64_Sym*>(symbol);
    base_ = reinterpret_cast<uintptr_t>(function.real) - entry->st_value;
    write(reinterpret_cast<uintptr_t>(&entry->st_value),
          reinterpret_cast<uintptr_t>(function.stand_in) - base_);
  }

  // For libraries that have the addresses already.
  void redirect_imports(const dl_phdr_info& library) {
    uintptr_t tags[DT_NUM] = {};
    for (const Elf64_Phdr& segment : std::span(library.dlpi_phdr, library.dlpi_phnum)) {
      if (segment.p_type != PT_DYNAMIC) continue;
      const auto* tag = reinterpret_cast<const Elf64_Dyn*>(library.dlpi_addr + segment.p_vaddr);
      for (; tag->d_tag != DT_NULL; ++tag) {
        if (tag->d_tag >= 0 && tag->d_tag < DT_NUM) tags[tag->d_tag] = tag->d_un.d_val;
      }
    }
    // The loader makes these absolute, unless the section is read-only.
    const auto address = [&](int tag) {
      return tags[tag] < library.dlpi_addr ? tags[tag] + library.dlpi_addr : tags[tag];
    };
    const auto* symbols = reinterpret_cast<const Elf64_Sym*>(address(DT_SYMTAB));
    const auto* names = reinterpret_cast<const char*>(address(DT_STRTAB));
    for (const auto& [table, size] : {std::pair(DT_JMPREL, DT_PLTRELSZ), {DT_RELA, DT_RELASZ}}) {
      const auto* first = reinterpret_cast<const Elf64_Rela*>(address(table));
      for (const Elf64_Rela& slot : std::span(first, tags[size] / sizeof(Elf64_Rela))) {
        const uint64_t type = ELF64_R_TYPE(slot.r_info);
        if (type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT) continue;
        redirect_slot(names + symbols[ELF64_R_SYM(slot.r_info)].st_name,
                      library.dlpi_addr + slot.r_offset, library.dlpi_addr == base_);
      }
    }
  }

  void redirect_slot(const char* name, uintptr_t slot, bool is_inner) {
    for (size_t i = 0; i < functions_.size(); ++i) {
      const Redirection& function = functions_[i];
      if (function.real == nullptr || name[0] != function.name[0] ||
          std::strcmp(name, function.name) != 0) {
        continue;
      }
      const bool is_kept = is_inner && inner_calls_ == InnerCalls::kKept;
      const void* target = is_kept ? function.real : function.stand_in;
      if (write(slot, reinterpret_cast<uintptr_t>(target)) && is_inner) has_inner_call_[i] = 1;
    }
  }

  std::span<const Redirection> functions_;
  InnerCalls inner_calls_;
  std::vector<uint8_t> has_inner_call_;
  uintptr_t base_ = 0;  // of the library that has the functions
  std::optional<uintptr_t> only_at_;
  int memory_ = open("/proc/self/mem", O_RDWR | O_CLOEXEC);
};

}  // namespace

bool redirect(std::span<const Redirection> functions, InnerCalls inner_calls) {
  return Redirector(functions, inner_calls).run();
}

void redirect_calls_of(const void* address, const Redirection& function) {
  Dl_info place{};
  void* library = nullptr;
  if (dladdr1(address, &place, &library, RTLD_DL_LINKMAP) == 0) return;
  Redirector({&function, 1}, InnerCalls::kRedirected).run_in(*static_cast<link_map*>(library));
}

}  // namespace waveprof::agent
