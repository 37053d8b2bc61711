waveprof_test_program(bench-sampled workload.c)
target_compile_definitions(bench-sampled PRIVATE _GNU_SOURCE)
target_compile_options(bench-sampled PRIVATE -fomit-frame-pointer -fno-optimize-sibling-calls)
