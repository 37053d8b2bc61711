// Reads the stacks of another process's blocked threads, without stopping or waking them.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <unordered_map>

#include "base/files.h"
#include "binary/stacks/stack_reader.h"
#include "capture/symbolizer.h"
#include "launch/host/tasks.h"

namespace waveprof::launch {

class OutsideMemory final : public binary::ProcessMemory {
 public:
  explicit OutsideMemory(uint32_t pid) : pid_(pid) {}

  bool read(uint64_t address, void* bytes, size_t count) override;
  void forget() override { pages_.clear(); }
  std::string_view segment(const char* path, uint64_t offset, uint64_t address,
                           uint64_t size) override;

 private:
  uint32_t pid_;
  std::unordered_map<uint64_t, std::string> pages_;  // empty where unreadable
  std::vector<MappedFile> files_;
};

class OutsideStacks final : binary::StackDictionary {
 public:
  OutsideStacks(uint32_t pid, const binary::StackOptions& options, capture::Symbolizer& symbolizer,
                model::Catalog& catalog);

  model::StackId read(BlockedAt position);

 private:
  struct LoadedModule {
    uint64_t start;
    uint64_t bias;
    std::string path;
    std::string build_id;
  };

  void add_module(const binary::Module& module, std::string_view path,
                  std::string_view build_id) override;
  uint32_t python_function(std::string_view name, std::string_view file) override;
  uint32_t label(std::string_view text) override;
  void resolve(uint64_t frame, std::vector<model::FrameId>& frames);

  capture::Symbolizer& symbolizer_;
  model::Catalog& catalog_;
  std::map<uint64_t, LoadedModule> modules_by_end_;
  OutsideMemory memory_;
  binary::ModuleTable table_;
  binary::StackReader reader_;
};

}  // namespace waveprof::launch
