#pragma once

#include "command/options.h"
#include "formats/threadtrace/trace_files.h"

namespace waveprof::cli {

// --isa and --load-address: where a thread trace's code is, for every command that decodes one.
void declare_traced_code(Options& options, formats::ThreadTraceInputs& inputs);

}  // namespace waveprof::cli
