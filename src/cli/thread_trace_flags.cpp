#include "cli/thread_trace_flags.h"

#include "base/error.h"
#include "base/text.h"

namespace waveprof::cli {

void declare_traced_code(Options& options, formats::ThreadTraceInputs& inputs) {
  const auto add_listing = [&inputs](const Options::Words& words) {
    inputs.listings.push_back(words[0]);
  };
  const auto add_address = [&inputs](const Options::Words& words) {
    const std::vector<std::string_view> parts = split(words[0], "=");
    if (parts.size() != 2 || !parse_unsigned(parts[0]) || !parse_unsigned(parts[1])) {
      fail_usage("'{}' is not ID=ADDRESS, such as 1=0x7f0000200000", words[0]);
    }
    inputs.load_addresses[*parse_unsigned(parts[0])] = *parse_unsigned(parts[1]);
  };
  options
      .each("--isa", 1, 1, add_listing,
            "Take instructions from a stats CSV or an isa.csv, and not from code objects")
      .label("CSV");
  options
      .each("--load-address", 1, 1, add_address,
            "Where a code object was loaded, for traces that do not say")
      .label("ID=ADDRESS");
}

}  // namespace waveprof::cli
