#pragma once

#include <string>
#include <vector>

#include "launch/host/outside_stacks.h"
#include "model/events.h"

namespace waveprof::launch {

// Where a thread stood at one look.
struct ThreadLook {
  bool has(uint32_t flag) const { return (row.flags & flag) != 0; }
  bool is_main() const { return task.tid == task.pid; }
  uint64_t standing_ns() const { return row.end - row.start; }

  Task task;
  // Without its cause and its ids, for which the members below stand.
  model::Standstill row{};
  Frames frames;
  Task holder;
  std::string subject;
  std::string name;
  std::string python_name;

  // It has stood there for much longer than it ever did before.
  bool is_stalled = false;
  // Since the look before, it has got on with work, as opposed to waking for a moment.
  bool has_worked = false;
};

// By process, and there in order of the threads' ids.
using JobLook = std::vector<ThreadLook>;

void write_look(capture::SampleWriter& writer, const ThreadLook& look,
                model::Standstill::Cause cause);

}  // namespace waveprof::launch
