// The objects that the page draws from; web/src/data.ts has their types.
#pragma once

#include "analysis/findings/investigation.h"
#include "base/json_writer.h"

namespace waveprof::report {

// The few figures that stand beside the step's time.
void write_key_figures(JsonWriter& json, const analysis::Summary& summary);
// Each GPU's peak and what holds it, the fullest first.
void write_memory(JsonWriter& json, const analysis::Summary& summary, model::Time origin);

// The timeline's groups and tracks. What is in them is in pack_events().
void write_timeline(JsonWriter& json, const analysis::Investigation& investigation);
// Compressed, as base64. web/src/timeline/unpack.ts reads it.
std::string pack_events(const analysis::Investigation& investigation);

void write_flame_graphs(JsonWriter& json, const analysis::Investigation& investigation);
// Of an investigation whose diagnosis has a scene.
void write_stacks(JsonWriter& json, const analysis::Investigation& investigation);
void write_workload(JsonWriter& json, const metrics::Overview& overview);
void write_listing(JsonWriter& json, const analysis::Listing& listing);

}  // namespace waveprof::report
