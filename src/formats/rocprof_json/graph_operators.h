// The operators of work that a graph launched, which rocprofv3's JSON has no place for. They cannot
// be linked anew from the spans, as the graph may have been captured outside the recorded time.
#pragma once

#include "base/json_writer.h"
#include "formats/importer.h"
#include "formats/io/json_stream.h"
#include "formats/process_trace.h"

namespace waveprof::formats {

inline constexpr std::string_view kGraphOperators = "graph_operators";

// Writes the key and its list, unless that is empty.
void write_graph_operators(JsonWriter& json, const ProcessTrace& trace);
void read_graph_operators(JsonStream& stream, Catalog& catalog, NumberMap<OperationId>& by_number);

}  // namespace waveprof::formats
