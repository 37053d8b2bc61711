// Every kind of marker, in a wave whose lanes take different paths.
#include "device.h"

struct Scope {
  DEVICE explicit Scope(const char* name) { sqtt_marker_enter(name); }
  DEVICE ~Scope() { sqtt_marker_exit("any name"); }
};

INLINED unsigned tiny(unsigned x) {
  return x + 1;
}

INLINED unsigned many_returns(unsigned x) {
  if (x < 4) return x * x ^ 21;
  if (x < 9) {
    sqtt_marker_point("middle");
    return (x << 3 ^ x) + 5;
  }
  return (x ^ 77) * (x + 3);
}

DEVICE inline unsigned for_odd(unsigned x) {
  return ((x * x ^ x) + 11) * x ^ (x >> 1) * (x + 7) ^ x << 2;
}

DEVICE inline unsigned for_even(unsigned x) {
  return ((x * x ^ 9) + x) * x ^ (x >> 2) * (x + 5) ^ x << 1;
}

CALLED unsigned recursive(unsigned depth) {
  if (depth == 0) return 7;
  const unsigned below = recursive(depth - 1);
  return (below * below ^ depth) + (below >> 1 ^ depth << 4) * depth;
}

KERNEL kernel(const unsigned* in, unsigned* out) {
  SHARED unsigned tile[64];
  const Scope whole("whole");
  sqtt_marker_enter("load");
  unsigned x = tiny(in[LANE]);
  sqtt_marker_exit("load");
  sqtt_marker_enter("compute");
  sqtt_marker_data("first", x - 1);
  const unsigned depth = x & 3;
  if ((x & 1) != 0) {
    x = for_odd(many_returns(x));
  } else {
    x = for_even(x);
  }
  tile[LANE] = x + recursive(depth);
  sqtt_marker_exit("compute");
  synchronize();
  out[LANE] = tile[LANE ^ 1];
}
