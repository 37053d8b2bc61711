// HotSpot describes its own structs to debuggers, in tables that libjvm.so exports. So nothing
// here depends on a version, but for the names under which a field is listed.
#pragma once

#include <initializer_list>
#include <map>
#include <string>

#include "binary/elf_file.h"
#include "binary/stacks/process_memory.h"

namespace waveprof::binary {

class HotSpotTables {
 public:
  HotSpotTables(const ElfFile& file, uint64_t bias, ProcessMemory& memory);

  // The offset of a field such as "Klass::_name", the address of a static one, or the size of a
  // type such as "Klass". The first of the names that is listed counts; without any, it is 0.
  uint64_t optional(std::initializer_list<std::string_view> names) const;
  uint64_t required(std::initializer_list<std::string_view> names);
  bool has_all_required() const { return has_all_required_; }

 private:
  std::map<std::string, uint64_t, std::less<>> values_;
  bool has_all_required_ = true;
};

}  // namespace waveprof::binary
