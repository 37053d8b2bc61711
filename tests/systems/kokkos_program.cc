#include <Kokkos_Core.hpp>
#include <cstdio>

int main() {
  const Kokkos::ScopeGuard kokkos;
  const Kokkos::View<double*> source("source", 1000);
  const Kokkos::View<double*> copy("copy", 1000);
  Kokkos::Profiling::pushRegion("solve");
  for (int round = 0; round < 3; ++round) {
    Kokkos::parallel_for("fill", 1000, [=](int i) { source(i) = 2; });
  }
  Kokkos::deep_copy(copy, source);
  double total = 0;
  const auto add = [=](int i, double& sum) { sum += copy(i); };
  Kokkos::parallel_reduce("a rather long name", 1000, add, total);
  Kokkos::Profiling::popRegion();
  uint32_t section = 0;
  Kokkos::Profiling::createProfileSection("section", &section);
  Kokkos::Profiling::startSection(section);
  Kokkos::fence();
  Kokkos::Profiling::stopSection(section);
  std::printf("%g\n", total);
}
