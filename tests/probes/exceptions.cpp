#include <cstdio>

#include "probed.h"

namespace shop {

int destroyed = 0;

struct Guard {
  PROBED ~Guard() { ++destroyed; }
};

PROBED void thrower(int value) {
  if (value % 2 == 0) throw value;
}

// Its first bytes hold the call, which has to move.
PROBED int forwarder(int value) {
  thrower(value);
  return 1;
}

PROBED int guarded(int value) {
  const Guard guard;
  try {
    return forwarder(value);
  } catch (int) {
    throw;
  }
}

PROBED int price(int count) {
  return count * 2;
}

PROBED int price(double weight) {
  return static_cast<int>(weight * 3);
}

template <class T>
PROBED T twice(T value) {
  return value + value;
}

}  // namespace shop

extern "C" PROBED void exceptions() {
  int caught = 0;
  for (int i = 0; i < 200; ++i) {
    try {
      shop::guarded(i);
    } catch (int value) {
      caught += value;
    }
  }
  std::printf("%d %d %d\n", caught, shop::destroyed,
              shop::price(shop::twice(1)) + shop::price(2.0));
}
