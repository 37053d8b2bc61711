// Puts probes into a running process, and takes them out again.
//
// Images are loaded while the process runs. Only the jumps into them are written with all threads
// stopped. A thread that stands in an instruction that has moved is set on its copy. That comes
// first, so that the process lives on if we are killed in between.
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "launch/amd/attach.h"
#include "launch/attach/remote_caller.h"
#include "launch/instrument/instrumenter.h"

namespace waveprof::launch {
namespace {

using namespace binary::patch;
using Threads = std::vector<std::unique_ptr<StoppedThread>>;

// One module of one process.
class LiveModule {
 public:
  LiveModule(const ModulePlan& plan, const MappedCode& code, const ProcessMemory& memory)
      : plan_(plan), header_(plan.header()), patches_(header_[header_.patches]) {
    const binary::ElfFile file(code.readable);
    bias_ = code.bias(file);
    for (const Patch& patch : patches_) {
      const uint64_t end = runs_.empty() ? 0 : runs_.back().address + runs_.back().original.size();
      if (runs_.empty() || patch.address - end > kPageBytes) runs_.push_back({patch.address});
      Run& run = runs_.back();
      const size_t offset = run.original.size();
      run.original += file.bytes_at(run.address)
                          .substr(offset, patch.address + patch.length - run.address - offset);
    }
    for (const Run& run : runs_) {
      if (memory.read(bias_ + run.address, run.original.size()) == run.original) continue;
      fail("the code of {} in the process differs from the file; another tool may have changed it",
           code.path);
    }
  }

  void load(RemoteCaller& caller) {
    const std::string library = file_name(collector_library("probes"));
    image_ = caller.call(caller.find_function(library, "waveprof_probes_reserve"),
                         {caller.place(plan_.image.substr(0, sizeof header_)), bias_});
    if (image_ == 0) fail("no memory is free within 2 GB of {}", plan_.path);
    caller.memory().write(image_, plan_.image);
    const int error =
        caller.call(caller.find_function(library, "waveprof_probes_bind"), {image_, bias_});
    if (error == EBUSY) fail("the process is being recorded already");
    if (error != 0) fail("the process may not add code: {}", std::strerror(error));
    auto patch = patches_.begin();
    for (Run& run : runs_) {
      run.patched = run.original;
      for (; patch != patches_.end() && patch->address - run.address < run.patched.size();
           ++patch) {
        std::memcpy(&run.patched[patch->address - run.address], shifted(*patch).bytes,
                    patch->length);
      }
    }
  }

  // The copy of an instruction that can no longer run in its place, or 0.
  uint64_t copy_of(uint64_t address) const {
    const Patch* patch = patch_at(address);
    if (patch != nullptr && patch->is_relay == 0 && bias_ + patch->address == address) return 0;
    for (const Origin& origin : header_[header_.origins]) {
      if (origin.is_copy != 0 && bias_ + origin.address == address) return image_ + origin.offset;
    }
    return 0;
  }

  bool has_relay_at(uint64_t address) const {
    const Patch* patch = patch_at(address);
    return patch != nullptr && patch->is_relay != 0;
  }

  // Does nothing if the module has been unloaded, or patched by someone else.
  void apply(const ProcessMemory& memory, const Threads& threads) const {
    if (!holds(memory, &Run::original)) return;
    for (const auto& thread : threads) {
      // The step after a system call is a door if it has moved, so restarts are not disturbed.
      if (const uint64_t copy = copy_of(thread->registers.rip)) {
        thread->registers.rip = copy;
        thread->store_registers();
      }
    }
    write(memory, &Run::patched);
  }

  void remove(const ProcessMemory& memory, const Threads& threads) const {
    if (image_ == 0 || !holds(memory, &Run::patched)) return;
    for (const auto& thread : threads) {
      if (!has_relay_at(thread->registers.rip)) continue;
      int32_t distance = 0;
      std::memcpy(&distance, shifted(*patch_at(thread->registers.rip)).bytes + 1, sizeof distance);
      thread->registers.rip += int64_t{kNearJumpBytes} + distance;
      thread->store_registers();
    }
    write(memory, &Run::original);
  }

 private:
  struct Run {
    uint64_t address;
    std::string original;
    std::string patched;
  };

  Patch shifted(const Patch& patch) const {
    return patch.shifted(image_ - bias_ - header_.address);
  }

  const Patch* patch_at(uint64_t address) const {
    const auto patch = std::partition_point(
        patches_.begin(), patches_.end(),
        [&](const Patch& each) { return bias_ + each.address + each.length <= address; });
    return patch != patches_.end() && bias_ + patch->address <= address ? &*patch : nullptr;
  }

  bool holds(const ProcessMemory& memory, std::string Run::* code) const {
    return std::ranges::all_of(runs_, [&](const Run& run) {
      return memory.read(bias_ + run.address, run.original.size()) == run.*code;
    });
  }

  void write(const ProcessMemory& memory, std::string Run::* code) const {
    for (const Run& run : runs_) memory.write(bias_ + run.address, run.*code);
  }

  const ModulePlan& plan_;
  const ImageHeader& header_;
  std::span<const Patch> patches_;
  uint64_t bias_ = 0;
  uint64_t image_ = 0;
  std::vector<Run> runs_;
};

// The addresses at which signal handlers that are running now will resume their threads.
std::vector<uint64_t> interrupted_addresses(const ProcessMemory& memory, const Threads& threads) {
  constexpr size_t kStackBytes = 64 << 10;
  // A signal frame starts with the address of the code that makes the sigreturn call.
  constexpr std::string_view kSignalReturn{"\x48\xc7\xc0\x0f\0\0\0\x0f\x05", 9};
  constexpr size_t kRip = 1 + offsetof(ucontext_t, uc_mcontext.gregs[REG_RIP]) / sizeof(uint64_t);
  std::vector<uint64_t> addresses;
  for (const auto& thread : threads) {
    // The frame's first word is gone once its handler has returned.
    const std::string bytes = memory.read(thread->registers.rsp / 8 * 8 - 8, kStackBytes);
    std::vector<uint64_t> words(bytes.size() / sizeof(uint64_t));
    std::memcpy(words.data(), bytes.data(), words.size() * sizeof(uint64_t));
    for (size_t index = 0; index + kRip + 2 < words.size(); ++index) {
      const bool has_user_segment = (words[index + kRip + 2] & 0xffff) == thread->registers.cs;
      if (has_user_segment && memory.read(words[index], kSignalReturn.size()) == kSignalReturn) {
        addresses.push_back(words[index + kRip]);
      }
    }
  }
  return addresses;
}

class LivePatcher : public Attachment {
 public:
  explicit LivePatcher(Instrumenter& instrumenter) : instrumenter_(instrumenter) {}

  void libraries_loaded(uint32_t pid) override {
    const ProcessMemory memory(pid);
    std::set<std::string> seen;
    for (const MappedCode& code : mapped_code(pid)) {
      if (!seen.insert(code.path).second) continue;
      const ModulePlan* plan = instrumenter_.is_program(code.readable) ? &instrumenter_.program()
                               : instrumenter_.wants_libraries()
                                   ? instrumenter_.plan_library(code.path, code.readable)
                                   : nullptr;
      if (plan != nullptr) modules_.emplace_back(*plan, code, memory);
    }
    {
      RemoteCaller caller(pid);
      for (LiveModule& module : modules_) module.load(caller);
    }
    const Threads threads = stop_where_safe(pid, memory);
    for (const LiveModule& module : modules_) module.apply(memory, threads);
  }

  void detached(uint32_t pid) override {
    const ProcessMemory memory(pid);
    const Threads threads = stop_where_safe(pid, memory);
    for (const LiveModule& module : modules_) module.remove(memory, threads);
  }

 private:
  // A handler's saved address is not changed, so it is given time to return. A frame that is still
  // there after that is taken for a leftover.
  Threads stop_where_safe(uint32_t pid, const ProcessMemory& memory) const {
    constexpr int kMaxTries = 50;
    for (int tries = 1;; ++tries) {
      Threads threads = stop_all_threads(pid);
      bool is_safe = true;
      for (const uint64_t address : interrupted_addresses(memory, threads)) {
        for (const LiveModule& module : modules_) {
          is_safe &= module.copy_of(address) == 0 && !module.has_relay_at(address);
        }
      }
      if (is_safe || tries == kMaxTries) return threads;
      threads.clear();
      usleep(2000);
    }
  }

  Instrumenter& instrumenter_;
  std::deque<LiveModule> modules_;
};

}  // namespace

void instrument_on_attach(Instrumenter& instrumenter, Plan& plan, AttachTarget target) {
  plan.probes.emplace();
  target.attachments.push_back(make_amd_attachment());
  target.attachments.push_back(std::make_shared<LivePatcher>(instrumenter));
  plan.attach = std::move(target);
}

}  // namespace waveprof::launch
