// The one rule for telling which dispatches of several passes are the same.
//
// A GPU reads only a few counters at once, so a program is run once for each set of them. Threads
// and streams interleave differently each time, so dispatch ids do not carry over. Instead, the
// n-th dispatch of a kernel with one launch shape on one GPU is its n-th in every other pass.
#pragma once

#include <array>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "formats/workload/pass.h"
#include "trace/names.h"

namespace waveprof::trace {

inline constexpr std::array<std::string_view, 3> kShapeColumns = {"Grid_Size", "Workgroup_Size",
                                                                  "LDS_Per_Workgroup"};

class DispatchMatcher {
 public:
  // For each row of a pass, its place among the dispatches of all passes.
  using Places = std::vector<uint32_t>;
  static constexpr uint32_t kNoPlace = UINT32_MAX;

  // `shape` is those of kShapeColumns that count.
  explicit DispatchMatcher(std::vector<std::string_view> shape = {kShapeColumns.begin(),
                                                                  kShapeColumns.end()})
      : shape_(std::move(shape)) {}
  DispatchMatcher(const DispatchMatcher&) = delete;
  DispatchMatcher& operator=(const DispatchMatcher&) = delete;

  // A dispatch that no earlier pass had takes the next place, or kNoPlace unless `may_add`.
  Places match(const Dispatches& pass, bool may_add = true);
  // Matches a pass, and gives each of its rows its place as an id, from 1.
  void number(Dispatches& pass);
  // How the last pass differed from the first, or "" if it did not.
  std::string difference() const;

 private:
  // The kernel, the GPU and the shape.
  using Key = std::tuple<uint32_t, uint64_t, std::array<double, kShapeColumns.size()>>;
  struct Launches {
    Places places;
    size_t in_first_pass = 0;
    size_t in_last_pass = 0;
  };

  std::map<uint64_t, uint64_t> match_gpus(const Dispatches& pass);

  std::vector<std::string_view> shape_;
  std::vector<std::string> kernel_names_;
  NameIndex kernels_{kernel_names_};
  std::vector<uint64_t> first_gpus_;
  std::map<Key, Launches> launches_;
  uint32_t count_ = 0;
};

}  // namespace waveprof::trace
