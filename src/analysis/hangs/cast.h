// The threads of a scene as its user knows them: which process is which rank, and what to call
// them.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/hangs/stance.h"

namespace waveprof::analysis {

using Stances = std::vector<const Stance*>;

class Cast {
 public:
  Cast(const Scene& scene, const model::Catalog& catalog);
  Cast(const Cast&) = delete;
  Cast& operator=(const Cast&) = delete;

  const Scene& scene;
  const model::Catalog& catalog;

  std::span<const Stance> all() const { return stances_; }
  Stances where(const auto& matches) const {
    Stances found;
    for (const Stance& stance : stances_) {
      if (matches(stance)) found.push_back(&stance);
    }
    return found;
  }
  // These are null if the scene has no such thread.
  const Stance* holder_for(const Stance& waiter) const;
  const Stance* main_thread(model::ProcessId process) const;

  model::ProcessId process_of(const Stance& stance) const {
    return catalog[stance.row.thread].process;
  }
  model::ProcessId parent_of(model::ProcessId process) const;
  std::optional<uint32_t> rank_of(model::ProcessId process) const;
  // No variable gave the ranks, so like children of one parent were numbered as they were started.
  bool has_inferred_ranks() const { return has_inferred_ranks_; }
  // For each rank in the scene, the thread that stands for it.
  const std::map<uint32_t, const Stance*>& ranks() const { return ranks_; }

  std::string_view thread_name(const Stance& stance) const;
  // "rank 2", "the main thread", "thread "writer" (4107) of rank 0"
  std::string name(const Stance& stance) const;
  // The same for several: "ranks 0, 2-7", "3 threads".
  std::string name(const Stances& stances) const;
  // " at train.py:42", or nothing.
  std::string at(const Stance& stance) const;
  // "ranks 0, 2 wait in MPI_Barrier at solver.c:88", for threads that do the same.
  std::string sentence(const Stances& stances) const;
  // Puts together those that do the same in the same place, the fewest first.
  std::vector<Stances> by_place(const Stances& stances) const;

 private:
  void infer_ranks();
  void choose_threads_for_ranks();
  bool stands_for_rank(const Stance& stance) const;

  std::vector<Stance> stances_;
  std::map<model::ThreadId, const Stance*> by_thread_;
  std::map<model::ProcessId, const Stance*> main_threads_;  // null where it has ended
  std::map<std::pair<model::StringId, uint32_t>, model::ProcessId> by_host_and_pid_;
  std::map<model::ProcessId, uint32_t> rank_of_process_;
  std::map<uint32_t, const Stance*> ranks_;
  bool has_inferred_ranks_ = false;
};

// "0, 2-7"
std::string list_numbers(std::vector<uint32_t> numbers);
// "wait for the GIL" for "waits for the GIL".
std::string in_plural(std::string_view phrase);

}  // namespace waveprof::analysis
