#pragma once

// Keeps a function whole, under its own name, and really called.
#ifdef __clang__
#define PROBED __attribute__((noinline))
#else
#define PROBED __attribute__((noipa))
#endif
