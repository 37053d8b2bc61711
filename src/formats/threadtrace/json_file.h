#pragma once

#include <string>

#include "base/files.h"
#include "base/json_writer.h"

namespace waveprof::formats {

// Writes a file of one object, whose members `fill(JsonWriter&)` gives.
template <class Fill>
void write_json_object(const std::string& path, Fill fill) {
  OutputFile file(path);
  JsonWriter json([&file](std::string_view text) { file.write(text); });
  json.begin_object();
  fill(json);
  json.end_object();
  file.commit();
}

void write_json_row(JsonWriter& json, const auto&... values) {
  json.begin_array();
  (json.value(values), ...);
  json.end_array();
}

}  // namespace waveprof::formats
