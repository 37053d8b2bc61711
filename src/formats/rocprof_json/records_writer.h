#pragma once

#include "formats/amd/code_numbers.h"
#include "formats/amd/vocabulary.h"
#include "formats/io/progress.h"
#include "formats/rocprof_json/numbering.h"

namespace waveprof::formats {

// Writes one process's events as the fields callback_records and buffer_records.
class JsonRecordsWriter {
 public:
  JsonWriter& json;
  const ProcessTrace& trace;
  const Agents& agents;
  const CodeNumbers& code;
  const JsonNumbering& numbering;
  const Catalog& catalog = trace.catalog;
  Progress progress{"writing JSON"};

  void write();

 private:
  void write_group(Group group);
  void begin_record(const auto& row, int size);
  void write_correlation(std::string_view key, uint64_t internal, uint64_t external);
  void write_extent(std::string_view key, uint64_t x, uint64_t y, uint64_t z);
  void write_dispatch_info(const Kernel& kernel);
  void write_graph_fields(const auto& work);
  void write_counters(const Kernel& kernel);
  void write_record(const Span& span);
  void write_record(const Kernel& kernel);
  void write_record(const Copy& copy);
  void write_record(const Allocation& allocation);
  void write_record(const PcSample& sample);
  void write_stochastic_fields(const PcSample& sample);
};

}  // namespace waveprof::formats
