#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "launch/plan.h"

namespace waveprof::launch {

// When each process collects, so that what is seen from outside obeys pauses and periods too.
class CollectionLog {
 public:
  struct Stretch {
    model::Time start;
    model::Time end;
  };

  CollectionLog(const Plan& plan, model::Time launched);

  bool starts_collecting() const { return starts_collecting_; }
  void change_tree(model::Time time, bool collecting);
  // With nothing, the process follows the tree again.
  void change_process(uint32_t pid, model::Time time, std::optional<bool> collecting);

  bool is_collecting(uint32_t pid, model::Time time) const;
  // Whether the process was paused at any moment of the stretch.
  bool has_paused(uint32_t pid, Stretch stretch) const;
  // The parts of `whole` in which the process collected.
  std::vector<Stretch> collected(uint32_t pid, Stretch whole) const;

 private:
  struct Change {
    model::Time time;
    std::optional<bool> collecting;
  };
  struct State {
    std::optional<bool> collecting;
    model::Time until;
  };

  static void add(std::vector<Change>& changes, Change change);
  static State state_in(const std::vector<Change>& changes, model::Time time);
  State state_at(uint32_t pid, model::Time time) const;

  std::vector<Period> periods_;
  model::Time launched_;
  bool starts_collecting_;
  std::vector<Change> of_tree_;
  std::unordered_map<uint32_t, std::vector<Change>> of_process_;
};

}  // namespace waveprof::launch
