#pragma once

#include <map>
#include <memory>
#include <string>

#include "model/catalog.h"

namespace waveprof::formats {

// Gives the instructions of AMD's PC samples their text, source line and kernel.
class AmdInstructions {
 public:
  AmdInstructions();
  ~AmdInstructions();

  // What cannot be found out stays empty, with a note in `catalog`.
  void describe(const std::string& code_object_path, model::Instruction& row,
                model::Catalog& catalog);

 private:
  struct Code;
  std::map<std::string, std::unique_ptr<Code>> code_;
};

}  // namespace waveprof::formats
