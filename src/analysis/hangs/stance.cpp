#include "analysis/hangs/stance.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/findings/finding.h"
#include "analysis/user_code.h"
#include "base/files.h"
#include "base/kernel_name.h"
#include "base/text.h"
#include "model/waiting_libraries.h"

namespace waveprof::analysis {
namespace {

using model::Standstill;
using model::WaitingLibrary;
using Awaited = Standstill::Awaited;

// The frames that the user's innermost frame has called, innermost first. They say how it waits.
class Callees {
 public:
  Callees(std::span<const model::FrameId> frames, const model::Catalog& catalog)
      : frames_(frames), catalog_(catalog) {}

  size_t size() const { return frames_.size(); }
  // Newer versions of Python put the class before a method's name.
  std::string_view function(size_t index) const {
    const std::string_view name = catalog_[frame(index).function];
    return is_python(index) ? name.substr(name.rfind('.') + 1) : name;
  }
  std::string_view file(size_t index) const { return catalog_[frame(index).file]; }
  bool is_python(size_t index) const { return is_managed(frame(index)); }

  std::optional<size_t> outermost(const auto& matches) const {
    for (size_t index = size(); index-- > 0;) {
      if (matches(index)) return index;
    }
    return std::nullopt;
  }

  // An empty `name` stands for any function.
  bool has_python(std::string_view path, std::string_view name = "") const {
    return outermost([&](size_t index) {
             return contains(file(index), path) && (name.empty() || function(index) == name);
           })
        .has_value();
  }

 private:
  const model::Frame& frame(size_t index) const { return catalog_[frames_[index]]; }

  std::span<const model::FrameId> frames_;
  const model::Catalog& catalog_;
};

// A call into a library that waits for other ranks, or for a GPU.
struct LibraryCall {
  Doing doing;
  std::string name;
  size_t frame;
};

std::optional<LibraryCall> named_call(const Callees& callees) {
  if (const auto found = callees.outermost([&](size_t index) {
        return contains(callees.file(index), "torch/distributed/distributed_c10d.py") &&
               callees.function(index) != "wrapper";
      })) {
    return LibraryCall{Doing::kRanks, std::string(callees.function(*found)), *found};
  }
  if (const auto found = callees.outermost([&](size_t index) {
        const std::string_view name = callees.function(index);
        return name.starts_with("MPI_") || name.starts_with("PMPI_") ||
               has_api_prefix(name, "nccl") || has_api_prefix(name, "pnccl");
      })) {
    std::string_view name = callees.function(*found);
    if (name[0] == 'P' || name[0] == 'p') name.remove_prefix(1);
    return LibraryCall{Doing::kRanks, std::string(name), *found};
  }
  if (const auto found = callees.outermost([&](size_t index) {
        const std::string_view name = callees.function(index);
        return name.starts_with("c10d::Reducer::") ||
               (name.starts_with("c10d::") && contains(name, "Work::wait("));
      })) {
    const bool is_ddp = callees.function(*found).starts_with("c10d::Reducer::");
    return LibraryCall{Doing::kRanks, is_ddp ? "DDP's all-reduce" : "a collective's wait()",
                       *found};
  }
  if (const auto found = callees.outermost([&](size_t index) {
        const std::string_view name = callees.function(index);
        return !callees.is_python(index) &&
               (has_api_prefix(name, "cuda") || has_api_prefix(name, "cu") ||
                has_api_prefix(name, "hip"));
      })) {
    const std::string_view name = callees.function(*found);
    return LibraryCall{Doing::kGpu, std::string(name.substr(0, name.find('_'))), *found};
  }
  return std::nullopt;
}

// Where the entry point has no name, or has jumped on, only the library is known.
std::optional<LibraryCall> unnamed_call(std::span<const model::FrameId> frames,
                                        const model::Catalog& catalog) {
  std::vector<std::string_view> modules;
  for (const model::FrameId id : frames) {
    if (is_managed(catalog[id])) break;
    modules.push_back(catalog[catalog[id].module]);
  }
  const size_t inside = model::frames_in_wait(modules);
  if (inside == 0) return std::nullopt;
  const WaitingLibrary library = model::waiting_library(modules[inside - 1]);
  const Doing doing = library == WaitingLibrary::kGpu      ? Doing::kGpu
                      : library == WaitingLibrary::kOpenMp ? Doing::kCondition
                                                           : Doing::kRanks;
  return LibraryCall{doing, file_name(modules[inside - 1]), inside - 1};
}

Doing doing_by_system(const Standstill& row) {
  if (row.state == Standstill::State::kStopped) return Doing::kStopped;
  if (row.state == Standstill::State::kRunning) {
    return (row.flags & Standstill::kSpins) != 0 ? Doing::kSpins : Doing::kComputes;
  }
  switch (row.awaited) {
    case Awaited::kTime:
      return Doing::kTime;
    case Awaited::kInput:
      return Doing::kInput;
    case Awaited::kPipe:
    case Awaited::kSocket:
      return Doing::kPeer;
    case Awaited::kFile:
      return Doing::kFile;
    case Awaited::kDescriptors:
    case Awaited::kSignal:
      return Doing::kEvents;
    case Awaited::kChild:
      return Doing::kChild;
    case Awaited::kThread:
      return Doing::kThread;
    case Awaited::kMutex:
    case Awaited::kReadWriteLock:
    case Awaited::kFileLock:
    case Awaited::kGil:
      return Doing::kHeldLock;
    case Awaited::kFutex:
      return Doing::kCondition;
    default:
      return Doing::kUnknown;
  }
}

// Python builds all its waits from a few of the system's.
Doing doing_in_python(Doing by_system, const Callees& callees, bool is_called_from_python) {
  if (by_system != Doing::kCondition && by_system != Doing::kPeer && by_system != Doing::kEvents) {
    return by_system;
  }
  if (callees.has_python("torch/utils/data/dataloader.py", "__next__")) return Doing::kLoader;
  if (callees.has_python("multiprocessing/", "join") || callees.has_python("/subprocess.py")) {
    return Doing::kChild;
  }
  if (callees.has_python("/threading.py", "join") ||
      callees.has_python("/threading.py", "_shutdown")) {
    return Doing::kThread;
  }
  for (const char* path : {"/queue.py", "multiprocessing/queues.py", "multiprocessing/pool.py",
                           "multiprocessing/connection.py", "concurrent/futures/"}) {
    if (callees.has_python(path)) return Doing::kQueue;
  }
  const auto is_in_condition = [&](size_t index) {
    return (contains(callees.file(index), "/threading.py") && callees.function(index) == "wait") ||
           contains(callees.function(index), "cond");
  };
  const bool is_lock = by_system == Doing::kCondition && is_called_from_python &&
                       !callees.outermost(is_in_condition);
  return is_lock ? Doing::kLock : by_system;
}

// The process that holds the lock, if no thread of it is in the scene to be named; or 0.
uint32_t outside_holder(const Standstill& row, const Scene& scene, const model::Catalog& catalog) {
  const model::ProcessId holder = catalog[row.holder].process;
  const auto is_of_holder = [&](const Scene::Thread& thread) {
    return catalog[thread.row.thread].process == holder;
  };
  if (!is_set(row.holder) || std::ranges::any_of(scene.threads, is_of_holder)) return 0;
  return catalog[holder].pid;
}

std::string phrase_of(const Stance& stance, const model::Catalog& catalog) {
  const Standstill& row = stance.row;
  switch (stance.doing) {
    case Doing::kComputes:
      return "runs";
    case Doing::kSpins:
      return "spins in place";
    case Doing::kStopped:
      return "is stopped by a signal or a debugger";
    case Doing::kHeldLock:
      return "waits for " + lock_name(row, catalog);
    case Doing::kLock:
      return "waits for a lock";
    case Doing::kCondition:
      return stance.call.empty() ? "waits to be woken" : "waits in " + stance.call;
    case Doing::kQueue:
      return "waits on a queue";
    case Doing::kThread:
      return "waits for a thread to end";
    case Doing::kChild:
      return "waits for a child process";
    case Doing::kRanks:
      return "waits in " + stance.call;
    case Doing::kGpu:
      return "waits for the GPU in " + stance.call;
    case Doing::kLoader:
      return "waits for the DataLoader";
    case Doing::kFile:
      return fmt::format("waits for {}", is_set(row.subject) ? catalog[row.subject] : "a file");
    case Doing::kPeer:
      return row.awaited == Awaited::kPipe ? "waits on a pipe" : "waits on a socket";
    case Doing::kInput:
      return "waits for input";
    case Doing::kEvents:
      return row.awaited == Awaited::kSignal ? "waits for a signal" : "waits for events";
    case Doing::kTime:
      return "sleeps";
    default:
      return "is blocked";
  }
}

// NCCL's calls only queue a kernel, so the host waits for its peers in whatever next needs the GPU.
void see_collective_on_gpu(Stance& stance, const Scene& scene, const model::Catalog& catalog) {
  for (const Standstill& work : scene.gpu_work) {
    const std::string name = work_name(work, catalog);
    if (catalog[work.device].process != catalog[stance.row.thread].process ||
        !name.starts_with("nccl")) {
      continue;
    }
    stance.doing = Doing::kRanks;
    stance.call = name;
    return;
  }
}

}  // namespace

bool Stance::is_idle() const {
  switch (doing) {
    case Doing::kTime:
    case Doing::kInput:
    case Doing::kEvents:
    case Doing::kChild:
    case Doing::kThread:
    case Doing::kPeer:
      return true;
    case Doing::kCondition:
    case Doing::kQueue:
      return !is_main;
    default:
      return false;
  }
}

std::vector<model::FrameId> frames_of(model::StackId stack, const model::Catalog& catalog) {
  std::vector<model::FrameId> frames;
  for (; is_set(stack); stack = catalog[stack].parent) frames.push_back(catalog[stack].frame);
  return frames;
}

// A library without lines is taken for somebody else's.
bool is_users_frame(const model::Frame& frame, const model::Catalog& catalog) {
  if (is_system_code(catalog, frame)) return false;
  if (is_managed(frame)) return true;
  const std::string_view module = catalog[frame.module];
  const std::string_view function = catalog[frame.function];
  const bool is_library = contains(module, ".so");
  return !(is_library && frame.line == 0) && !contains(module, "/lib/python") &&
         !contains(module, "-packages/") && !contains(module, "/libffi") &&
         !contains(module, "python3") && model::waiting_library(module) == WaitingLibrary::kNone &&
         function != "_start";
}

std::string place_text(model::FrameId place, const model::Catalog& catalog) {
  const model::Frame& frame = catalog[place];
  if (frame.line == 0) return brief_name(catalog[frame.function]);
  return fmt::format("{}:{}", file_name(catalog[frame.file]), frame.line);
}

std::string lock_name(const Standstill& row, const model::Catalog& catalog) {
  switch (row.awaited) {
    case Awaited::kGil:
      return "the GIL";
    case Awaited::kFileLock:
      return fmt::format("the lock on {}", catalog[row.subject]);
    case Awaited::kReadWriteLock:
      return "a read-write lock";
    default:
      return "a mutex";
  }
}

std::string work_name(const Standstill& gpu_work, const model::Catalog& catalog) {
  return brief_name(readable_kernel_name(catalog[gpu_work.subject]));
}

Stance stance_of(const Scene::Thread& thread, const Scene& scene, const model::Catalog& catalog) {
  Stance stance{thread, doing_by_system(thread.row)};
  const model::Thread& identity = catalog[thread.row.thread];
  stance.is_main = identity.tid == catalog[identity.process].pid;
  const std::vector<model::FrameId> frames = frames_of(thread.row.stack, catalog);
  size_t callee_count = frames.size();
  // Python's own helpers are started with -c too.
  const bool is_helper = Callees(frames, catalog).has_python("multiprocessing/");
  for (size_t index = frames.size(); index-- > 0;) {
    const model::Frame& frame = catalog[frames[index]];
    stance.makes_batch |= contains(catalog[frame.file], "torch/utils/data/_utils/fetch.py");
    stance.is_worker |= contains(catalog[frame.file], "torch/utils/data/_utils/worker.py");
    const bool is_typed = catalog[frame.file] == "<string>" || catalog[frame.file] == "<stdin>";
    if (!is_users_frame(frame, catalog) && !(is_typed && !is_helper)) continue;
    if (!is_set(stance.origin)) stance.origin = frame.function;
    // Of a stripped program's frames, one says as little as another.
    if (frame.line == 0 && catalog[stance.place].line != 0) continue;
    stance.place = frames[index];
    callee_count = index;
  }
  const Callees callees({frames.data(), callee_count}, catalog);
  const bool has_python =
      std::ranges::any_of(frames, [&](model::FrameId id) { return is_managed(catalog[id]); });

  std::optional<LibraryCall> call = named_call(callees);
  // The libraries' own threads are in them all the time.
  if (!call && (is_set(stance.place) || has_python)) call = unnamed_call(frames, catalog);
  size_t changing = stance.doing == Doing::kComputes && is_set(stance.place) ? callee_count : 0;
  if (call && stance.doing != Doing::kHeldLock && stance.doing != Doing::kStopped) {
    const bool is_only_passing = call->doing == Doing::kGpu && stance.standing_ns() == 0 &&
                                 !contains(call->name, "Synchronize");
    if (!is_only_passing) stance.doing = call->doing;
    const bool has_traced_name =
        call->doing == Doing::kRanks && is_set(thread.open_call) && call->name.starts_with("lib");
    stance.call = has_traced_name ? catalog[thread.open_call] : call->name;
    if (thread.row.state == Standstill::State::kRunning) changing = call->frame;
    if (call->doing == Doing::kGpu) see_collective_on_gpu(stance, scene, catalog);
  } else if (has_python) {
    const bool is_from_python = !is_set(stance.place) || is_managed(catalog[stance.place]);
    stance.doing = doing_in_python(stance.doing, callees, is_from_python);
  }
  stance.steady_stack = thread.row.stack;
  for (; changing > 0; --changing) stance.steady_stack = catalog[stance.steady_stack].parent;
  stance.phrase = phrase_of(stance, catalog);
  if (const uint32_t pid = outside_holder(thread.row, scene, catalog); pid != 0) {
    stance.phrase += fmt::format(" (held by process {})", pid);
  }
  return stance;
}

}  // namespace waveprof::analysis
