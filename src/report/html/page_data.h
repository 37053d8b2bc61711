// The objects that the page draws from; web/src/data.ts has their types.
#pragma once

#include "analysis/findings/investigation.h"
#include "base/json_writer.h"

namespace waveprof::report {

void write_timeline(JsonWriter& json, const analysis::Investigation& investigation);
void write_flame_graph(JsonWriter& json, const analysis::Investigation& investigation);
void write_workload(JsonWriter& json, const metrics::Overview& overview);
void write_listing(JsonWriter& json, const analysis::Listing& listing);

}  // namespace waveprof::report
