// What a thread is doing, in its user's terms: the system's account of its wait, read together with
// the names on its stack.
#pragma once

#include <string>

#include "analysis/hangs/scene.h"

namespace waveprof::analysis {

enum class Doing {
  kUnknown,
  kComputes,
  kSpins,  // in a loop that changes nothing
  kStopped,
  // It waits for:
  kHeldLock,  // whose holder is known, the GIL included
  kLock,      // that keeps no owner, as Python's
  kCondition,
  kQueue,  // or a future's result
  kThread,
  kChild,
  kRanks,  // in a collective, or for a message
  kGpu,
  kLoader,  // for a DataLoader's next batch
  kFile,
  kPeer,  // on a pipe or a socket
  kInput,
  kEvents,
  kTime,
};

struct Stance : Scene::Thread {
  // Such a wait may go on for ever in a healthy program.
  bool is_idle() const;
  uint64_t standing_ns() const { return row.end - row.start; }
  bool has(uint32_t flag) const { return (row.flags & flag) != 0; }

  Doing doing = Doing::kUnknown;
  std::string call;    // the library's function in which it waits, for the GPU or for other ranks
  std::string phrase;  // "waits in MPI_Barrier"
  bool is_main = false;
  bool is_worker = false;    // of a DataLoader
  bool makes_batch = false;  // it is inside a DataLoader's dataset or collate function

  // Its stack without the innermost frames that change while it stays where it is.
  model::StackId steady_stack{};
  model::FrameId place{};    // the innermost of the user's own frames, if it has any
  model::StringId origin{};  // the outermost of the user's functions
};

Stance stance_of(const Scene::Thread& thread, const Scene& scene, const model::Catalog& catalog);

// Innermost first.
std::vector<model::FrameId> frames_of(model::StackId stack, const model::Catalog& catalog);
bool is_users_frame(const model::Frame& frame, const model::Catalog& catalog);
// "train.py:42", or the function's name where the line is not known.
std::string place_text(model::FrameId place, const model::Catalog& catalog);
// "the GIL", "a mutex"
std::string lock_name(const model::Standstill& row, const model::Catalog& catalog);
std::string work_name(const model::Standstill& gpu_work, const model::Catalog& catalog);

}  // namespace waveprof::analysis
