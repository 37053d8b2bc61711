#pragma once

#include <string>

#include "base/job.h"
#include "capture/capture.h"
#include "formats/capture/symbolizer.h"
#include "trace/linked_source.h"

namespace waveprof {

// Reads what this launcher has just recorded. trace::open() would also read the parts of the job's
// other ranks, which may still be running.
inline void read_own_share(const std::string& folder, const trace::Selection& selection,
                           model::Catalog& catalog, model::Sink& sink) {
  capture::Capture capture(folder, formats::make_capture_symbolizer());
  capture.keep_launches_of(job_place().rank);
  trace::LinkedSource(capture, selection).read(catalog, sink);
}

}  // namespace waveprof
