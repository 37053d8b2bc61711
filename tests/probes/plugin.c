#include "probed.h"

static int base;

PROBED int plugin_work(int value) {
  return base + value * value;
}

__attribute__((constructor)) PROBED static void plugin_start(void) {
  base = plugin_work(2);
}
