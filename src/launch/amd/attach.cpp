#include "launch/amd/attach.h"

#include <cstdlib>

#include "agent/rocm/installations.h"
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "base/variables.h"
#include "launch/amd/installation.h"
#include "launch/host/tasks.h"
#include "launch/recording.h"
#include "launch/target.h"

namespace waveprof::launch {
namespace {

// The path of a library that the process has loaded, or "".
std::string find_library(uint32_t pid, std::string_view name) {
  const std::string maps = read_status_file(fmt::format("/proc/{}/maps", pid));
  for (const std::string_view line : split(maps, "\n")) {
    const size_t start = line.find('/');
    if (start != line.npos && file_name(line).starts_with(name))
      return std::string(line.substr(start));
  }
  return "";
}

bool has_library(uint32_t pid, std::string_view name) {
  return !find_library(pid, name).empty();
}

[[noreturn]] void fail_unprepared(uint32_t pid) {
  if (has_library(pid, rocm::kSdkLibrary)) {
    fail(
        "ROCm cannot attach to process {}, which has rocprofiler-sdk for a tool of its own, as "
        "PyTorch does. That works only after ROCm 10.0.0, and with ROCP_TOOL_ATTACH=1; start the "
        "program under `waveprof record` instead",
        pid);
  }
  fail("ROCm cannot attach to process {}; start it with ROCP_TOOL_ATTACH=1", pid);
}

constexpr char kAttachLibrary[] = "librocprofiler-sdk-rocattach.so";
constexpr char kOlderAttachLibrary[] = "rocprofiler-sdk/librocprofv3-attach.so";

std::string attach_library_in(const std::string& folder) {
  const std::string current = rocm::resolve_library(join_path(folder, kAttachLibrary));
  return current.empty() ? rocm::resolve_library(join_path(folder, kOlderAttachLibrary)) : current;
}

// It must be of the process's own release. We load it, so another user's file will not do.
std::string attach_library_for(uint32_t pid) {
  const std::string runtime = find_library(pid, "librocprofiler-register.so");
  const std::string own = runtime.empty() ? "" : attach_library_in(parent_folder(runtime));
  return is_of_this_user_or_root(own) ? own : find_attach_library(default_amd_tool_path());
}

// Older releases load their attach support without starting the thread.
bool has_attach_support(uint32_t pid) {
  for (const std::string& thread : list_folder(fmt::format("/proc/{}/task", pid))) {
    if (trim(read_status_file(thread + "/comm")) == "rocp-bg-attach") return true;
  }
  return has_library(pid, "librocprofiler-sdk-attach");
}

// The library reads the variables, and passes them on to the target.
VendorLibrary load_with(const Variables& variables) {
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
  return {{variables.at(variable::kRocprofAttachLibrary)}, "check the ROCm installation"};
}

class CollectorAttachment final : public Attachment {
 public:
  bool needs_agent(uint32_t pid) const override { return has_attach_support(pid); }

  // The rest of the recording is worth having without the GPU's work.
  void attached(uint32_t pid) override {
    try {
      if (has_attach_support(pid)) {
        attachments_.try_emplace(pid, pid, variables_for(pid));
      } else if (has_library(pid, "libhsa-runtime64")) {
        fail_unprepared(pid);
      }
    } catch (const Error& error) {
      warn("GPU work is not recorded: {}", error.what());
    }
  }

  void detaching(uint32_t pid) override { attachments_.erase(pid); }

 private:
  static Variables variables_for(uint32_t pid) {
    return {{variable::kRocprofAttachLibrary, attach_library_for(pid)},
            {variable::kRocprofAttachToolLibrary, collector_library("rocm")},
            {variable::kRocprofAttachSync, "1"},
            {variable::kPcSamplingBeta, "1"}};
  }

  std::map<uint32_t, AmdAttachment> attachments_;
};

}  // namespace

std::string default_amd_tool_path() {
  const std::string tool = "rocprofiler-sdk/librocprofiler-sdk-tool.so";
  const std::string found = find_in_rocm(tool);
  return found.empty() ? join_path(rocm_root(), "lib/" + tool) : found;
}

std::string find_attach_library(const std::string& amd_tool_path) {
  const std::string folder = parent_folder(parent_folder(amd_tool_path));
  if (std::string found = attach_library_in(folder); !found.empty()) return found;
  fail("no live attach library at {} or {}; attaching needs ROCm 7.1 or later",
       join_path(folder, kAttachLibrary), join_path(folder, kOlderAttachLibrary));
}

void check_amd_attachable(uint32_t pid) {
  if (!is_running(pid)) fail("there is no process {}", pid);
  if (!has_attach_support(pid)) fail_unprepared(pid);
}

AmdAttachment::AmdAttachment(uint32_t pid, const Variables& variables)
    : pid_(static_cast<int>(pid)), library_(load_with(variables)) {
  if (!library_.has("rocattach_attach")) {
    library_.call("attach", pid_);  // which reports nothing
  } else if (const int status = library_.call("rocattach_attach", pid_); status != 0) {
    fail(
        "ROCm cannot attach to process {} (status {}); attaching needs ptrace permission: see "
        "/proc/sys/kernel/yama/ptrace_scope",
        pid, status);
  }
}

AmdAttachment::~AmdAttachment() {
  if (!is_running(pid_)) return;
  if (library_.has("rocattach_detach")) {
    const int status = library_.call("rocattach_detach", pid_);
    if (status != 0) warn("ROCm cannot detach from process {} (status {})", pid_, status);
  } else if (library_.has("detach")) {
    library_.call("detach", pid_);
  }
}

std::shared_ptr<Attachment> make_amd_attachment() {
  return std::make_shared<CollectorAttachment>();
}

}  // namespace waveprof::launch
