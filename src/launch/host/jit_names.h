// Names for one process's generated code, from its perf map and its jitdump.
//
// A name may be written long after its code ran, even at exit. So samples keep their addresses, and
// the names of the code that was sampled follow as they become known, each with the time from which
// it holds. Memory grows with the process's code, and not with the length of the run.
#pragma once

#include <list>
#include <map>
#include <memory>

#include "capture/raw/sample_writer.h"
#include "launch/host/jit_file.h"
#include "launch/host/tasks.h"

namespace waveprof::launch {

class JitNames {
 public:
  JitNames(Task task, capture::SampleWriter& writer);

  // A process makes its jitdump known by mapping it.
  void follow_dump(const std::string& path);
  // The frame of a sample that was taken at `time`.
  uint64_t frame_at(uint64_t address, model::Time time, bool is_missed_if_unnamed);
  void count_stack() { ++stacks_; }
  void set_problem(std::string_view of_runtime) { runtime_problem_ = of_runtime; }

  void refresh();
  // Reads the rest, and leaves notes on what has no name.
  void finish();

 private:
  struct Code {
    uint64_t end;
    model::Time since;
    std::shared_ptr<const std::string> name;
    std::shared_ptr<const std::string> file;
    uint32_t line;
    bool is_written = false;
  };

  struct Sampled {
    model::Time last = 0;
    bool lacks_name = false;
    uint32_t unnamed = 0;  // samples that ended here meanwhile
  };

  void read_files(bool is_last);
  void add(const binary::JitRecord& record, model::Time since);
  void move(const binary::JitRecord& record, model::Time since);
  void put(uint64_t start, Code code);
  void write(uint64_t start, Code& code);
  uint64_t frame_in_module(uint64_t address);

  Task task_;
  std::string program_;
  capture::SampleWriter& writer_;
  JitFile::Writer owner_;
  std::list<JitFile> files_;
  std::map<uint64_t, uint32_t> modules_;  // by the upper bits of their addresses
  std::map<uint64_t, Code> code_;         // by start; what is there now
  std::map<uint64_t, Sampled> sampled_;
  model::Time last_read_ = 0;
  uint64_t stacks_ = 0;
  uint64_t ever_unnamed_ = 0;
  bool lacks_times_ = false;
  // Why code has no names, which only the living process can tell.
  std::string runtime_problem_;
  std::string lack_of_files_;
};

}  // namespace waveprof::launch
