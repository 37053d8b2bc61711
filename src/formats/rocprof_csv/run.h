// What the CSV files of one run share: its processes, and their agents and kernels.
#pragma once

#include <map>
#include <string>

#include "formats/amd/agents.h"
#include "formats/importer.h"
#include "formats/io/csv_reader.h"

namespace waveprof::formats {

struct CsvProcess : ProcessIds {
  using ProcessIds::ProcessIds;

  // The device that a cell names as "Agent 2", "GPU 0" or 2; none if the cell is empty.
  DeviceId agent(const CsvRows& row, int column, DeviceKind likely = DeviceKind::kGpu);
  void add_agent(Importer& importer, const AgentDescription& agent);

  struct KnownKernel {
    SymbolId symbol;
    StringId name;
  };
  NumberMap<KnownKernel> kernels;
  NumberMap<DeviceId> device_of_dispatch;  // kept only for PC samples, which name no agent

  // A dispatch may be in the counter file, in the kernel trace or in both.
  DispatchSet delivered;
};

class CsvRun {
 public:
  // The columns that say whose a row is. Most files have only some.
  struct Owner {
    explicit Owner(const CsvFile& file)
        : guid(file.find("Guid")), pid(file.find("Process_Id")), tid(file.find("Thread_Id")) {}
    int guid;
    int pid;
    int tid;
  };

  CsvRun(Importer& importer, std::string prefix)
      : importer_(importer), prefix_(std::move(prefix)) {}

  void read_agents(CsvFile& file);
  // Null for a process that another input has given already.
  CsvProcess* process_of(const CsvRows& row, const Owner& owner);
  // Gives agents without any events a process.
  void finish();

 private:
  CsvProcess* find_process(std::string_view guid, uint64_t pid, uint64_t tid);

  Importer& importer_;
  std::string prefix_;
  std::multimap<std::string, AgentDescription, std::less<>> agents_;  // by guid
  // By guid and pid; empty for a repeat.
  std::map<std::pair<std::string, uint64_t>, std::optional<CsvProcess>> processes_;
  std::string last_guid_;
  std::optional<uint64_t> last_pid_;
  CsvProcess* last_ = nullptr;
};

}  // namespace waveprof::formats
