// Collecting only while ranges of certain names are open, on any thread of the process.
#pragma once

namespace waveprof::agent {

// The first to open starts collection, and the last to close ends it. Not for signal handlers.
void open_named_region();
void close_named_region();

}  // namespace waveprof::agent
