// AMD's build of HIP calls each function through a table, which it hands to the register library
// on first use, so that the SDK can wrap the entries. Debian's build leaves that last step out.
// This library takes HIP's name, does both, and fills the tables from Debian's library.

#include <dlfcn.h>
#include <hip/hip_runtime.h>
#include <rocprofiler-register/rocprofiler-register.h>

#include <type_traits>

// These use what the headers above them declare.
#include <hip/hip_deprecated.h>
#include <hip/hip_gl_interop.h>

#include <hip/amd_detail/hip_api_trace.hpp>

namespace {

void* const real_hip = dlopen(REAL_HIP, RTLD_NOW);

template <typename Table>
void fill(Table& table) {  // NOLINT(readability-function-size)
  table.size = sizeof table;
  // hip_functions.inc has a line HIP_FUNCTION(table, name) for each entry in AMD's header.
#define HIP_FUNCTION(Owner, name)                                                          \
  if constexpr (std::is_same_v<Table, Owner>) {                                            \
    table.name##_fn = reinterpret_cast<decltype(table.name##_fn)>(dlsym(real_hip, #name)); \
  }
#include "hip_functions.inc"
#undef HIP_FUNCTION
}

template <typename Table>
const Table& registered_table() {
  static Table table;
  [[maybe_unused]] static const auto status = [] {
    fill(table);
    const char* name = std::is_same_v<Table, HipDispatchTable> ? "hip" : "hip_compiler";
    void* address = &table;
    rocprofiler_register_library_indentifier_t id{};
    return rocprofiler_register_library_api_table(
        name, nullptr, HIP_VERSION_MAJOR * 10000 + HIP_VERSION_MINOR * 100, &address, 1, &id);
  }();
  return table;
}

template <auto kEntry>
struct Through;

template <typename Table, typename Result, typename... Arguments,
          Result (*Table::*kEntry)(Arguments...)>
struct Through<kEntry> {
  static Result call(Arguments... arguments) {
    return (registered_table<Table>().*kEntry)(arguments...);
  }
};

}  // namespace

// An indirect function gives a template's instance a plain name, without spelling its signature.
#define HIP_FUNCTION(Owner, name)                                     \
  extern "C" void* address_of_##name() {                              \
    return reinterpret_cast<void*>(Through<&Owner::name##_fn>::call); \
  }                                                                   \
  extern "C" [[gnu::ifunc("address_of_" #name)]] void exported_##name() asm(#name);
#include "hip_functions.inc"
