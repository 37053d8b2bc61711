waveprof_test_program(hangs-locks programs/locks.c)
target_compile_definitions(hangs-locks PRIVATE _GNU_SOURCE)
target_compile_options(hangs-locks PRIVATE -fno-optimize-sibling-calls)
