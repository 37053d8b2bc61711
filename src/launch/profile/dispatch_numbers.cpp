#include "launch/profile/dispatch_numbers.h"

#include <utility>

#include "base/error.h"
#include "formats/io/csv_reader.h"

namespace waveprof::launch {

uint64_t DispatchNumbers::next(const DispatchKey& key) {
  History& history = histories_[key];
  if (history.in_this_pass == history.numbers.size()) history.numbers.push_back(++count_);
  return history.numbers[history.in_this_pass++];
}

std::string DispatchNumbers::end_pass() {
  std::string difference;
  for (auto& [key, history] : histories_) {
    const size_t count = std::exchange(history.in_this_pass, 0);
    if (first_pass_) history.in_first_pass = count;
    if (count == history.in_first_pass || !difference.empty()) continue;
    difference = fmt::format("{} (grid {}, workgroup {}) ran {} times, and {} in the first pass",
                             key.kernel, key.grid, key.workgroup, count, history.in_first_pass);
  }
  first_pass_ = false;
  return difference;
}

void DispatchNumbers::recall_pass(const std::string& results_path) {
  formats::CsvFile file(results_path);
  const int number = file.require("Dispatch_ID");
  const int kernel = file.require("Kernel_Name");
  const int gpu = file.require("GPU_ID");
  const int grid = file.require("Grid_Size");
  const int workgroup = file.require("Workgroup_Size");
  const int shared_bytes = file.require("LDS_Per_Workgroup");
  uint64_t previous = 0;
  file.for_each_row([&](const formats::CsvRows& row) {
    if (std::exchange(previous, row.integer(number)) == row.integer(number)) return;
    next({std::string(row.text(kernel)), row.integer(gpu), row.integer(grid),
          row.integer(workgroup), row.integer(shared_bytes)});
  });
  end_pass();
}

}  // namespace waveprof::launch
