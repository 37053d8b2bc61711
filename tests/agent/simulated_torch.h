// SIMULATED libtorch_cpu.so: the functions through which observers see operators and memory.
#pragma once

#include <functional>

namespace simulated {

void run_operator(const char* name, const std::function<void()>& body);
bool is_observed();

}  // namespace simulated
