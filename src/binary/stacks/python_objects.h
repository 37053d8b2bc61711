// CPython's dicts, and the attributes of its instances, read without the interpreter's help. An
// object is its address. Whatever is missing or unreadable is 0, and has nothing in it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "binary/stacks/python_layout.h"

namespace waveprof::binary {

class PythonObjects {
 public:
  struct Item {
    uint64_t hash;  // 0 in some dicts whose keys are all strings
    uint64_t key;
    uint64_t value;
  };

  PythonObjects(ProcessMemory& memory, const PythonLayout& layout, uint32_t minor_version)
      : memory_(memory), layout_(layout), version_(minor_version) {}

  static bool is_free_threaded(const PythonLayout& layout);

  std::string text(uint64_t object);
  std::vector<Item> items(uint64_t dict);
  uint64_t item(uint64_t dict, std::string_view key) { return find(items(dict), key); }
  uint64_t dict_of_module(uint64_t module);
  // Of an instance of a class that is written in Python.
  uint64_t attribute(uint64_t instance, std::string_view name);

 private:
  uint64_t header_bytes() const { return layout_.text.length; }
  // The instances of a class share their keys, and each has only its `values`.
  std::vector<Item> items_in(uint64_t keys, uint64_t values);
  uint64_t find(const std::vector<Item>& items, std::string_view key);

  ProcessMemory& memory_;
  const PythonLayout& layout_;
  uint32_t version_;
};

}  // namespace waveprof::binary
