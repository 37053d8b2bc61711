// Live attach through ROCm's attach library, which makes the target's SDK load a tool.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "launch/attach/attach.h"
#include "launch/gpu/vendor_library.h"
#include "launch/recording.h"

namespace waveprof::launch {

// Where ROCm has AMD's own tool library.
std::string default_amd_tool_path();

// The attach library of the ROCm that has `amd_tool_path`: the current one, or else the older one.
// Throws if there is neither.
std::string find_attach_library(const std::string& amd_tool_path);

// Throws unless the process exists and started with attach support.
void check_amd_attachable(uint32_t pid);

// Attaches as `variables` (ROCPROF_ATTACH_* and the tool's own) say, until it is destroyed.
class AmdAttachment {
 public:
  AmdAttachment(uint32_t pid, const Variables& variables);
  AmdAttachment(const AmdAttachment&) = delete;
  AmdAttachment& operator=(const AmdAttachment&) = delete;
  ~AmdAttachment();

 private:
  int pid_;
  VendorLibrary library_;
};

// For a recording of a running process: brings our ROCm collector in if the process uses ROCm.
std::shared_ptr<Attachment> make_amd_attachment();

}  // namespace waveprof::launch
