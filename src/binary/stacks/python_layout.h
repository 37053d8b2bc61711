#pragma once

#include <cstdint>
#include <optional>

#include "binary/stacks/modules.h"
#include "binary/stacks/process_memory.h"

namespace waveprof::binary {

// Where one version of CPython keeps the fields that a stack is read from, as byte offsets.
struct PythonLayout {
  static constexpr uint32_t kOldestVersion = 10;
  static constexpr uint32_t kNewestVersion = 15;
  // From 3.12 on, a frame with this owner or a higher one has no code.
  static constexpr uint8_t kOwnedByNativeStack = 3;

  static std::optional<PythonLayout> of(const PythonRuntime& runtime, ProcessMemory& memory);

  struct {
    uint32_t first_interpreter;
    uint32_t next_interpreter;
    uint32_t first_thread;
    uint32_t next_thread;
  } lists;
  struct {
    uint32_t frame;  // in the thread's state; in 3.11 and 3.12, in its C frame
    uint32_t c_frame;
    uint32_t previous_c_frame;
  } thread;
  struct {
    uint32_t previous;
    uint32_t code;
    uint32_t instruction;
    uint32_t entry_mark;  // is_entry in 3.11, then the owner
  } frame;
  struct {
    uint32_t file;
    uint32_t name;
    uint32_t line_table;
    uint32_t first_line;
    uint32_t instructions;
  } code;
  struct {
    uint32_t length;  // of str and bytes alike
    uint32_t bytes;
    uint32_t state;
    uint32_t ascii;
  } text;
  // Free-threaded builds from 3.14 on give each thread a copy of the instructions.
  struct {
    uint32_t index_in_frame;
    uint32_t list_in_code;
  } copies;
};

}  // namespace waveprof::binary
