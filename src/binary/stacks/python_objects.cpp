#include "binary/stacks/python_objects.h"

#include <algorithm>
#include <array>

#include "binary/stacks/python_code.h"

namespace waveprof::binary {
namespace {

constexpr uint64_t kWord = sizeof(uint64_t);
constexpr uint64_t kPlainHeaderBytes = 16;
constexpr uint64_t kMaxItems = 1 << 16;

struct Entries {
  uint64_t address;
  uint64_t count;
  bool have_hashes;
};

// They follow the hash table, whose slots are as wide as its size needs.
Entries entries_in_3_10(ProcessMemory& memory, uint64_t keys) {
  const uint64_t slots = memory.at(keys + 8);
  const uint64_t slot_bytes = slots <= UINT8_MAX ? 1 : slots <= UINT16_MAX ? 2 : 4;
  return {keys + 40 + slots * slot_bytes, memory.at(keys + 32), true};
}

Entries entries_in(ProcessMemory& memory, uint64_t keys) {
  const uint64_t table_bytes = uint64_t{1} << memory.at<uint8_t>(keys + 9) % 64;
  const bool has_any_keys = memory.at<uint8_t>(keys + 10) == 0;
  return {keys + 32 + table_bytes, memory.at(keys + 24), has_any_keys};
}

}  // namespace

// Its objects begin with an owner, a lock and two counts.
bool PythonObjects::is_free_threaded(const PythonLayout& layout) {
  return layout.text.length > kPlainHeaderBytes;
}

std::string PythonObjects::text(uint64_t object) {
  std::array<char, 256> buffer;
  return std::string(read_python_text(memory_, layout_, version_, object, buffer));
}

std::vector<PythonObjects::Item> PythonObjects::items_in(uint64_t keys, uint64_t values) {
  const Entries entries =
      version_ == 10 ? entries_in_3_10(memory_, keys) : entries_in(memory_, keys);
  uint64_t count = std::min(entries.count, kMaxItems);
  if (values != 0 && version_ >= 13) {
    count = std::min<uint64_t>(count, memory_.at<uint8_t>(values));
    values += kWord;
  }
  std::vector<Item> items;
  for (uint64_t index = 0; index < count; ++index) {
    const uint64_t entry = entries.address + index * (entries.have_hashes ? 3 : 2) * kWord;
    const uint64_t key = entry + (entries.have_hashes ? kWord : 0);
    const uint64_t value = memory_.at(values != 0 ? values + index * kWord : key + kWord);
    if (value == 0) continue;
    items.push_back({entries.have_hashes ? memory_.at(entry) : 0, memory_.at(key), value});
  }
  return items;
}

std::vector<PythonObjects::Item> PythonObjects::items(uint64_t dict) {
  const uint64_t keys = dict + header_bytes() + 2 * kWord;
  return items_in(memory_.at(keys), memory_.at(keys + kWord));
}

uint64_t PythonObjects::find(const std::vector<Item>& items, std::string_view key) {
  const auto found =
      std::ranges::find_if(items, [&](const Item& item) { return text(item.key) == key; });
  return found == items.end() ? 0 : found->value;
}

uint64_t PythonObjects::dict_of_module(uint64_t module) {
  return memory_.at(module + header_bytes());
}

// From 3.11 on an instance gets a dict only if one is asked for, and has just its values till then.
uint64_t PythonObjects::attribute(uint64_t instance, std::string_view name) {
  const uint64_t type = memory_.at(instance + header_bytes() - kWord);
  const auto in_type = [&](uint64_t offset) {
    return memory_.at(type + offset + header_bytes() - kPlainHeaderBytes);
  };
  constexpr uint64_t kBasicSize = 32;
  constexpr uint64_t kDictOffset = 288;
  if (version_ == 10) return item(memory_.at(instance + in_type(kDictOffset)), name);

  const uint64_t dict = memory_.at(instance - (is_free_threaded(layout_) ? 1 : 3) * kWord);
  const bool is_tagged_as_values = version_ == 12 && dict % 2 == 1;
  if (dict != 0 && !is_tagged_as_values) return item(dict, name);
  const uint64_t values = version_ == 11   ? memory_.at(instance - 4 * kWord)
                          : version_ == 12 ? dict + 1
                                           : instance + in_type(kBasicSize);
  const uint64_t shared_keys = in_type(version_ == 11 ? 872 : version_ <= 14 ? 880 : 888);
  return find(items_in(shared_keys, values), name);
}

}  // namespace waveprof::binary
