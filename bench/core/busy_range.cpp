// One range of plain arithmetic. usage: busy-range UNITS
#include <rocprofiler-sdk-roctx/roctx.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>

int main(int /*argc*/, char** argv) {
  const long steps = std::strtol(argv[1], nullptr, 10) * 100'000;
  double value = 2;
  roctxRangePush("work");
  for (long i = 0; i < steps; ++i) value = std::sqrt(value + 1);
  roctxRangePop();
  std::printf("%f\n", value);
}
