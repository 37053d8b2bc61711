#include "scenario.h"

SEPARATE static void NAME(double milliseconds) {
  SPIN(milliseconds);
}

void work(double milliseconds) {
  NAME(milliseconds);
}
