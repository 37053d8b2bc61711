// What a stack says about a wait: whose it is, and whether the thread had anything else to do.
#pragma once

#include <map>

#include "model/catalog.h"

namespace waveprof::analysis {

struct WaitSite {
  // Whether the thread waits only for lack of work.
  bool is_idle(bool is_main_thread) const {
    return has_no_work || (waits_for_others && !is_main_thread);
  }

  model::FrameId frame{};   // the innermost of the user's, or else of the libraries'
  model::FrameId callee{};  // what that called, unless it is only the interpreter
  std::string_view cause;
  bool is_users = false;         // that frame
  bool is_in_java_main = false;  // that thread is not the process's first
  bool has_no_work = false;
  bool waits_for_others = false;  // on a condition, a queue or the like, as a worker in a pool does
  bool blocks_event_loop = false;
};

// Works each out once.
class WaitSites {
 public:
  explicit WaitSites(const model::Catalog& catalog) : catalog_(catalog) {}

  const WaitSite& of(model::StackId stack, model::StringId cause);

 private:
  const model::Catalog& catalog_;
  std::map<std::pair<model::StackId, model::StringId>, WaitSite> known_;
};

bool is_main_thread(const model::Catalog& catalog, model::ThreadId thread, const WaitSite& site);

}  // namespace waveprof::analysis
