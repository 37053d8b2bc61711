// Gives the GEMMs of programs without PyTorch their shapes. cuBLAS hands its GEMMs to cuBLASLt,
// which can report each one to a callback, however the program loaded or linked to it.
#pragma once

namespace waveprof::cuda {

// Call it now and then, since the library may be loaded late. It takes the loader's lock.
void watch_blas();
void stop_watching_blas();

// Around every API call that makes work or waits. `kernel` is null unless it launches one.
void before_work(const char* kernel);
void after_work();

}  // namespace waveprof::cuda
