// One process's tables while they are being filled. The catalog's ids serve as theirs.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "formats/amd/code_numbers.h"
#include "formats/io/progress.h"
#include "formats/io/sqlite.h"

namespace waveprof::formats {

class ProcessOutput {
 public:
  ProcessOutput(Database& database, const ProcessTrace& trace, const std::string& guid);

  // An INSERT with a parameter for each of `columns`. insert_owned() fills in nid and pid too.
  Statement insert(std::string_view table, std::string_view columns) const;
  Statement insert_owned(std::string_view table, std::string_view columns) const;

  // These give a row's id, and add the row when it is first used.
  uint64_t string(std::string_view text);
  uint64_t queue(uint64_t number);
  uint64_t scope(ScopeId id);
  uint64_t stack(StackId id);

  uint64_t thread(ThreadId id) const { return catalog[id].tid; }
  uint64_t stream(StreamId id) const { return catalog[id].number; }
  std::optional<uint64_t> agent(DeviceId id) const;
  uint64_t pmc(CounterId id) const { return index_of(id); }
  uint64_t pmc(SeriesId id) const { return catalog.table<Counter>().size() + index_of(id); }

  void write_descriptions(bool with_losses);
  void count_event() { progress_.tick_of(trace.event_count()); }

  const ProcessTrace& trace;
  const Catalog& catalog;
  const Agents agents;
  const CodeNumbers code;

 private:
  void write_process(bool with_losses);
  void write_agents();
  void write_code();
  void write_counters();

  Database& database_;
  std::string guid_;
  std::string suffix_;
  uint64_t node_;
  Progress progress_;
  Catalog strings_;
  uint64_t strings_written_ = 0;
  Statement insert_string_;
  std::set<uint64_t> queues_;
  std::set<ScopeId> scopes_;
  std::set<StackId> stacks_;
  Statement insert_scope_;
  Statement insert_stack_;
};

// The tables that waveprof adds: CPU samples, time off the CPU, call totals and PC samples.
void write_own_tables(ProcessOutput& output);

}  // namespace waveprof::formats
