#include "launch/attach/attach.h"

#include <unistd.h>

#include <algorithm>
#include <climits>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/variables.h"
#include "capture/part_name.h"
#include "capture/raw_layout.h"
#include "launch/attach/front_process.h"
#include "launch/attach/remote_caller.h"
#include "launch/host/tasks.h"
#include "launch/signal_relay.h"
#include "launch/target.h"

namespace waveprof::launch {
namespace {

constexpr std::string_view kAgent = "libwaveprof-agent.so";

void add_descendants(uint32_t pid, uint32_t left_out, std::vector<uint32_t>& family) {
  for (const Task task : tasks_of(pid)) {
    for (const uint32_t child : children_of(task)) {
      if (child == left_out) continue;
      family.push_back(child);
      add_descendants(child, left_out, family);
    }
  }
}

bool has_agent(uint32_t pid) {
  const std::vector<MappedCode> code = mapped_code(pid);
  return std::any_of(code.begin(), code.end(),
                     [](const MappedCode& each) { return each.path.ends_with(kAgent); });
}

bool is_being_recorded(uint32_t pid) {
  const uint64_t flag = find_export(pid, kAgent, "waveprof_agent_is_recording");
  return flag != 0 && ProcessMemory(pid).read(flag, 1) == "\1";
}

void stop_agent(uint32_t pid) {
  RemoteCaller caller(pid);
  caller.call(caller.find_function(kAgent, "waveprof_agent_detach"));
}

class Session {
 public:
  Session(const Plan& plan, uint32_t own_pid)
      : plan_(plan), target_(*plan.attach), own_pid_(own_pid) {}

  void attach(const Variables& variables) {
    folder_ = variables.at(variable::kFolder);
    launch_ = variables.at(variable::kLaunch);
    for (const auto& [name, value] : variables) {
      settings_ += fmt::format("{}={}", name, value) + '\0';
    }
    std::vector<uint32_t> children;
    if (target_.with_children) add_descendants(target_.pid, own_pid_, children);
    attach_to(target_.pid);
    for (const uint32_t child : children) {
      try {
        attach_to(child);
      } catch (const Error& error) {
        warn("{}", error.what());
      }
    }
    inform("attached to process {}; {}", target_.pid,
           target_.seconds > 0 ? fmt::format("recording for {:g} s", target_.seconds)
                               : "press Enter or Ctrl-C to stop");
  }

  // Children that were forked meanwhile have the agent too, and their parts name them.
  void detach() {
    std::set<uint32_t> done;
    for (bool found = true; found;) {
      found = false;
      for (const std::string& file : list_folder(folder_)) {
        if (!file.ends_with(capture::kHeadSuffix)) continue;
        const auto part = capture::parse_part_name(capture::stem_of(file));
        if (!part || part->launch != launch_ || !done.insert(part->pid).second) continue;
        found = true;
        detach_from(part->pid);
      }
    }
  }

 private:
  void attach_to(uint32_t pid) {
    // Borrowing a thread that is being sampled could fail its system call with EINTR.
    if (is_being_recorded(pid)) fail("process {} is being recorded already", pid);
    load_libraries(pid);
    try {
      for (const auto& attachment : target_.attachments) attachment->libraries_loaded(pid);
      start_agent(pid);
    } catch (const Error&) {
      for (const auto& attachment : target_.attachments) attachment->detached(pid);
      throw;
    }
    try {
      for (const auto& attachment : target_.attachments) attachment->attached(pid);
    } catch (const Error&) {
      detach_from(pid);
      throw;
    }
  }

  void load_libraries(uint32_t pid) const {
    RemoteCaller caller(pid);
    if (!has_agent(pid)) caller.load_library(collector_library("agent"));
    for (const std::string& library : target_libraries(plan_)) caller.load_library(library);
  }

  void start_agent(uint32_t pid) const {
    RemoteCaller caller(pid);
    const int error = caller.call(caller.find_function(kAgent, "waveprof_agent_attach"),
                                  {caller.place(settings_)});
    if (error == EBUSY) fail("process {} is being recorded already", pid);
    if (error != 0) {
      fail("process {} cannot write to {}; choose a folder that it may use", pid, folder_);
    }
  }

  void detach_from(uint32_t pid) {
    try {
      if (!has_agent(pid)) return;  // it has ended, or gone on to another program
      for (const auto& attachment : target_.attachments) attachment->detaching(pid);
      stop_agent(pid);
      for (const auto& attachment : target_.attachments) attachment->detached(pid);
    } catch (const Error& error) {
      if (is_running(pid) && has_agent(pid)) warn("{}; it goes on being recorded", error.what());
    }
  }

  const Plan& plan_;
  const AttachTarget& target_;
  uint32_t own_pid_;
  std::string folder_;
  std::string launch_;
  std::string settings_;
};

}  // namespace

Outcome record_process(const Plan& plan) {
  const AttachTarget& target = *plan.attach;
  if (const std::string obstacle = why_not_recordable(program_of(target.pid)); !obstacle.empty()) {
    fail("cannot attach to process {}: {}", target.pid, obstacle);
  }
  Session session(plan, continue_behind_front_process(target.seconds == 0));
  record_attached(
      plan, target.pid, target.seconds,
      [&](const Variables& variables) { session.attach(variables); }, [&] { session.detach(); });
  // The process may have ended and left children.
  if (!is_running(target.pid)) {
    const SignalsBlocked blocked;
    session.detach();
  }
  return {};
}

std::string program_of(uint32_t pid) {
  const std::string link = fmt::format("/proc/{}/exe", pid);
  char path[PATH_MAX] = "";
  if (readlink(link.c_str(), path, sizeof path - 1) < 0) fail_to_trace(pid);
  return exists(path) ? path : link;
}

}  // namespace waveprof::launch
