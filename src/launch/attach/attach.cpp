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
#include "launch/target.h"

namespace waveprof::launch {
namespace {

constexpr std::string_view kAgent = "libwaveprof-agent.so";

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

// Only these can begin their work in a running process. The others replace functions at start-up.
std::vector<std::string> libraries_to_add(const Plan& plan) {
  std::vector<std::string> libraries = plan.preload;
  if (!plan.probes) return libraries;
  if (plan.series.reads_at_regions()) libraries.push_back(collector_library("readings"));
  libraries.push_back(collector_library("probes"));
  return libraries;
}

class Session {
 public:
  explicit Session(const Plan& plan) : plan_(plan), target_(*plan.attach) {}

  void attach(const Variables& variables) {
    folder_ = variables.at(variable::kFolder);
    launch_ = variables.at(variable::kLaunch);
    for (const auto& [name, value] : variables) {
      settings_ += fmt::format("{}={}", name, value) + '\0';
    }
    std::vector<uint32_t> children;
    if (target_.with_children) children = descendants_of(target_.pid);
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
        if (!part || part->pid == 0 || part->launch != launch_ || !done.insert(part->pid).second)
          continue;
        found = true;
        detach_from(part->pid);
      }
    }
  }

 private:
  void attach_to(uint32_t pid) {
    // Sampling needs nothing in the process, which is then left alone.
    const auto needs_agent = [pid](const auto& attachment) { return attachment->needs_agent(pid); };
    if (libraries_to_add(plan_).empty() && std::ranges::none_of(target_.attachments, needs_agent)) {
      for (const auto& attachment : target_.attachments) attachment->attached(pid);
      return;
    }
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
    for (const std::string& library : libraries_to_add(plan_)) caller.load_library(library);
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
  std::string folder_;
  std::string launch_;
  std::string settings_;
};

}  // namespace

Outcome record_process(const Plan& plan) {
  const AttachTarget& target = *plan.attach;
  program_of(target.pid);  // which fails for a process that is not there, or not ours
  continue_behind_front_process(target.seconds == 0);
  Session session(plan);
  record_attached(
      plan, target.pid, target.seconds,
      [&](const Variables& variables) { session.attach(variables); }, [&] { session.detach(); });
  return {};
}

std::string program_of(uint32_t pid) {
  const std::string link = fmt::format("/proc/{}/exe", pid);
  char path[PATH_MAX] = "";
  if (readlink(link.c_str(), path, sizeof path - 1) < 0) fail_to_trace(pid);
  return exists(path) ? path : link;
}

}  // namespace waveprof::launch
