#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "model/catalog.h"

namespace waveprof::binary {

// Disassembles NVIDIA's cubins with nvdisasm, the only program that knows their instructions.
class SassListings {
 public:
  // Fills in the text and the source line of `row`, whose offset counts from its symbol. A problem
  // becomes a note in `catalog`.
  void describe(const std::string& cubin_path, model::Instruction& row, model::Catalog& catalog);

 private:
  struct Line {
    std::string text;
    std::string source;
  };
  using Listing = std::map<uint64_t, Line>;  // by offset in the section

  struct Function {
    size_t symbol_index;
    std::string section;
    uint64_t offset;
  };

  struct Cubin {
    std::map<std::string, Function, std::less<>> functions;
    std::map<std::string, Listing> sections;
    bool large = false;
  };

  Cubin& open(const std::string& path);
  static void parse(std::string_view output, Cubin& cubin);

  std::map<std::string, Cubin> cubins_;
  bool announced_ = false;
};

}  // namespace waveprof::binary
