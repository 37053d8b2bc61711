// The markers that the program writes itself: calls that give a name, and s_ttracedata.
#pragma once

#include <llvm/Support/KnownBits.h>

#include "settings.h"
#include "site.h"

namespace waveprof::marker_pass {

// Inlines the functions that pass a parameter on as a marker's name or word, so that it is known.
void inline_marker_wrappers(llvm::Module& module);

// Turns calls that name a marker into placeholders. A name that is not known yet may become so
// through optimisation, so it is an error only at the last chance.
void replace_named_markers(llvm::Module& module, Boundary boundary, bool is_last_chance);

// What `instruction` writes, if it is the program's own s_ttracedata. Null otherwise.
llvm::Value* own_word_of(llvm::Instruction& instruction);

// The bits of such a word that are the same in every run, even in code that is not optimised.
// Two operations deep is enough to see through `id << 2 | flags`.
llvm::KnownBits known_bits(llvm::Value* word, int depth = 2);

}  // namespace waveprof::marker_pass
