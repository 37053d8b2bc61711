// Markers that are chosen before inlining wait in the code as placeholders, until it is optimised.
// A placeholder is inline assembly whose text says what it stands for, so it is copied and deleted
// with the code around it.
#pragma once

#include "settings.h"
#include "site.h"

namespace waveprof::marker_pass {

// Takes the site's flags, label and data.
void insert_placeholder(const Site& site, Boundary boundary);
std::optional<Site> read_placeholder(llvm::Instruction& instruction);
// The text of inline assembly that is no placeholder, or "".
llvm::StringRef programs_assembly(const llvm::Instruction& instruction);

// Inline assembly that the compiler runs exactly where it stands. A wave runs both sides of a
// divergent branch, so an exit that was copied into both, or merged from both, would be out of step
// with its entry.
llvm::CallInst* insert_assembly(llvm::Instruction* before, const std::string& text,
                                llvm::StringRef constraints,
                                llvm::ArrayRef<llvm::Value*> operands = {});

}  // namespace waveprof::marker_pass
