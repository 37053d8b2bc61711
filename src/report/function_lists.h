// The lists of functions that `instrument` found, chose and left alone.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "binary/patch/selection.h"

namespace waveprof::report {

struct FunctionList {
  std::string name;  // available, instrumented, excluded, overlapping or coverage
  std::vector<const binary::patch::FunctionInfo*> functions;
};

// `format` is txt, json or xml.
std::string render_function_list(const FunctionList& list, std::string_view format);
// For the terminal. `style` is functions, functions+, modules, pair or pair+.
std::string render_function_names(const FunctionList& list, std::string_view style);

}  // namespace waveprof::report
