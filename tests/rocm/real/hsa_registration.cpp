// AMD's build of HSA hands its function table to the register library as it starts. Debian's does
// not, so this does. HSA loads it at that same point, because HSA_TOOLS_LIB names it.

#include <hsa/hsa_ext_amd.h>
#include <rocprofiler-register/rocprofiler-register.h>

extern "C" bool OnLoad(void* table, uint64_t /*version*/, uint64_t /*failure_count*/,
                       const char* const* /*failures*/) {
  constexpr uint32_t kVersion =
      HSA_AMD_INTERFACE_VERSION_MAJOR * 10000 + HSA_AMD_INTERFACE_VERSION_MINOR * 100;
  rocprofiler_register_library_indentifier_t id{};
  rocprofiler_register_library_api_table("hsa", nullptr, kVersion, &table, 1, &id);
  return true;
}
