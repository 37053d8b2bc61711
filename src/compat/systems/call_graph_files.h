#pragma once

#include <cstdio>
#include <optional>
#include <string>
#include <vector>

#include "compat/systems/network_events.h"
#include "launch/plan.h"
#include "report/call_graph/call_graph_view.h"

namespace waveprof::compat {

class SystemsFiles;

// The defaults are those of `waveprof record`.
struct CallGraphOutputs {
  // Where the JSON files of an earlier run are. Both may hold keys.
  struct Earlier {
    std::string folder;
    std::string prefix;
  };

  bool wanted = false;
  std::vector<const analysis::Component*> components{analysis::find_component("wall_clock")};
  std::vector<NetworkEvent> network_events;
  analysis::CallGraphOptions options;
  // Spans that the agent takes no readings for are measured by the process's series.
  bool may_add_process_series = true;

  report::NumberStyle times{"sec", 1e9, 6, 1};
  report::NumberStyle memory{"MB", 1e6, 3, 1};
  report::NumberStyle counts{"", 1, 1, 1};
  size_t label_width = 120;

  std::FILE* console = stderr;  // null to print nothing
  bool as_text = true;
  report::CallGraphJsonParts json;
  std::optional<Earlier> compared_with;
};

// Config files may name components of timemory that are not here, so only a misspelling is an
// error. Messages start with `where`.
std::vector<const analysis::Component*> find_components(const std::vector<std::string>& names,
                                                        const std::string& where);

// Has the plan read what the call graphs measure.
void add_readings(const CallGraphOutputs& outputs, launch::Plan& plan);

void write_call_graphs(const CallGraphOutputs& outputs, const std::vector<std::string>& counters,
                       SystemsFiles& files);
void write_gpu_counter_graphs(const CallGraphOutputs& outputs, SystemsFiles& files);

}  // namespace waveprof::compat
