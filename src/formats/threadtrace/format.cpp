#include "formats/input_format.h"
#include "formats/threadtrace/trace_files.h"

namespace waveprof::formats {
namespace {

bool recognise_stream(Input& input, std::string_view /*head*/) {
  return !is_folder(input.path) && holds_thread_trace(input.path);
}

const FormatRegistration kThreadTrace({.name = "thread-trace",
                                       .clue = Clue::kName,
                                       .content = Content::kWaves,
                                       .recognise = recognise_stream,
                                       .is_under = holds_thread_trace});

}  // namespace
}  // namespace waveprof::formats
