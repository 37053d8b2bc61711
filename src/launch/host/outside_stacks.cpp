#include "launch/host/outside_stacks.h"

#include <sys/uio.h>

#include "base/error.h"
#include "capture/raw_layout.h"

namespace waveprof::launch {

using binary::kPageBytes;

bool OutsideMemory::read(uint64_t address, void* bytes, size_t count) {
  for (size_t done = 0; done < count;) {
    const uint64_t start = (address + done) / kPageBytes * kPageBytes;
    const auto [page, is_new] = pages_.try_emplace(start, kPageBytes, '\0');
    std::string& content = page->second;
    const iovec here{content.data(), kPageBytes};
    const iovec there{reinterpret_cast<void*>(start), kPageBytes};
    if (is_new && process_vm_readv(pid_, &here, 1, &there, 1, 0) <= 0) content.clear();
    if (content.empty()) return false;
    done += content.copy(static_cast<char*>(bytes) + done, count - done, address + done - start);
  }
  return true;
}

std::string_view OutsideMemory::segment(const char* path, uint64_t offset, uint64_t address,
                                        uint64_t size) {
  try {
    const std::string_view file =
        files_.emplace_back(fmt::format("/proc/{}/root{}", pid_, path)).bytes();
    const std::string_view bytes = file.substr(std::min(offset, file.size()), size);
    // The file may have been replaced since it was loaded.
    std::string loaded(std::min(bytes.size(), kPageBytes), '\0');
    return read(address, loaded.data(), loaded.size()) && bytes.starts_with(loaded) ? bytes : "";
  } catch (const Error&) {
    return {};
  }
}

OutsideStacks::OutsideStacks(uint32_t pid, const binary::StackOptions& options,
                             capture::Symbolizer& symbolizer, model::Catalog& catalog)
    : symbolizer_(symbolizer),
      catalog_(catalog),
      memory_(pid),
      table_(pid, *this),
      reader_(table_, memory_, options) {}

model::StackId OutsideStacks::read(BlockedAt position) {
  binary::Registers registers;
  registers.set(binary::kRip, position.pc);
  registers.set(binary::kRsp, position.stack_pointer);
  const std::span<const uint64_t> stored = reader_.read(registers);
  std::vector<model::FrameId> frames;
  for (auto frame = stored.rbegin(); frame != stored.rend(); ++frame) resolve(*frame, frames);
  model::StackId stack{};
  for (const model::FrameId frame : frames) stack = catalog_.add(model::Stack{stack, frame});
  return stack;
}

void OutsideStacks::resolve(uint64_t frame, std::vector<model::FrameId>& frames) {
  if ((frame & capture::kNamedFrameBit) != 0) {
    model::Frame named = catalog_[model::FrameId{static_cast<uint32_t>(frame)}];
    named.line = (frame & ~capture::kNamedFrameBit) >> 32;
    frames.push_back(catalog_.add(named));
  } else if (const auto found = modules_by_end_.upper_bound(frame);
             found != modules_by_end_.end()) {
    const LoadedModule& module = found->second;
    symbolizer_.resolve(module.path, module.build_id, frame - module.bias, catalog_, frames);
  }
}

void OutsideStacks::add_module(const binary::Module& module, std::string_view path,
                               std::string_view build_id) {
  auto old = modules_by_end_.upper_bound(module.start);
  while (old != modules_by_end_.end() && old->second.start < module.end) {
    old = modules_by_end_.erase(old);
  }
  modules_by_end_[module.end] = {module.start, module.bias, std::string(path),
                                 std::string(build_id)};
}

uint32_t OutsideStacks::python_function(std::string_view name, std::string_view file) {
  return model::index_of(catalog_.add(model::Frame{.function = catalog_.intern(name),
                                                   .file = catalog_.intern(file),
                                                   .flags = model::Frame::kInterpreted}));
}

uint32_t OutsideStacks::label(std::string_view text) {
  return model::index_of(catalog_.add(model::Frame{.function = catalog_.intern(text)}));
}

}  // namespace waveprof::launch
