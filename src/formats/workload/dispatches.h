// Kernel dispatches with their counters: a row for each dispatch, stored by column.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <new>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace waveprof::formats {

// Whatever a file calls them, these are the columns' names here.
inline constexpr std::string_view kDurationColumn = "Duration";  // nanoseconds
inline constexpr std::array<std::string_view, 7> kLaunchColumns = {"Grid_Size",
                                                                   "Workgroup_Size",
                                                                   "LDS_Per_Workgroup",
                                                                   "Scratch_Per_Workitem",
                                                                   "Arch_VGPR",
                                                                   "Accum_VGPR",
                                                                   "SGPR"};

inline bool is_dispatch_column(std::string_view name) {
  for (const std::string_view column : kLaunchColumns) {
    if (name == column) return true;
  }
  return name == kDurationColumn;
}

struct Dispatch {
  uint64_t id = 0;  // as stored
  uint64_t gpu = 0;
  uint64_t start = 0;
  uint32_t kernel = 0;         // into kernel_names
  uint32_t operator_path = 0;  // into operator_paths
  uint32_t origin = 0;         // into the kernels of the trace that it came from, if it did
  bool lacks_passes = false;   // multiplexing ran its kernel too few times, so metrics leave it out
};

// About half of a profile's counters are 0 throughout. Growing a vector with this allocator does
// not touch its pages, so zeros that nobody writes take no memory. Once it has shrunk, it must be
// given the value to grow with.
template <class T>
struct UntouchedZeros {
  using value_type = T;

  T* allocate(size_t count) {
    void* const memory = std::calloc(count, sizeof(T));
    if (memory == nullptr) throw std::bad_alloc();
    return static_cast<T*>(memory);
  }
  void deallocate(T* memory, size_t /*count*/) { std::free(memory); }
  void construct(T* /*zeroed*/) {}
  bool operator==(const UntouchedZeros&) const = default;
};

using Column = std::vector<double, UntouchedZeros<double>>;  // NaN where a dispatch has no value

struct Dispatches {
  std::vector<std::string> kernel_names;
  std::vector<std::string> operator_paths = {""};  // "outer/inner", from --torch-trace
  std::vector<Dispatch> rows;
  std::map<std::string, Column, std::less<>> columns;

  // 0 where the row has no value.
  static double value_or_zero(const Column* column, size_t row) {
    return column == nullptr || std::isnan((*column)[row]) ? 0 : (*column)[row];
  }
  const Column* find(std::string_view name) const {
    const auto found = columns.find(name);
    return found == columns.end() ? nullptr : &found->second;
  }
};

// The counters to keep of those that the files have. X[] stands for every channel of X, and X@Y
// for X as it was counted in the pass that accumulated Y.
using WantedCounters = std::set<std::string>;
inline constexpr char kEveryCounter[] = "*";

}  // namespace waveprof::formats
