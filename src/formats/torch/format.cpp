#include "formats/input_format.h"
#include "formats/torch/reader.h"

namespace waveprof::formats {
namespace {

bool recognise_trace(Input& /*input*/, std::string_view head) {
  return contains(head, "\"traceEvents\"") || contains(head, "\"deviceProperties\"") ||
         contains(head, "\"ph\"");
}

void read_trace(const Input& input, Importer& importer) {
  read_torch_trace(input.readable_path, importer);
}

const FormatRegistration kTorch({.name = "torch",
                                 .clue = Clue::kJson,
                                 .is_guess = true,
                                 .recognise = recognise_trace,
                                 .read = read_trace});

}  // namespace
}  // namespace waveprof::formats
