// Problem: workers do all their work while holding one lock. With the argument "fixed" they take
// it only to add their result.
#include <cmath>
#include <cstdio>
#include <mutex>
#include <string_view>
#include <thread>
#include <vector>

namespace {

std::mutex total_mutex;
double total = 0;

}  // namespace

[[gnu::noinline]] double score(int item) {
  double sum = 0;
  for (int i = 1; i < 200'000; ++i) sum += std::sqrt(item + i);
  return sum;
}

void work(bool fixed) {
  double own_total = 0;
  for (int item = 0; item < 100; ++item) {
    if (fixed) {
      own_total += score(item);
    } else {
      const std::lock_guard lock(total_mutex);
      total += score(item);
    }
  }
  const std::lock_guard lock(total_mutex);
  total += own_total;
}

int main(int argc, char** argv) {
  const bool fixed = argc > 1 && std::string_view(argv[1]) == "fixed";
  std::vector<std::thread> workers(4);
  for (std::thread& worker : workers) worker = std::thread(work, fixed);
  for (std::thread& worker : workers) worker.join();
  std::printf("total %.6g\n", total);
}
