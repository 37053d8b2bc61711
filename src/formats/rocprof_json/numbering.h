// The numbers by which one process's records name their kinds, operations and texts.
#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "base/json_writer.h"
#include "formats/process_trace.h"

namespace waveprof::formats {

class JsonNumbering {
 public:
  struct Operation {
    uint32_t kind;
    uint32_t number;
  };

  explicit JsonNumbering(const ProcessTrace& trace);

  Operation of(const Span& span) const;
  Operation of(const Kernel& kernel) const;
  Operation of(const Copy& copy) const;
  Operation of(const Allocation& allocation) const;
  // A range's message is found by its correlation id, so each has one of its own.
  uint64_t correlation_of(const Span& span) const {
    return correlations_[&span - trace_.spans.data()];
  }
  int64_t index_of_instruction(InstructionId instruction) const;

  void write_strings(JsonWriter& json) const;

 private:
  struct Kind {
    std::string_view name;
    std::vector<std::string_view> operations;
    std::unordered_map<std::string_view, uint32_t> numbers;
  };

  void add_operation(std::string_view kind, std::string_view operation);
  Operation find(std::string_view kind, std::string_view operation) const;
  std::string_view operation_name(const Span& span) const;
  void number_ranges();
  void write_kinds(JsonWriter& json) const;

  const ProcessTrace& trace_;
  const Catalog& catalog_;
  std::vector<Kind> kinds_;
  std::unordered_map<std::string_view, uint32_t> kind_numbers_;
  SpillVector<uint64_t> correlations_;
  std::map<ScopeId, StringId> regions_;
  std::vector<InstructionId> instructions_;
  std::unordered_map<InstructionId, int64_t> instruction_indexes_;
};

}  // namespace waveprof::formats
