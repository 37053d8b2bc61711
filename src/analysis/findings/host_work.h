#pragma once

#include <algorithm>
#include <string>

#include "analysis/findings/chores.h"
#include "analysis/findings/idle_gaps.h"

namespace waveprof::analysis {

// Of some samples, the code that has the most among that which the user can change.
struct BlamedCode {
  std::string_view function;
  std::string place;  // "function (file:line)"; "" without samples
  double share = 0;
  double line_share = 0;  // of the one line in `place`
};

// Less of the host's work than this does not explain it.
inline constexpr double kLeadingShare = 0.25;

// Of some samples, the chore that has a leading share, and more than any function has beside it.
struct LeadingChore {
  const Chore* kind = nullptr;  // if there is one
  double share = 0;
  BlamedCode caller;
};

// "function (file:line)", or the function alone.
std::string place_of(const model::Catalog& catalog, model::FrameId id);

enum class Blame { kUsersCode, kInnermostPython };

// `stacks` has the time sampled in each.
BlamedCode blame_code(const model::Catalog& catalog,
                      const std::map<model::StackId, uint64_t>& stacks,
                      Blame blame = Blame::kUsersCode);

// Adds what the GIL's holder ran during a wait for it.
void add_holders_samples(const Activity& activity, const HostWait& wait,
                         std::map<model::StackId, uint64_t>& stacks);
inline constexpr char kAdviceOnGil[] =
    "Only one thread at a time runs Python code. Move that work to processes (ProcessPoolExecutor) "
    "or to code that releases the GIL (NumPy, PyTorch, Numba with nogil), or use a free-threaded "
    "Python.";

inline constexpr char kAdviceOnStarving[] =
    "Leave a CPU free for that thread: use fewer loader workers and a lower OMP_NUM_THREADS, bind "
    "each rank to cores of its own, or ask for more CPUs.";

// What some threads did in some time.
struct HostWork {
  uint64_t total_ns = 0;
  uint64_t longest_ns = 0;  // of the stretches
  uint64_t sampled_ns = 0;
  bool has_samples = false;  // anywhere on those threads
  BlamedCode code;
  LeadingChore chore;  // only if is_sampled()
  uint64_t preempted_ns = 0;
  uint64_t blocked_ns = 0;  // in waits whose place is known
  BlamedCode blocked_in;
  uint64_t gil_ns = 0;  // of that
  BlamedCode gil_holder;
  // The innermost ranges and calls, with the most time first.
  std::vector<std::pair<std::string_view, uint64_t>> spans;

  bool is_sampled() const { return sampled_ns > total_ns / 3 && !code.place.empty(); }
  bool is_blocked() const { return blocked_ns > std::max(total_ns / 3, sampled_ns); }
  bool is_starved() const {
    return preempted_ns > std::max({total_ns / 3, sampled_ns, blocked_ns});
  }
  // For a host that is blocked: "waits for the GIL, held by f (a.py:7)", or "is blocked in ...".
  bool waits_for_gil() const { return 2 * gil_ns > blocked_ns; }
  std::string describe_blocking() const;
  // "aten::add (12.0%), aten::mul (9.5%) and 8 others"
  std::string list_spans() const;
};

HostWork name_host_work(const Activity& activity, const ThreadIntervals& times,
                        Blame blame = Blame::kUsersCode);

}  // namespace waveprof::analysis
