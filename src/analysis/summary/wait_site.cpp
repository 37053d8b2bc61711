#include "analysis/summary/wait_site.h"

#include <algorithm>
#include <vector>

#include "analysis/user_code.h"
#include "base/files.h"
#include "model/wait_causes.h"

namespace waveprof::analysis {
namespace {

namespace cause = model::wait_cause;
using Frames = std::span<const model::FrameId>;  // innermost first

// A function by the ends of its name and its file. Before 3.11, Python's names lack their class.
struct Known {
  std::string_view function;
  std::string_view file;
};

// A forked worker still has the frames of the parent that made it.
constexpr Known kStartsOfWorkers[] = {{"_bootstrap", "multiprocessing/process.py"}};
constexpr Known kRunsCallbacks[] = {
    {"_run", "asyncio/events.py"}, {"unrolled_run", "trio/_core/_run.py"}, {"uv_run"}};
// Loops that wait for the next request, or for any task to be ready.
constexpr Known kServers[] = {{"_run_once", "asyncio/base_events.py"},
                              {"serve_forever", "socketserver.py"},
                              {"accept", "socket.py"},
                              {"get_events", "trio/_core/_io_epoll.py"},
                              {"uv_run"}};
constexpr Known kManagedConditions[] = {{"wait", "threading.py"},
                                        {"wait", "multiprocessing/connection.py"},
                                        {"java.lang.Object.wait"},
                                        {"ConditionObject.await"},
                                        {"ConditionObject.awaitNanos"}};
constexpr Known kNativeConditions[] = {
    {"pthread_cond_wait"}, {"pthread_cond_timedwait"}, {"pthread_cond_clockwait"}, {"sem_wait"},
    {"sem_wait_slow64"},   {"Condvar::wait"},          {"Condvar>::wait"},         {"::park"}};
// Java sleeps on a condition.
constexpr Known kSleeps[] = {{"java.lang.Thread.sleep"}};
constexpr Known kNativeLoops[] = {{"uv_run"}};
constexpr Known kJavaMain[] = {{"JavaMain"}};
constexpr Known kJavaLauncher[] = {{"JLI_Launch"}};

bool is_one_of(const model::Catalog& catalog, model::FrameId id, std::span<const Known> list) {
  std::string_view function = catalog[catalog[id].function];
  function = function.substr(0, function.find('@'));  // a symbol's version
  return std::ranges::any_of(list, [&](const Known& known) {
    return function.ends_with(known.function) && catalog[catalog[id].file].ends_with(known.file);
  });
}

// The place of the innermost such frame, or the number of frames.
size_t find_known(const model::Catalog& catalog, Frames frames, std::span<const Known> list) {
  const auto is_known = [&](model::FrameId id) { return is_one_of(catalog, id, list); };
  return std::ranges::find_if(frames, is_known) - frames.begin();
}

bool has_known(const model::Catalog& catalog, Frames frames, std::span<const Known> list) {
  return find_known(catalog, frames, list) < frames.size();
}

// Where there are managed frames, the native ones are their runtime's or their libraries'.
size_t find_users(const model::Catalog& catalog, Frames frames, bool has_managed) {
  const auto is_users = [&](model::FrameId id) {
    return is_managed(catalog[id]) == has_managed && !is_system_code(catalog, catalog[id]) &&
           catalog[catalog[id].module].find("-packages/") == std::string_view::npos;
  };
  return std::ranges::find_if(frames, is_users) - frames.begin();
}

// A shell, `timeout`, or a launcher such as Java's, only waits for the program that it has started.
bool is_wrapper(const model::Catalog& catalog, Frames frames, const WaitSite& site) {
  const model::Frame& frame = catalog[site.frame];
  if (is_managed(frame) || frame.line != 0) return false;
  const std::string program = file_name(catalog[frame.module]);
  const bool is_shell = program == "bash" || program == "dash" || program == "zsh";
  return is_shell || site.cause == cause::kChild || site.cause == cause::kSignal ||
         has_known(catalog, frames, kJavaLauncher);
}

// `callees` are the frames within the user's innermost one.
void judge_idleness(const model::Catalog& catalog, Frames callees, WaitSite& site) {
  const model::Frame& frame = catalog[site.frame];
  const std::string_view why = site.cause;
  const bool works = why == cause::kFile || why == cause::kMemory || why.empty() ||
                     (why == cause::kSocket && is_managed(frame));
  // Under JavaScript's frames, a loop is that of one synchronous call.
  const bool serves = why == cause::kConnection || ((frame.flags & model::Frame::kGenerated) == 0 &&
                                                    has_known(catalog, callees, kServers));
  const bool is_at_condition = is_managed(frame) ? has_known(catalog, callees, kManagedConditions)
                                                 : has_known(catalog, callees, kNativeConditions);
  const bool is_helper = !site.is_users && !works;
  site.waits_for_others =
      is_helper || is_at_condition || why == cause::kEvents || why == cause::kSignal;
  site.has_no_work |= serves || (is_helper && why != cause::kSleep && why != cause::kSocket);
}

WaitSite site_of(const model::Catalog& catalog, model::StackId stack, std::string_view cause) {
  std::vector<model::FrameId> all;
  for (; is_set(stack); stack = catalog[stack].parent) all.push_back(catalog[stack].frame);
  if (all.empty()) return {};
  const Frames frames =
      Frames(all).first(std::max<size_t>(find_known(catalog, all, kStartsOfWorkers), 1));
  const auto managed = [&](model::FrameId id) { return is_managed(catalog[id]); };
  const size_t first_managed = std::ranges::find_if(frames, managed) - frames.begin();
  const bool has_managed = first_managed < frames.size();
  const size_t users = find_users(catalog, frames, has_managed);
  const size_t blamed = users < frames.size() ? users : has_managed ? first_managed : 0;

  WaitSite site{.frame = frames[blamed],
                .cause = has_known(catalog, frames, kSleeps) ? cause::kSleep : cause,
                .is_users = users < frames.size(),
                .is_in_java_main = has_known(catalog, frames, kJavaMain)};
  // A thread waits for the GIL wherever it happens to be.
  if (cause == cause::kGil) return site;
  for (const model::FrameId inner : frames.first(blamed)) {
    // V8 calls native code through stubs with such names.
    if (!catalog[catalog[inner].function].starts_with("Builtins_")) site.callee = inner;
  }
  site.blocks_event_loop = has_known(catalog, frames.subspan(first_managed), kRunsCallbacks);
  if (site.blocks_event_loop) return site;
  site.has_no_work =
      is_wrapper(catalog, frames, site) ||
      (!has_managed && cause == cause::kEvents && has_known(catalog, frames, kNativeLoops));
  judge_idleness(catalog, frames.first(users), site);
  return site;
}

}  // namespace

const WaitSite& WaitSites::of(model::StackId stack, model::StringId cause) {
  const auto [entry, is_new] = known_.try_emplace({stack, cause});
  if (is_new) entry->second = site_of(catalog_, stack, catalog_[cause]);
  return entry->second;
}

bool is_main_thread(const model::Catalog& catalog, model::ThreadId thread, const WaitSite& site) {
  return site.is_in_java_main || catalog[thread].tid == catalog[catalog[thread].process].pid;
}

}  // namespace waveprof::analysis
