// What AMD's formats have no place for, as a JSON object in their metadata: a process's rank and
// pass, its threads' names, its peak of memory, and what was lost while recording.
#pragma once

#include "formats/importer.h"
#include "formats/io/json_reader.h"
#include "formats/process_trace.h"

namespace waveprof::formats {

// Losses belong to the whole trace, so only one process of a file is written `with_losses`.
void write_provenance(JsonWriter& json, const ProcessTrace& trace, bool with_losses);

// The part that is not in the process's row.
struct Provenance {
  std::vector<Loss> losses;
  std::vector<std::string> notes;
  bool complete = true;
  std::vector<std::pair<uint32_t, StringId>> thread_names;  // by tid
  std::string peak_resident_bytes;

  void add_to(Catalog& catalog) const;  // all but the last two
  void add_peak_to(ProcessIds& process) const;
};
Provenance read_provenance(JsonValue& object, Catalog& catalog, Process& process);

// uname's fields, as both formats name them. They are attributes of the process.
inline constexpr std::string_view kNodeFields[] = {"machine_id", "system_name",   "release",
                                                   "version",    "hardware_name", "domain_name"};

}  // namespace waveprof::formats
