// A SIMULATED HIP that does not link to the SDK, as no real one does. With OLDER it is ROCm 6's,
// and with SILENT one that was built without rocprofiler-register.
#include <dlfcn.h>

#include <cstdint>
#include <cstdio>

extern "C" {

int rocprofiler_register_library_api_table(const char*, void*, uint32_t, void**, uint64_t, void*);

#ifndef SILENT
[[gnu::constructor]] static void report() {
  rocprofiler_register_library_api_table("hip_compiler", nullptr, 70000, nullptr, 1, nullptr);
}
#endif

#ifndef OLDER
void hipDrvLaunchKernelEx() {}
#endif

// The simulated GPU is inside the simulated SDK, so the kernel runs only if that has been loaded.
void run_one_kernel() {
  void* launch = dlsym(RTLD_DEFAULT, "simulated_launch");
  Dl_info sdk{.dli_fname = "none"};
  if (launch != nullptr) {
    reinterpret_cast<void (*)()>(launch)();
    dladdr(launch, &sdk);
  }
  std::printf("SDK: %s\n", sdk.dli_fname);
}
}
