// A perf event that new threads and children inherit, with one ring of records for each CPU. It
// needs no privilege, and puts nothing into the program.
#pragma once

#include <linux/perf_event.h>
#include <poll.h>

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "binary/stacks/registers.h"
#include "launch/host/tasks.h"
#include "model/ids.h"

namespace waveprof::launch {

struct PerfRecord {
  struct Sample {
    binary::Registers registers;  // of user mode
    std::string stack_top;
    bool is_of_clock;
  };
  struct Switch {
    enum class Kind { kRuns, kBlocks, kPreempted } kind;
  };
  struct Start {
    Task child;
  };
  struct End {};
  struct Name {
    std::string text;
    bool by_exec;
  };
  struct Loss {
    uint64_t records;
  };

  model::Time time;
  Task task;
  uint32_t cpu;
  std::variant<Switch, std::unique_ptr<Sample>, Start, End, Name, CodeMapping, Loss> what;
};

class PerfRings {
 public:
  struct Event {
    uint32_t type;
    uint64_t config;
    uint64_t period;      // 0 takes no samples
    bool is_main;         // it also reports switches, threads, programs and mappings
    bool waits_for_exec;  // it starts when the followed thread calls exec
  };

  explicit PerfRings(const Event& event);
  PerfRings(const PerfRings&) = delete;
  PerfRings& operator=(const PerfRings&) = delete;
  ~PerfRings();

  // Returns 0, or an errno value.
  int follow(uint32_t tid);
  // Instead of follow(): takes a single sample of that thread alone, on whichever CPU it runs.
  int sample_once(uint32_t tid);
  // False if the system lets us sample user mode only.
  bool sees_kernel() const { return attributes_.exclude_kernel == 0; }

  // Appends what has arrived, in order for each CPU.
  void drain(std::vector<PerfRecord>& records);
  bool has_news(uint32_t cpu) const;
  // Appends descriptors that are readable when a ring is filling up.
  void add_descriptors(std::vector<pollfd>& descriptors) const;

 private:
  struct Ring {
    int descriptor = -1;
    perf_event_mmap_page* memory = nullptr;
  };

  int open_event(uint32_t tid, int cpu);
  int map_rings(const std::vector<int>& descriptors, size_t data_bytes);
  void unmap_rings();

  perf_event_attr attributes_;
  bool is_main_;
  size_t ring_bytes_ = 0;
  std::vector<Ring> rings_;  // by CPU
  std::vector<int> all_descriptors_;
  std::string joined_;  // a record that wraps around its ring's end
};

}  // namespace waveprof::launch
