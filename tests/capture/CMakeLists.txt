waveprof_test_program(packed-round-trip packed_round_trip.cpp)
target_link_libraries(packed-round-trip PRIVATE waveprof_capture)
