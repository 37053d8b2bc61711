// Assembly that leaves a value in m0 behind the compiler's back, as loads into LDS often do.
#include "device.h"

KERNEL kernel(const unsigned* in, unsigned* out) {
  __asm__ volatile("s_mov_b32 m0, 1234");
  sqtt_marker_enter("between");
  sqtt_marker_data("value", in[LANE]);
  sqtt_marker_exit("between");
  unsigned found;
  __asm__ volatile("v_mov_b32 %0, m0" : "=v"(found));
  out[LANE] = found;
}
