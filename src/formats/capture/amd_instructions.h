#pragma once

#include <map>
#include <memory>
#include <string>

#include "model/catalog.h"

namespace waveprof::threadtrace {
struct Behaviour;
}

namespace waveprof::formats {

// Whether it is a wait, a memory operation or a jump. They tell what a wait is for.
bool matters_to_waits(const threadtrace::Behaviour& behaviour);

// Gives the instructions of AMD's PC samples their text, source line and kernel. With a function's
// first sampled wait it also adds those that matter to waits, since few of them may get a sample.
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
