#include "launch/amd/attach.h"

#include <cstdlib>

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

[[noreturn]] void fail_unprepared(uint32_t pid) {
  fail("ROCm cannot attach to process {}; start it with ROCP_TOOL_ATTACH=1", pid);
}

bool has_library(uint32_t pid, std::string_view name) {
  return read_status_file(fmt::format("/proc/{}/maps", pid)).find(name) != std::string::npos;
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
        attachments_.try_emplace(pid, pid, variables());
      } else if (has_library(pid, "libhsa-runtime64")) {
        fail_unprepared(pid);
      }
    } catch (const Error& error) {
      warn("GPU work is not recorded: {}", error.what());
    }
  }

  void detaching(uint32_t pid) override { attachments_.erase(pid); }

 private:
  static Variables variables() {
    return {{variable::kRocprofAttachLibrary, find_attach_library(default_amd_tool_path())},
            {variable::kRocprofAttachToolLibrary, collector_library("rocm")},
            {variable::kRocprofAttachSync, "1"},
            {variable::kPcSamplingBeta, "1"}};
  }

  std::map<uint32_t, AmdAttachment> attachments_;
};

}  // namespace

std::string default_amd_tool_path() {
  const std::string path = join_path(rocm_root(), "lib/rocprofiler-sdk/librocprofiler-sdk-tool.so");
  const std::string found = resolve_library(path);
  return found.empty() ? path : found;
}

std::string find_attach_library(const std::string& amd_tool_path) {
  const std::string tools = parent_folder(amd_tool_path);
  const std::string current = join_path(parent_folder(tools), "librocprofiler-sdk-rocattach.so");
  const std::string older = join_path(tools, "librocprofv3-attach.so");
  for (const std::string& path : {current, older}) {
    if (std::string found = resolve_library(path); !found.empty()) return found;
  }
  fail("no live attach library at {} or {}; attaching needs ROCm 7.1 or later", current, older);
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
