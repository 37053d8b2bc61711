// What these kernels need of HIP, so that they compile without its headers.
#pragma once

#include <rocprof_trace_decoder/cxx/markers.hpp>

#define KERNEL extern "C" __attribute__((global)) void
#define DEVICE __attribute__((device))
#define INLINED DEVICE __attribute__((always_inline)) inline
#define CALLED DEVICE __attribute__((noinline))
#define SHARED __attribute__((shared))
#define LANE __builtin_amdgcn_workitem_id_x()

INLINED void synchronize() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
