#include <stdio.h>

#include "probed.h"

PROBED int linked_work(int value) {
  return value + 2;
}

void say_hello(void) {
  puts("hello");
}

void say_goodbye(void) {
  puts("goodbye");
}
