// The program's own numbers, and the other header's markers, among those of the pass.
#include <waveprof/wave_markers.h>

#include "device.h"

KERNEL kernel(const unsigned* in, unsigned* out) {
  sqtt_marker_enter(1);
  WAVEPROF_WAVE_ENTER("hashed");
#if NAMED
  sqtt_marker_point("named");
#endif
  sqtt_marker_point(NUMBER);
  WAVEPROF_WAVE_EXIT();
  sqtt_marker_exit(1);
  out[LANE] = in[LANE];
}
