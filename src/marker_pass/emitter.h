// Writes the instructions of one function's markers.
//
// A marker goes out through m0. Its assembly reads and writes only m0 and scc, and tells the
// compiler so. All else is ordinary code, in which the compiler looks after the hazards.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "chip.h"
#include "funcmap.h"
#include "settings.h"

namespace waveprof::marker_pass {

class Emitter {
 public:
  // `keeps_m0` is for programs whose own assembly puts a value in m0, which the compiler does not
  // know to be there.
  Emitter(llvm::Function& function, const Chip& chip, const Settings& settings,
          const MarkerLayout& layout, bool keeps_m0);

  void emit(const Site& site, uint32_t id);

 private:
  llvm::Value* read(HardwareField field);
  llvm::Value* find_scope_mask(const ScopeMasks& masks);
  llvm::Value* clock_sample();
  llvm::Value* first_lane(llvm::Value* word);
  llvm::Value* marker_word(const Site& site, uint32_t id);
  llvm::Value* half(llvm::Value* wide, unsigned index);

  llvm::Value* assemble(const std::string& text, llvm::StringRef constraints,
                        llvm::ArrayRef<llvm::Value*> operands = {});
  void emit_boundary();
  void branch_on_scope();
  std::optional<std::string> short_form(llvm::Value* word) const;
  void write(llvm::Value* word);
  void write_data(llvm::Value* word);
  void write_if_in_scope(llvm::Value* word);
  void write_lanes(llvm::ArrayRef<llvm::Value*> words);
  void write_addresses(const Access& access);

  llvm::IRBuilder<> builder_;
  Chip chip_;
  Boundary boundary_;
  MarkerLayout layout_;
  bool keeps_m0_;
  // All ones in a wave that writes markers, and 0 in the others. Null when all waves do.
  llvm::Value* scope_mask_;
};

}  // namespace waveprof::marker_pass
