// An exit ends the innermost scope, whichever that is. So a function can have a scope around it
// only if it ends exactly the scopes that it opens, which the constructor of a scope guard does
// not.
#pragma once

#include <llvm/IR/Function.h>

#include <map>
#include <optional>

namespace waveprof::marker_pass {

class ScopeBalance {
 public:
  bool is_balanced(llvm::Function& function);

 private:
  // On the number of open scopes.
  struct Effect {
    int in_the_end = 0;
    int lowest = 0;
  };

  // Nothing if it depends on the path that is taken.
  std::optional<Effect> effect_of(llvm::Function& function);
  std::optional<Effect> effect_of(llvm::Instruction& instruction);
  std::optional<Effect> follow_paths(llvm::Function& function);

  std::map<const llvm::Function*, std::optional<Effect>> known_;
};

}  // namespace waveprof::marker_pass
