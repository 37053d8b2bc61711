#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/catalog.h"

namespace waveprof::capture {

// Turns sampled addresses into source locations while a raw part is read.
class Symbolizer {
 public:
  virtual ~Symbolizer() = default;

  // Appends the frames at `address` (as in the ELF file) to `frames`: the function first, then
  // what was inlined into it. Always appends at least one. Problems become notes in `catalog`,
  // which can be a different one from call to call.
  virtual void resolve(std::string_view module_path, std::string_view build_id, uint64_t address,
                       model::Catalog& catalog, std::vector<model::FrameId>& frames) = 0;

  // Fills in what an agent cannot know of a GPU instruction (text, source, symbol) from the saved
  // copy of its code object.
  virtual void describe(const std::string& /*code_object_path*/, model::Instruction& /*row*/,
                        model::Catalog& /*catalog*/) {}
};

}  // namespace waveprof::capture
