#pragma once

#include <string>

#include "analysis/threadtrace/thread_trace.h"

namespace waveprof {
class JsonWriter;
}

namespace waveprof::report {

// `top` limits the rows of each table; 0 shows all.
std::string render_thread_trace(const analysis::ThreadTraceSummary& summary, size_t top);
void write_thread_traces(JsonWriter& json, const analysis::ThreadTraceAnalysis& traces);

}  // namespace waveprof::report
