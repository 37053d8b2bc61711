// What hooks.S needs to know of the processor and the program.
#include <cpuid.h>
#include <dlfcn.h>

#include <cstring>

#include "agent/probes/hooks.h"

uint64_t waveprof_vector_state_bytes = 0;
uint64_t waveprof_stub_frame_bytes = 8;

namespace {

uint64_t vector_state_bytes() {
  constexpr unsigned kStateLeaf = 0xd;
  constexpr unsigned kLastComponent = 7;
  unsigned size = 0;
  unsigned offset = 0;
  unsigned features = 0;
  unsigned unused = 0;
  __cpuid(1, size, offset, features, unused);
  if ((features & bit_OSXSAVE) == 0) return 0;
  // Each cpuid traps in a virtual machine, so the highest component that exists gives the size.
  for (const unsigned component : {kLastComponent, 2U}) {
    __cpuid_count(kStateLeaf, component, size, offset, features, unused);
    if (size != 0) return offset + size;
  }
  return 0;
}

// That unwinder takes the CFA for the stack pointer, whatever the rules say.
bool throws_through_nongnu_libunwind() {
  Dl_info owner{};
  return dladdr(dlsym(RTLD_DEFAULT, "_Unwind_RaiseException"), &owner) != 0 &&
         std::strstr(owner.dli_fname, "libunwind.so.8") != nullptr;
}

}  // namespace

void waveprof_prepare_hooks() {
  waveprof_vector_state_bytes = vector_state_bytes();
  if (throws_through_nongnu_libunwind()) waveprof_stub_frame_bytes = 0;
  dlerror();  // the program must not find our failed look-up there
}
