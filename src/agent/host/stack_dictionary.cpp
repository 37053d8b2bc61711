#include "agent/host/stack_dictionary.h"

#include "agent/agent.h"
#include "binary/stacks/python_layout.h"

namespace waveprof::agent::host {
namespace {

using model::index_of;

class PartDictionary final : public binary::StackDictionary {
 public:
  void add_module(const binary::Module& module, std::string_view path,
                  std::string_view build_id) override {
    define_module({ticks(), module.start, module.end, module.bias, intern(path), intern(build_id)});
    const uint32_t version = module.python.minor_version;
    if (module.python.address != 0 && (version < binary::PythonLayout::kOldestVersion ||
                                       version > binary::PythonLayout::kNewestVersion)) {
      note("stacks have no Python frames, which need CPython 3.10 to 3.15");
    }
  }

  uint32_t python_function(std::string_view name, std::string_view file) override {
    return frame_id(
        {.function = intern(name), .file = intern(file), .flags = model::Frame::kInterpreted});
  }

  uint32_t label(std::string_view text) override { return frame_id({.function = intern(text)}); }

 private:
  static constexpr unsigned kSlotBits = 14;

  // A slot holds 32 bits of the key's hash and the frame's id; the slot's number checks 14 more.
  uint32_t frame_id(const model::Frame& frame) {
    const uint64_t key = uint64_t{index_of(frame.function)} << 32 | index_of(frame.file);
    uint64_t hash = key * 0x9e3779b97f4a7c15;
    hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15;
    const uint64_t check = (hash << kSlotBits >> 32 | 1) << 32;
    const size_t first = hash >> (64 - kSlotBits);
    for (const size_t slot : {first, first ^ 1}) {
      const uint64_t known = frames_[slot];
      if ((known ^ check) >> 32 == 0) return static_cast<uint32_t>(known);
    }
    const uint32_t id = index_of(define(frame));
    frames_[frames_[first] == 0 ? first : first ^ 1] = check | id;
    return id;
  }

  static constinit inline std::atomic<uint64_t> frames_[1 << kSlotBits] = {};
};

constinit PartDictionary dictionary;

}  // namespace

binary::ModuleTable& module_table() {
  static binary::ModuleTable table(0, dictionary);
  return table;
}

}  // namespace waveprof::agent::host
