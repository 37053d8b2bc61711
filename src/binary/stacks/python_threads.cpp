#include "binary/stacks/python_threads.h"

#include <algorithm>

#include "binary/stacks/lock_owner.h"
#include "binary/stacks/python_objects.h"

namespace waveprof::binary {
namespace {

// Lists can change, or be garbage, while they are followed.
constexpr size_t kMaxLinks = 8192;

// In the GIL.
constexpr uint64_t kLastHolder = 8;
constexpr uint64_t kLocked = 16;
constexpr uint64_t kSwitchNumber = 24;

std::vector<uint64_t> follow_list(ProcessMemory& memory, uint64_t head, uint32_t link) {
  std::vector<uint64_t> items;
  for (uint64_t item = memory.at(head); item != 0 && items.size() < kMaxLinks;
       item = memory.at(item + link)) {
    items.push_back(item);
  }
  return items;
}

}  // namespace

std::optional<PythonThreads> PythonThreads::of(const PythonRuntime& runtime,
                                               ProcessMemory& memory) {
  // From 3.13 on these are positions in the runtime's table of its own offsets.
  constexpr Offsets kOffsets[] = {{856, 352, 176}, {888, 360, 152}, {944, 384, 136},
                                  {11, 14, 24},    {12, 15, 27},    {12, 15, 30}};
  static_assert(std::size(kOffsets) ==
                PythonLayout::kNewestVersion - PythonLayout::kOldestVersion + 1);
  const std::optional<PythonLayout> layout = PythonLayout::of(runtime, memory);
  if (!layout) return std::nullopt;
  Offsets offsets = kOffsets[runtime.minor_version - PythonLayout::kOldestVersion];
  if (runtime.minor_version >= 13) {
    for (uint32_t* offset : {&offsets.modules, &offsets.gil, &offsets.thread_id}) {
      *offset = memory.at(runtime.address + *offset * sizeof(uint64_t));
    }
  }
  return PythonThreads(runtime, *layout, offsets);
}

std::vector<uint64_t> PythonThreads::interpreters(ProcessMemory& memory) const {
  return follow_list(memory, runtime_.address + layout_.lists.first_interpreter,
                     layout_.lists.next_interpreter);
}

uint32_t PythonThreads::tid_of(ProcessMemory& memory, uint64_t state) const {
  const uint64_t field = state + offsets_.thread_id;
  if (runtime_.minor_version == 10) return tid_of_pthread(memory, memory.at(field));
  return memory.at<uint32_t>(field + sizeof(uint64_t));
}

std::vector<Gil> PythonThreads::gils(ProcessMemory& memory) const {
  std::vector<Gil> gils;
  for (const uint64_t interpreter : interpreters(memory)) {
    const uint64_t address = runtime_.minor_version <= 11 ? runtime_.address + offsets_.gil
                                                          : memory.at(interpreter + offsets_.gil);
    if (address == 0 || std::ranges::count(gils, address, &Gil::address) > 0) continue;
    // A build that can do without the GIL has a word before these fields.
    const uint64_t fields = address + (PythonObjects::is_free_threaded(layout_) ? 8 : 0);
    const bool is_held = memory.at<int32_t>(fields + kLocked) == 1;
    gils.push_back({address, is_held ? tid_of(memory, memory.at(fields + kLastHolder)) : 0,
                    memory.at(fields + kSwitchNumber)});
  }
  return gils;
}

std::map<uint32_t, uint64_t> PythonThreads::states(ProcessMemory& memory) const {
  std::map<uint32_t, uint64_t> states;
  for (const uint64_t interpreter : interpreters(memory)) {
    for (const uint64_t state :
         follow_list(memory, interpreter + layout_.lists.first_thread, layout_.lists.next_thread)) {
      states[tid_of(memory, state)] = state;
    }
  }
  return states;
}

std::map<uint32_t, std::string> PythonThreads::names(ProcessMemory& memory) const {
  PythonObjects objects(memory, layout_, runtime_.minor_version);
  std::map<uint32_t, std::string> names;
  for (const uint64_t interpreter : interpreters(memory)) {
    const uint64_t module = objects.item(memory.at(interpreter + offsets_.modules), "threading");
    // It maps each pthread_t to its Thread, and such a number is its own hash.
    const std::vector<PythonObjects::Item> active =
        objects.items(objects.item(objects.dict_of_module(module), "_active"));
    for (const uint64_t state :
         follow_list(memory, interpreter + layout_.lists.first_thread, layout_.lists.next_thread)) {
      const auto thread = std::ranges::find(active, memory.at(state + offsets_.thread_id),
                                            &PythonObjects::Item::hash);
      if (thread == active.end()) continue;
      std::string name = objects.text(objects.attribute(thread->value, "_name"));
      if (!name.empty()) names[tid_of(memory, state)] = std::move(name);
    }
  }
  return names;
}

}  // namespace waveprof::binary
