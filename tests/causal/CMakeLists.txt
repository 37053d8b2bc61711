waveprof_test_program(causal-scenarios scenarios.c)
target_compile_definitions(causal-scenarios PRIVATE _GNU_SOURCE)
target_compile_options(causal-scenarios PRIVATE -fno-optimize-sibling-calls)
target_include_directories(causal-scenarios PRIVATE ${PROJECT_SOURCE_DIR}/include ../host)
