// Uses one library that it is linked to, and one that it loads and unloads twice.
#include <dlfcn.h>
#include <stdio.h>

#include "probed.h"

int linked_work(int value);

// A tail call: dlopen searches the run path of the module that its return address lies in.
PROBED void* open_plugin(void) {
  return dlopen("libprobes-plugin.so", RTLD_NOW);
}

int main(void) {
  int sum = 0;
  for (int round = 0; round < 2; ++round) {
    void* plugin = open_plugin();
    if (plugin == NULL) return puts(dlerror());
    int (*work)(int) = (int (*)(int))dlsym(plugin, "plugin_work");
    for (int i = 0; i < 10; ++i) sum += work(i) + linked_work(i);
    dlclose(plugin);
  }
  printf("%d\n", sum);
  return 0;
}
